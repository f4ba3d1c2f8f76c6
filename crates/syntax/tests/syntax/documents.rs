//! Finding the SQL in articles, Markdown, notebooks and logs.

use lagline_diagnostic::Span;
use lagline_syntax::{Document, Variables, mask_document, parse, split};
use proptest::prelude::{prop, prop_assert, proptest};

use crate::{error, fixed, statement};

const PROSE: &str = "A library lends books, and wants to know which are out.\n\n";

fn texts(document: &Document) -> Vec<String> {
    document.statements().map(|piece| piece.text.to_owned()).collect()
}

fn read(text: &str) -> Vec<String> {
    texts(&Document::of(text))
}

#[test]
fn a_script_reads_as_it_splits_whatever_its_strings_and_comments_hold() {
    let script = "/* This is a sentence in a comment. */\nSELECT $$\n```sql\nSo is this one.\n$$;\n\
                  Select a\n\nFrom t;\n# note\nSELECT\t1;\nnonsense\n\nSELEC 2";
    let document = Document::of(script);
    assert_eq!(Vec::from_iter(document.statements()), Vec::from_iter(split(script)));
    assert_eq!(document.notice(), None);
}

#[test]
fn prose_is_passed_over_though_it_starts_with_a_verb_or_has_quotes_and_semicolons() {
    for prose in [
        "Use cases",
        "USE CASES",
        "Explain",
        "Get started",
        "Select a warehouse",
        "User guide",
        "CREATE DYNAMIC TABLE",
        "UPDATE: we were wrong",
        "SELECT statements are only for reading.",
        "Drop a line if it's late; we'll answer.",
        "A loan is long, and a reader can renew it\nwith the card that we send by post;\nuse it at the desk or by phone",
        "- one shelf;\n- another shelf;",
        "CREATE TABLE loans AS SELECT ...;",
        "CREATE [ OR REPLACE ] TABLE <name>",
        "ALTER TASK <name> { RESUME | SUSPEND }",
        "CREATE VIEW late\n  [CHANGE_TRACKING = TRUE]\n  AS SELECT 1;",
        "SELECT title FROM {{ ref('loans') }}",
        "図書館は本を貸し出します。",
    ] {
        let article = format!("{PROSE}SELECT 1;\n\n{prose}\n\nSELECT 'b';\n\n{prose}");
        assert_eq!(read(&article), ["SELECT 1", "SELECT 'b'"], "{prose}");
    }
}

#[test]
fn a_mistyped_statement_is_never_taken_for_prose() {
    for mistyped in [
        "SELEC 1",
        "selet 1",
        "SELECT title FORM loans",
        "Craete table t (a int);",
        "Create tabel t (a int);",
        "CRATE TABLE t AS\nSELECT 1;",
        "MAKE TABLE t AS\nSELECT 1;",
        "CREATE VIEW v AS SELECT [card = 1] AS a FROM loans;",
        "select title, card form loans l join cards c using (card);",
        "DELETE FROM loans\n\nWHRE card = 1;",
        "INSRT INTO t\n\nSELECT 1;",
        "WHERE card = 1;",
        "Insert itno t values (9)",
        "INSRT INOT t\n\nVALUES (3);",
        "Insert into t valeus (5).",
        "CREATE VIEW {{ db }}.s.v COMMENT = 'Loans.\nThese are the ones that are out.'\nAS SELECT 1;",
        "CREATE VEIW v COMMENT = 'Loans.\nThese are the ones that are out.'\nAS SELEC 1;",
        "SELCT\ttitle\nFROM loans;",
    ] {
        let meant = mistyped.trim_end_matches(';');
        assert_eq!(read(mistyped), [meant]);
        assert_eq!(read(&format!("{PROSE}{mistyped}\n\n{PROSE}")), [meant]);
        assert_eq!(read(&format!("{PROSE}```sql\n{mistyped}\n```")), [meant]);
    }
    assert_eq!(read("Selct * from loans."), ["Selct * from loans."]);
    assert_eq!(read(&format!("{PROSE}CREATE TABEL t;Next steps:")), ["CREATE TABEL t"]);
}

