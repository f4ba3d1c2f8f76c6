//! Statements about objects and the session.

use lagline_syntax::{
    FunctionBody, Statement,
    ast::{
        AlterAction, Autoincrement, ColumnDefault, ConstraintKind, Create, Definition, DynamicBody,
        Existing, Key, Lag, ObjectKind, ObjectName, Persistence, Properties, PropertyValue, Scope,
        Settings, TravelPoint,
    },
    parse, span_of,
};
use sqlparser::ast::{Expr, Spanned};

use crate::statement;

fn create(text: &str) -> Create {
    let Statement::Create(create) = statement(text) else { panic!("{text} is no CREATE") };
    *create
}

fn action(text: &str) -> AlterAction {
    let Statement::Alter(alter) = statement(text) else { panic!("{text} is no ALTER") };
    alter.action
}

fn written(properties: &Properties) -> Vec<String> {
    let value = |value: &PropertyValue| match value {
        PropertyValue::Object(ObjectName::Name(name)) => name.to_string(),
        PropertyValue::Expr(expr) => expr.text().to_owned(),
        other => format!("{other:?}"),
    };
    properties
        .iter()
        .map(|property| format!("{} {}", property.key, value(&property.value)))
        .collect()
}

#[test]
fn properties_come_in_any_order_case_and_spelling() {
    let table = create(
        "create or alter transient dynamic table d immutable where (a < 1) warehouse = 'wh' \
         lag = '2 Hours', Refresh_Mode = 'full' as (select 1)",
    );
    assert_eq!(table.kind, ObjectKind::DynamicTable);
    assert_eq!((table.existing, table.persistence), (Existing::Alter, Persistence::Transient));
    assert_eq!(
        written(&table.properties),
        [
            "FROZEN WHERE a < 1",
            "WAREHOUSE WH",
            "TARGET_LAG Lag(Seconds(7200))",
            r#"REFRESH_MODE Word("FULL")"#
        ]
    );
}

#[test]
fn a_value_keeps_its_place_and_may_come_from_a_variable() {
    let text = "CREATE DYNAMIC TABLE d TARGET_LAG = $lag AS SELECT 1";
    let properties = create(text).properties;
    let resolved = properties.resolved(|_| Ok("downstream".to_owned())).unwrap();
    let lag = resolved.get(Key::TargetLag).unwrap();
    assert!(matches!(lag.value, PropertyValue::Lag(Lag::Downstream)));
    assert_eq!(&text[lag.value_span.range()], "$lag");
    let error = properties.resolved(|_| Ok("99999999999 days".to_owned())).unwrap_err();
    assert_eq!(error.span, Some(lag.value_span));
}

