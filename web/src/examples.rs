//! The gallery: each example, and the one thing that it invites the visitor to try.
//!
//! This is plain data, so that the engine's tests can include it and run every prompt.

#[derive(Debug, PartialEq, Eq)]
pub struct Example {
    /// The name of its file in `examples/`. Saved work and links refer to it.
    pub slug: &'static str,
    pub title: &'static str,
    pub summary: &'static str,
    pub script: &'static str,
    pub invitation: Prompt,
    /// The table whose next piece of work answers the invitation.
    pub watched: &'static str,
    /// Said while the clock runs towards that refresh.
    pub meanwhile: &'static str,
    /// Simulated seconds for each real one, so that the wait is a few seconds at any target lag.
    pub speed: u32,
    /// Offered once the visitor has stepped through that refresh.
    pub follow_up: Option<Prompt>,
    /// What the example has shown, said last.
    pub moral: &'static str,
}

impl Example {
    /// Whether `text` holds nothing but this example's script and what its prompts write.
    pub fn is_all_of(&self, text: &str) -> bool {
        text.starts_with(self.script) && self.removed_from(text).is_some_and(|it| it.is_empty())
    }

    /// `text` without this example's script and what its prompts write. `None` if it lacks the script.
    pub fn removed_from(&self, text: &str) -> Option<String> {
        let (above, below) = text.split_once(self.script)?;
        let prompts = [&self.invitation].into_iter().chain(&self.follow_up);
        let below = prompts.fold(below.to_owned(), |rest, it| rest.replace(it.sql, ""));
        Some(format!("{above}{below}").trim().to_owned())
    }
}

/// A sentence and a button, which writes SQL at the end of the script and runs it.
#[derive(Debug, PartialEq, Eq)]
pub struct Prompt {
    pub sentence: &'static str,
    pub button: &'static str,
    pub sql: &'static str,
}