#[test]
fn a_statement_in_an_article_ends_at_prose_or_at_the_next_statement() {
    let article = format!(
        "{PROSE}Copy code\nSELECT a\n\nFROM t\n\nConclusion\n\nUSE ROLE r\nUSE WAREHOUSE w\nOut [1]:\n\n\
         1. SHOW TABLES;\nThen run: COMMIT;\nINSERT INTO t\n\nSELECT 1\n\nSELECT 2;Key ideas"
    );
    let last = ["SHOW TABLES", "COMMIT", "INSERT INTO t\n\nSELECT 1", "SELECT 2"];
    assert_eq!(
        read(&article),
        [&["SELECT a\n\nFROM t", "USE ROLE r", "USE WAREHOUSE w"], &last[..]].concat()
    );
}

#[test]
fn a_statement_keeps_a_clause_that_comes_after_prose() {
    for between in [
        "\n\nOnly the first card is meant:\n\n",
        "\nOnly the second card.\n",
        "\n\nOnly the second card.\n-- not all;\n/*\nSELECT 1;\n*/\n",
        "\n\nUSE THIS FILTER\n\n",
        "\n\nIt's one card; no more than that.\n\nThe filter\n\n",
        "\n\nKeep to the card that we lost: ",
        "\n<!--\nSELECT 1;\n-->\n",
    ] {
        for (head, clause) in [
            ("DELETE FROM loans", "WHERE card = 1"),
            ("DELETE FROM loans", "WHRE card = 1"),
            ("DELETE FROM loans WHERE late", "and card in (1, 2)"),
            ("CREATE VIEW v AS SELECT * FROM loans", "Where late"),
        ] {
            let whole = [head, between, clause].concat();
            for end in ["", ";"] {
                assert_eq!(
                    read(&format!("{PROSE}{whole}{end}\n\nSELECT 2;")),
                    [&whole, "SELECT 2"]
                );
            }
            error(&whole);
        }
    }
    let script = "DELETE FROM loans\nOnly the second card.\nWHERE card = 2";
    assert_eq!(read(&format!("{script};")), [script]);
    let fenced = "DELETE FROM loans\n\nAdd the filter:\n```sql\nWHERE card = 2";
    assert_eq!(read(&format!("{fenced}\n```\nSELECT 2;")), [fenced, "SELECT 2"]);
    let two_blocks = "DELETE FROM loans\n```\nAdd the filter:\n```sql\nWHERE card = 2";
    assert_eq!(read(&format!("```sql\n{two_blocks}\n```\nSELECT 2;")), [two_blocks, "SELECT 2"]);
    let apart = "```sql\nDELETE FROM loans\n```\nThen look:\n```sql\nSELECT 2\nWHERE late\n```";
    assert_eq!(read(apart), ["DELETE FROM loans", "SELECT 2\nWHERE late"]);
    let whole = "DELETE FROM loans\n\nWhere card = 1 and it is null";
    assert_eq!(read(&format!("{PROSE}{whole}")), [whole]);
    for prose in ["Where to go next", "As expected", "And that is all we need to do."] {
        assert_eq!(read(&format!("{PROSE}SELECT 1\n\n{PROSE}{prose}")), ["SELECT 1"]);
    }
}

#[test]
fn a_statement_that_is_only_mentioned_does_not_run() {
    for prose in [
        "When the library closes you could simply\ndrop table loans\nand start with an empty shelf.",
        "Take care, since a statement such as\nDELETE FROM loans\nforgets all of the loans.",
        "Take care, since a statement such as\nDELETE FROM loans;\nforgets all of the loans.",
        "What you should never do is\nTRUNCATE TABLE loans",
        "Never do this at the desk: DROP TABLE loans;",
        "Beware; DROP TABLE loans;",
        "<!--\nDROP TABLE loans;\n\nDROP TABLE cards;\n-->",
        "An older way <!-- was\nDROP TABLE loans;\n-->",
        "/*.csv matches the files that we load.",
    ] {
        for end in ["", ";"] {
            let article = format!("{PROSE}SELECT 1{end}\n\n{prose}\n\nSELECT 2; /* two */");
            assert_eq!(read(&article), ["SELECT 1", "SELECT 2"], "{prose}");
        }
    }
    let under_a_heading = format!("{PROSE}Drop the table when you are done\nDROP TABLE loans;");
    assert_eq!(read(&under_a_heading), ["DROP TABLE loans"]);
}

