//! The examples that the page opens with, and the one thing that each invites the visitor to try.

#[derive(Debug, PartialEq, Eq)]
pub struct Example {
    /// The name of its file in `examples/`. Saved work refers to it.
    pub slug: &'static str,
    pub title: &'static str,
    pub summary: &'static str,
    pub script: &'static str,
    pub invitation: Prompt,
    /// The table whose next piece of work answers the invitation.
    pub watched: &'static str,
    /// Offered once the visitor has stepped through that refresh.
    pub follow_up: Option<Prompt>,
}

/// A sentence and a button, which writes SQL at the end of the script and runs it.
#[derive(Debug, PartialEq, Eq)]
pub struct Prompt {
    pub sentence: &'static str,
    pub button: &'static str,
    pub sql: &'static str,
}

pub static ALL: [Example; 4] = [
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
        follow_up: Some(Prompt {
            sentence: "A longer lag means fewer, taller teeth.",
            button: "Change the target lag",
            sql: "ALTER DYNAMIC TABLE revenue\n  SET TARGET_LAG = '5 minutes';\n\
                  SELECT SYSTEM$WAIT(15, 'MINUTES');",
        }),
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
        follow_up: Some(Prompt {
            sentence: "Shrinking the region makes the table start over.",
            button: "Thaw 2 and 3 January",
            sql: "ALTER DYNAMIC TABLE daily_usage\n  SET FROZEN WHERE (day < '2026-01-02');\n\
                  SELECT SYSTEM$WAIT(1, 'MINUTES');",
        }),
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
        follow_up: None,
    },
    Example {
        slug: "failure",
        title: "A refresh that fails",
        summary: "One bad row, and what it does to the tables downstream.",
        script: include_str!("../../examples/failure.sql"),
        invitation: Prompt {
            sentence: "The size 'huge' is not a number, so the pipeline is stuck.",
            button: "Repair the row",
            sql: "UPDATE uploads SET size = '900' WHERE id = 3;\n\
                  ALTER DYNAMIC TABLE parsed RESUME;",
        },
        watched: "disk_use",
        follow_up: None,
    },
];

/// The example of a first visit.
pub fn first() -> &'static Example {
    &ALL[0]
}

pub fn named(slug: &str) -> Option<&'static Example> {
    ALL.iter().find(|example| example.slug == slug)
}