pub static ALL: [Example; 10] = [
    Example {
        slug: "orders",
        title: "A first pipeline",
        summary: "A filter and a daily total that keep themselves fresh.",
        script: include_str!("../../examples/orders.sql"),
        invitation: Prompt {
            sentence: "Dynamic tables keep themselves fresh.",
            button: "Add an order",
            sql: "INSERT INTO orders VALUES\n  (5, '2026-01-05', 45, 'paid');",
        },
        watched: "revenue",
        meanwhile: "The order waits. revenue may fall up to 1 minute behind: that is its target lag.",
        speed: 10,
        follow_up: Some(Prompt {
            sentence: "On the timeline, each tooth is revenue falling behind and catching up.",
            button: "Change the target lag",
            sql: "ALTER DYNAMIC TABLE revenue\n  SET TARGET_LAG = '5 minutes';\n\
                  SELECT SYSTEM$WAIT(15, 'MINUTES');",
        }),
        moral: "At 5 minutes the teeth are taller: older data, fewer refreshes.",
    },
    Example {
        slug: "medallion",
        title: "Bronze, silver, gold",
        summary: "A medallion pipeline, paced by its last layer.",
        script: include_str!("../../examples/medallion.sql"),
        invitation: Prompt {
            sentence: "Gold sets the pace, and silver follows it.",
            button: "Land three trips",
            sql: "INSERT INTO bronze_trips VALUES\n  (241, 'a', '12'), (242, 'd', '45'),\n  \
                  (243, 'b', 'n/a');",
        },
        watched: "gold_districts",
        meanwhile: "Silver will refresh just before gold does, at the same data timestamp.",
        speed: 10,
        follow_up: Some(Prompt {
            sentence: "A small change to a joined table can touch many rows.",
            button: "Move a dock",
            sql: "UPDATE bronze_docks SET district = 'Old Town'\nWHERE code = 'B';\n\
                  SELECT SYSTEM$WAIT(4, 'MINUTES');",
        }),
        moral: "One dock moved, and its 60 trips changed district with it.",
    },
    Example {
        slug: "latest",
        title: "Latest row from a change feed",
        summary: "QUALIFY turns inserts, updates and deletes into a table.",
        script: include_str!("../../examples/latest.sql"),
        invitation: Prompt {
            sentence: "Only the newest change to each parcel counts.",
            button: "Send a late change and a new one",
            sql: "INSERT INTO parcel_feed VALUES\n  (1, 4, 'update', 'sorting'),\n  \
                  (2, 7, 'update', 'van');",
        },
        watched: "parcels",
        meanwhile: "Change 4 arrives after change 5, so it should lose.",
        speed: 10,
        follow_up: None,
        moral: "The late change lost, and only the parcels concerned were ranked again.",
    },
    Example {
        slug: "json",
        title: "JSON into rows",
        summary: "FLATTEN unpacks receipts as they land.",
        script: include_str!("../../examples/json.sql"),
        invitation: Prompt {
            sentence: "Each item of each receipt becomes a row.",
            button: "Add a receipt",
            sql: "INSERT INTO receipts SELECT PARSE_JSON(\n  '{\"id\": 4, \"items\": [\n     \
                  {\"sku\": \"tea\", \"qty\": 3},\n     {\"sku\": \"cake\", \"qty\": 1}]}');",
        },
        watched: "sold",
        meanwhile: "One document waits. It will become two rows of items.",
        speed: 10,
        follow_up: None,
        moral: "Only the new receipt was unpacked.",
    },
    Example {
        slug: "modes",
        title: "Incremental or full",
        summary: "A join follows each change; a LIMIT cannot.",
        script: include_str!("../../examples/modes.sql"),
        invitation: Prompt {
            sentence: "One table follows changes; the other starts over.",
            button: "Add a ride",
            sql: "INSERT INTO rides VALUES (3, 40);",
        },
        watched: "podium",
        meanwhile: "distance will read the new ride. podium will read all of distance.",
        speed: 10,
        follow_up: None,
        moral: "The Definition tab underlines what makes podium FULL.",
    },
    Example {
        slug: "frozen",
        title: "Frozen region and backfill",
        summary: "Closed days come from an archive and ignore late rows.",
        script: include_str!("../../examples/frozen.sql"),
        invitation: Prompt {
            sentence: "Days before 4 January are frozen.",
            button: "Add a late reading and a new one",
            sql: "INSERT INTO readings VALUES\n  ('south', '2026-01-02', 9),\n  \
                  ('south', '2026-01-05', 7);",
        },
        watched: "daily_usage",
        meanwhile: "Two readings wait, but only one is for a day that can still change.",
        speed: 10,
        follow_up: Some(Prompt {
            sentence: "Shrinking the region makes the table start over.",
            button: "Thaw 2 and 3 January",
            sql: "ALTER DYNAMIC TABLE daily_usage\n  SET FROZEN WHERE (day < '2026-01-02');\n\
                  SELECT SYSTEM$WAIT(1, 'MINUTES');",
        }),
        moral: "The thawed days were computed from readings, so their billed totals are gone.",
    },
    Example {
        slug: "audit",
        title: "An audit log",
        summary: "REFRESH USING appends each change instead of applying it.",
        script: include_str!("../../examples/audit.sql"),
        invitation: Prompt {
            sentence: "The log remembers what members forgets.",
            button: "Remove a member",
            sql: "DELETE FROM members WHERE login = 'heron';",
        },
        watched: "audit_log",
        meanwhile: "A row has left members. The log is about to gain one.",
        speed: 10,
        follow_up: Some(Prompt {
            sentence: "A refresh sees only the net change since the last one.",
            button: "Grant and revoke at once",
            sql: "INSERT INTO members VALUES ('wren', 'admin');\n\
                  DELETE FROM members WHERE login = 'wren';\nSELECT SYSTEM$WAIT(1, 'MINUTES');",
        }),
        moral: "wren came and went between two refreshes, so the log never saw it.",
    },
    Example {
        slug: "failure",
        title: "A failure overnight",
        summary: "One bad row at 02:00, and what is left by morning.",
        script: include_str!("../../examples/failure.sql"),
        invitation: Prompt {
            sentence: "It is 07:00, and the size 'huge' has held everything up since 02:00.",
            button: "Repair the row and resume",
            sql: "UPDATE uploads SET size = '900' WHERE id = 3;\n\
                  ALTER DYNAMIC TABLE parsed RESUME;",
        },
        watched: "disk_use",
        meanwhile: "Both tables are resumed. Their next refresh takes in the whole night.",
        speed: 600,
        follow_up: None,
        moral: "Nothing was lost. Step through a failed refresh to see the row that stopped it.",
    },
    Example {
        slug: "tasks",
        title: "Tasks with streams",
        summary: "The same totals by MERGE and by dynamic table.",
        script: include_str!("../../examples/tasks.sql"),
        invitation: Prompt {
            sentence: "A task and a dynamic table keep the same totals.",
            button: "Correct a payment",
            sql: "UPDATE payments SET amount = 45 WHERE id = 1;",
        },
        watched: "totals",
        meanwhile: "The stream holds the update as a delete and an insert, until the task reads it.",
        speed: 10,
        follow_up: Some(Prompt {
            sentence: "They agree so far. Did the MERGE think of everything?",
            button: "Delete a payer’s only payment",
            sql: "DELETE FROM payments WHERE payer = 'otter';\nSELECT SYSTEM$WAIT(1, 'MINUTES');\n\
                  SELECT payer, m.total AS by_task, t.total AS by_dt\n\
                  FROM merged m FULL JOIN totals t USING (payer)\nORDER BY payer;",
        }),
        moral: "The MERGE left otter behind with a total of 0. The dynamic table did not.",
    },
    Example {
        slug: "hundred",
        title: "A hundred tables",
        summary: "Fifteen shops roll up into one report, fed by a task.",
        script: include_str!("../../examples/hundred.sql"),
        invitation: Prompt {
            sentence: "Every shop reads the same price list.",
            button: "Raise the price of milk",
            sql: "UPDATE products SET cents = 200\nWHERE item = 'milk';",
        },
        watched: "company",
        meanwhile: "One changed price will fan out to 15 shops, and meet again in company.",
        speed: 60,
        follow_up: None,
        moral: "Tables whose inputs had not changed did no work.",
    },
];

/// The example of a first visit. `web/site/record.js` names its file too.
pub fn first() -> &'static Example {
    &ALL[0]
}

pub fn named(slug: &str) -> Option<&'static Example> {
    ALL.iter().find(|example| example.slug == slug)
}