#[test]
fn an_item_of_a_list_or_a_block_of_sql_may_be_mistyped() {
    for item in ["INSERT INTO t VALEUS (6)", "Insert into t values (5)", "INSERT t (1) (2)"] {
        assert_eq!(read(&format!("{PROSE}2. {item};\n3. Select a shelf;")), [item]);
    }
    let elided = "INSERT INTO t VALUES (5)...";
    assert_eq!(read(&format!("```sql\n{elided};\n```")), [elided]);
}

#[test]
fn a_blockquote_is_read_without_its_marks() {
    let article = format!(
        "{PROSE}> Copy code\n\n> ```sql\n> SELECT a\n> > 1\n> FROM t\n> ```\n\n> > A remark\n\nSELECT a\n> 2;"
    );
    assert_eq!(read(&article), ["SELECT a\n> 1\nFROM t", "SELECT a\n> 2"]);
    let (_, notice) = Document::of(&article).notice().unwrap();
    assert!(notice.message.ends_with("prose and Markdown's fences."));
    assert_eq!(fixed(&article, notice.fixes), "SELECT a\n> 1\nFROM t;\nSELECT a\n> 2;");
}

#[test]
fn a_python_file_fails_once_and_is_named() {
    for start in ["# %%\nn = 1", "# Loans\nimport os", "\"\"\"Loans.\"\"\"\nfrom a import b"] {
        let file = format!("{start}\nrun(\"\"\"\nSELECT 1;\nDROP TABLE loans;\n\"\"\")");
        assert_eq!(read(&file), [file.as_str()]);
        assert!(error(&file).message.ends_with("this is Python, not SQL."));
    }
    statement("# %%\nSELECT 1");
}

#[test]
fn jinja_may_comment_and_assign() {
    let script = "{% set wh = 'small' %}\nUSE {{ wh }};\n{%- set wh = 2 -%}\nSELECT {{ wh }};";
    assert_eq!(read(script), ["USE small", "SELECT 2"]);
    let (_, notice) = Document::of(script).notice().unwrap();
    assert_eq!(fixed(script, notice.fixes), "USE small;\nSELECT 2;");
    let computed = "{% set wh = 'a' %}\n{% set wh = size | default('b') %}\nUSE {{ wh }};";
    assert_eq!(Document::of(computed).variables()[0].name, "wh");
    let given = Variables::from([("wh".into(), "c".into())]);
    assert_eq!(texts(&Document::with(computed, &given)), ["USE c"]);
    let commented = "{# It's one;\nno more #}\nSELECT {# here too #} 1";
    assert_eq!(read(commented), [commented]);
    statement(commented);
    assert_eq!(read(&format!("{PROSE}{{# a note #}}\nSELECT 1;")), ["SELECT 1"]);
}

#[test]
fn an_ampersand_within_a_word_of_a_string_is_text() {
    let variables = Variables::from([("d".into(), "dev".into())]);
    let document = Document::with("SELECT 'R&D', '&d', 'a&{d}', a&d, ${d}", &variables);
    assert_eq!(texts(&document), ["SELECT 'R&D', 'dev', 'adev', adev, dev"]);
}

#[test]
fn a_hash_that_may_be_an_operator_or_a_comment_is_an_error() {
    assert_eq!(fixed("SELECT 10 # 3", error("SELECT 10 # 3").fixes.clone()), "SELECT 10 -- 3");
    assert_eq!(read("SELECT 10 # 3;\nSELECT 2").len(), 2);
    statement("SELECT 10, # first\n 3\n# more\nFROM t # all of them");
}

#[test]
fn each_kind_of_fence_holds_its_own_block() {
    let markdown = "---\ntitle: It's late\n---\n```python\nprint('a');\n```\n~~~sql {.wide}\nSELECT 1\n~~~\n\
                    1. Then:\n   ```SQL title=\"b\"\n   SELECT 'open\n   ```\n```sql SELECT 3```\n\
                    ```\nls -l\n\nSELECT 4\n```\n````md\n```sql\nSELECT 0\n```\n````\nSELECT 5;";
    assert_eq!(
        read(markdown),
        ["SELECT 1", "SELECT 'open\n   ", "SELECT 3", "SELECT 4", "SELECT 5"]
    );
}