#[test]
fn a_property_that_does_nothing_here_gives_a_notice() {
    let text = "CREATE WAREHOUSE w WITH WAREHOUSE_SIZE = '2X-Large' WAIT_FOR_COMPLETION = TRUE \
                AUTO_SUSPEND = 60 * 5";
    let mut notices = Vec::new();
    parse(text, &mut notices).unwrap();
    let notices: Vec<_> =
        notices.iter().map(|it| (it.rule, &text[it.span.unwrap().range()])).collect();
    assert_eq!(notices, [("no_effect", "WAIT_FOR_COMPLETION = TRUE"), ("not_portable", "60 * 5")]);
    assert_eq!(
        written(&create(text).properties),
        [r#"WAREHOUSE_SIZE Word("XXLARGE")"#, "AUTO_SUSPEND Integer(300)"]
    );
}

#[test]
fn a_custom_refresh_keeps_its_statement_and_starting_point() {
    let table = create(
        "CREATE DYNAMIC TABLE d (id INT) BACKFILL FROM seed START AT (OFFSET => -60) \
         REFRESH USING (INSERT INTO SELF SELECT id FROM t CHANGES())",
    );
    let Definition::DynamicTable { body: DynamicBody::RefreshUsing(dml), .. } = &table.definition
    else {
        panic!("no REFRESH USING");
    };
    assert_eq!(dml.text(), "INSERT INTO SELF SELECT id FROM t CHANGES()");
    let PropertyValue::Travel(start) = &table.properties.get(Key::StartAt).unwrap().value else {
        panic!("no START AT");
    };
    assert_eq!((start.point, start.value.text()), (TravelPoint::Offset, "-60"));
}

#[test]
fn constraints_on_columns_join_those_on_the_table() {
    let Definition::Table { columns, constraints } = create(
        "CREATE TABLE t (id INT IDENTITY(5, -1) ORDER PRIMARY KEY RELY, \
         note TEXT DEFAULT 'a' || 'b' NOT NULL COMMENT 'c', CONSTRAINT ok CHECK (id > 0))",
    )
    .definition
    else {
        panic!("no columns");
    };
    let counter = Autoincrement { start: 5, step: -1, ordered: true };
    assert!(matches!(columns[0].default, Some(ColumnDefault::Autoincrement(it)) if it == counter));
    assert!(
        matches!(&columns[1].default, Some(ColumnDefault::Expr(it)) if it.text() == "'a' || 'b'")
    );
    assert!(columns[1].not_null && columns[1].comment.as_deref() == Some("c"));
    assert!(matches!(&constraints[0].kind, ConstraintKind::PrimaryKey(key) if key[0].text == "ID"));
    assert_eq!((constraints[0].rely, constraints[1].rely), (true, false));
}

#[test]
fn a_functions_body_is_located_through_its_escapes() {
    let text = r"CREATE FUNCTION f(a TEXT) RETURNS TEXT AS '''\u00e9'' || a'";
    let Definition::Function(function) = create(text).definition else { panic!("no function") };
    let FunctionBody::Expr(body) = function.body else { panic!("no expression") };
    let Expr::BinaryOp { left, right, .. } = &*body.ast else { panic!("no operator") };
    assert_eq!(left.to_string(), "'é'");
    assert_eq!(&text[span_of(right.span()).range()], "a");
}

#[test]
fn alter_sets_and_unsets_several_properties() {
    let AlterAction::Settings(Settings::Set(set)) =
        action("ALTER DYNAMIC TABLE d SET SCHEDULER = disable, COMMENT = 'c' WAREHOUSE = w")
    else {
        panic!("no SET");
    };
    assert_eq!(
        written(&set),
        [r#"SCHEDULER Word("DISABLE")"#, r#"COMMENT Text("c")"#, "WAREHOUSE W"]
    );
    let AlterAction::Settings(Settings::Unset(unset)) =
        action("ALTER DYNAMIC TABLE d UNSET IMMUTABLE, COMMENT")
    else {
        panic!("no UNSET");
    };
    assert!(matches!(unset[..], [(Key::FrozenWhere, _), (Key::Comment, _)]));
}

#[test]
fn alter_table_changes_columns_and_constraints() {
    assert!(matches!(action("ALTER TABLE t ADD COLUMN a INT UNIQUE, b TEXT"),
        AlterAction::AddColumns { columns, constraints, .. } if (columns.len(), constraints.len()) == (2, 1)));
    assert!(matches!(action("ALTER TABLE t ALTER a SET DATA TYPE INT, COLUMN b DROP NOT NULL"),
        AlterAction::AlterColumns(changes) if changes.len() == 2));
    assert!(matches!(
        action("ALTER TABLE t MODIFY PRIMARY KEY RELY"),
        AlterAction::SetRely { rely: true, .. }
    ));
}

#[test]
fn a_name_may_be_given_by_a_string_or_a_variable() {
    let Statement::Refresh { tables, if_exists: true, .. } =
        statement("ALTER DYNAMIC TABLE IF EXISTS IDENTIFIER('db..a'), IDENTIFIER($b) REFRESH")
    else {
        panic!("no REFRESH");
    };
    assert!(matches!(&tables[..], [ObjectName::Name(a), ObjectName::Variable(b)]
        if a.to_string() == "DB.PUBLIC.A" && b.text == "B"));
}

#[test]
fn show_takes_every_filter() {
    let Statement::Show(show) =
        statement("SHOW TABLES HISTORY LIKE 'a%' IN DATABASE STARTS WITH 'A' LIMIT 2 FROM 'AB'")
    else {
        panic!("no SHOW");
    };
    assert!(show.history && matches!(show.scope, Some(Scope::Database(None))));
    let texts = [show.like, show.starts_with, show.from].map(Option::unwrap);
    assert_eq!((texts, show.limit), (["a%", "A", "AB"].map(String::from), Some(2)));
}

#[test]
fn set_and_call_become_queries() {
    let Statement::Set { values, .. } = statement("SET (a, b) = (1, 'x')") else {
        panic!("no SET")
    };
    assert_eq!(values.ast.to_string(), r#"SELECT 1 AS "A", 'x' AS "B""#);
    let Statement::Call { procedure, query } = statement("CALL system$wait(5)") else {
        panic!("no CALL");
    };
    assert_eq!(procedure.last(), "SYSTEM$WAIT");
    assert_eq!(query.ast.to_string(), r#"SELECT system$wait(5) AS "SYSTEM$WAIT""#);
}