#[test]
fn rules_and_results_between_statements_are_passed_over() {
    for note in [
        "=====",
        "*** Loans ***",
        "~~~~~~~~",
        "TITLE\tCARD\nAtlas\t1\nCOMMENT\t2",
        " title | card\n-------+-----\n Atlas | 1\n(1 row)",
        "┌───┐\n│ 1 │\n└───┘",
        "COUNT(*)\n12",
        "!set variable_substitution=true",
    ] {
        assert_eq!(
            read(&format!("SELECT 1;\n{note}\nSELECT 2")),
            ["SELECT 1", "SELECT 2"],
            "{note}"
        );
    }
}

#[test]
fn the_one_notice_has_a_fix_that_leaves_a_script() {
    let article = format!("{PROSE}-- Out\n```sql\nSELECT 1\n```\n\n{PROSE}sql> SELECT 2;\n| 2 |\n");
    let (index, notice) = Document::of(&article).notice().unwrap();
    assert_eq!((index, &article[notice.span.unwrap().range()]), (0, PROSE.trim_end()));
    assert!(notice.message.ends_with("fences, a client's prompts and printed results."));
    assert_eq!(fixed(&article, notice.fixes), "-- Out\nSELECT 1;\nSELECT 2;\n");
}

const NOTEBOOK: &str = r#"{"metadata": {"kernelspec": {"language": "python"}}, "cells": [
  {"cell_type": "markdown", "source": ["SELECT 0"]},
  {"cell_type": "code", "source": ["print(1)"], "outputs": [{"source": "x"}]},
  {"source": ["SELECT '\ud83d\ude00',\r\n", "  \"é\", nope -- why"], "cell_type": "code", "metadata": {"language": "sql"}},
  {"cell_type": "code", "source": "%%sql -r out\nALTER USER u SET PASSWORD = 'hush'; SELECT {{ n }}"}
]}"#;

#[test]
fn a_notebook_gives_its_sql_cells_with_their_places_in_the_json() {
    let document = Document::with(NOTEBOOK, &Variables::from([("N".into(), "42".into())]));
    let statements =
        ["SELECT '😀',\n  \"é\", nope", "ALTER USER u SET PASSWORD = 'hush'", "SELECT 42"];
    assert_eq!(texts(&document), statements);
    let original = |part: &str| {
        let start = document.text().find(part).unwrap();
        &NOTEBOOK[document.origins().of(Span::new(start, start + part.len())).range()]
    };
    assert_eq!(["nope", "\"é\"", "42"].map(original), ["nope", "\\\"é\\\"", "{{ n }}"]);
    assert_eq!(read(&document.only_sql()), statements);
    assert_eq!(read(&NOTEBOOK[..80]).len(), 1, "a torn notebook is one statement, which fails");
}

#[test]
fn a_secret_is_masked_in_a_notebook_and_after_an_apostrophe_in_prose() {
    for text in [NOTEBOOK, "Let's begin.\n```sql\nALTER USER u SET PASSWORD = 'hush'\n```"] {
        assert_eq!(mask_document(text), text.replace("hush", "****"));
    }
}

#[test]
fn a_later_part_is_read_as_the_whole_is_unless_it_cuts_a_statement() {
    let after = |before, part| texts(&Document::after(before, part, &Variables::new()));
    assert_eq!(after("```sql\nSELEC 1", ";\nSELECT 2\n```\nThanks"), ["SELECT 2"]);
    assert_eq!(after("The loans are here.\nSELEC 1", ";\nThanks"), [""; 0]);
    assert_eq!(after("SELECT * FROM (\n", "SELECT 1"), ["SELECT 1"]);
    assert_eq!(after("-- ", "SELECT 1;\nSELECT 2"), ["SELECT 1", "SELECT 2"]);
}

#[test]
fn a_variable_is_needed_unless_it_may_be_meant_as_text() {
    let script = "USE &{db}; SELECT '<% DB %>', {{ n }}, &m, '{{ lag }} &no', t_${env}, '%%no%%', w_%%env%%_x, \
                  $$`${no}`$$, {'a': {'b': 1}} -- &no";
    let needed = Document::of(script).variables();
    let needed: Vec<_> = needed.iter().map(|it| (it.name.as_str(), it.places.len())).collect();
    assert_eq!(needed, [("db", 2), ("n", 1), ("m", 1), ("lag", 1), ("env", 2)]);
    for text in [
        "SELECT a FROM t_{{ env }}",
        "USE ${env}",
        "LIST @<% env %>/x",
        "EXECUTE IMMEDIATE $$ USE &env $$",
    ] {
        assert!(error(text).message.ends_with("variable 'env' has no value."), "{text}");
    }
}

#[test]
fn a_dash_that_may_be_a_minus_or_a_comment_is_an_error() {
    let doubtful = error("SELECT 10 — 3");
    let mended = doubtful.fixes.iter().map(|fix| fixed("SELECT 10 — 3", [fix.clone()]));
    assert_eq!(Vec::from_iter(mended), ["SELECT 10 - 3", "SELECT 10 -- 3"]);
    assert_eq!(error("CREATE FUNCTION f() RETURNS INT AS $$ 10 — 3 $$").fixes.len(), 2);
    assert_eq!(read("SELECT 10 — 3;\nSELECT 2").len(), 2);
    statement("SELECT 10, — first\n 3 FROM t — all of them");
}

#[test]
fn looking_ahead_for_a_semicolon_is_bounded() {
    for line in [
        "Select it\n\n",
        "SELECT 1\n\n",
        "selet (\n\n",
        "```sql\n",
        "word\n",
        "Drop 'it\n\n",
        "{#",
        "> a\n\n",
        "<!--\n",
    ] {
        let found = read(&format!("{PROSE}{}", line.repeat(20_000)));
        assert!(found.len() < 20_000, "{line}");
    }
}

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "SELECT 1", "Select it", "SELEC 2", "CREATE TABLE t ", "BEGIN ", "END", "This is the prose.",
    "Title: ", "\n", "\n", "\n\n", "\r", ";", ";\n", " ", "\t", "'", "‘", "\"", "$$", "/*", "*/", "--",
    "```", "```sql", "```py", "~~~", "===", "| ", "> ", "- ", "# ", "—", "é", "\u{a0}", "\u{feff}",
    "{{ x }}", "&x", "...", "(", "1", "WHERE a = 1", "DROP TABLE t", "<!--", "-->", "/*.csv", "{#", "#}",
    "{% set x = 'é' %}", ">", "import a",
];

proptest! {
    #![proptest_config(proptest::test_runner::Config {
        cases: 20_000,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn statements_and_asides_never_overlap(
        parts in prop::collection::vec(prop::sample::select(FRAGMENTS), 0..16),
    ) {
        let text = parts.concat();
        let document = Document::of(&text);
        let statements = document.statements().map(|it| Span::new(it.offset, it.end));
        let mut spans: Vec<_> = statements.chain(document.asides()).collect();
        spans.sort_by_key(|span| span.start);
        prop_assert!(spans.iter().all(|span| document.text().get(span.range()).is_some_and(|it| !it.is_empty())));
        prop_assert!(spans.windows(2).all(|pair| pair[0].end <= pair[1].start));
        if let Some((_, notice)) = document.notice() {
            prop_assert!(fixed(&text, notice.fixes).len() == document.only_sql().len());
        }
        document.statements().for_each(|piece| _ = parse(piece.text, &mut vec![]));
        prop_assert!(mask_document(&text).len() == text.len());
        let (before, part) = text.split_at(text.floor_char_boundary(text.len() / 2));
        Document::after(before, part, &Variables::from([("x".into(), "é".into())])).notice();
    }
}

#[test]
fn a_blank_to_fill_in_is_named_as_one() {
    assert!(
        error("USE WAREHOUSE <your warehouse>").help.clone().unwrap().contains("blank to fill in")
    );
}
