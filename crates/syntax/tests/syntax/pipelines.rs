//! The objects around the tables: streams, tasks, alerts, policies, integrations and warehouses.

use lagline_syntax::{
    Statement,
    ast::{
        AlterAction, Create, Definition, JobChange, Key, ObjectKind, PropertyValue, Settings,
        Timing,
    },
    parse,
};

use crate::{error, fixed, statement};

#[track_caller]
fn create(text: &str) -> Create {
    let Statement::Create(create) = statement(text) else { panic!("{text}") };
    *create
}

#[track_caller]
fn action(text: &str) -> AlterAction {
    let Statement::Alter(alter) = statement(text) else { panic!("{text}") };
    alter.action
}

fn keys(create: &Create) -> Vec<Key> {
    create.properties.iter().map(|property| property.key).collect()
}

#[test]
fn a_stream_has_a_source_a_starting_point_and_modes() {
    let made =
        create("CREATE STREAM s COPY GRANTS ON VIEW v AT (STREAM => 'o') APPEND_ONLY = TRUE");
    assert_eq!(keys(&made), [Key::CopyGrants, Key::AppendOnly]);
    let Definition::Stream(stream) = made.definition else { panic!() };
    assert_eq!((stream.source.kind, stream.travel.is_some()), (ObjectKind::View, true));
}

#[test]
fn a_task_keeps_the_text_of_its_condition_and_body() {
    let made = create(
        "CREATE TASK t WAREHOUSE = w AFTER a, s.b EXECUTE AS USER u
         WHEN NOT SYSTEM$STREAM_HAS_DATA('s') AS DELETE FROM x",
    );
    assert_eq!(keys(&made), [Key::Warehouse, Key::ExecuteAsUser]);
    let Definition::Task(task) = made.definition else { panic!() };
    assert_eq!((task.after.len(), task.body.text()), (2, "DELETE FROM x"));
    assert_eq!(task.when.unwrap().text(), "NOT SYSTEM$STREAM_HAS_DATA('s')");
}

#[test]
fn a_tasks_condition_cannot_read_rows() {
    for condition in ["(SELECT COUNT(*) FROM t) > 0", "HOUR(CURRENT_TIME()) = 1", "TO_BOOLEAN(x)"] {
        let refused = error(&format!("ALTER TASK t MODIFY WHEN {condition}"));
        assert!(refused.message.contains("task condition"), "{refused}");
    }
}

#[test]
fn a_schedule_is_an_interval_within_bounds_or_cron_with_a_zone() {
    let text = |schedule: &str| format!("CREATE TASK t SCHEDULE = '{schedule}' AS SELECT 1");
    let timing =
        |schedule| match &create(&text(schedule)).properties.get(Key::Schedule).unwrap().value {
            PropertyValue::Schedule(schedule) => schedule.timing.clone(),
            other => panic!("{other:?}"),
        };
    for (schedule, seconds) in [("10 s", 10), ("5m", 300), ("1 Minute", 60), ("192 HOURS", 691_200)]
    {
        assert_eq!(timing(schedule), Timing::Every { seconds });
    }
    let cron = Timing::Cron { fields: "0/15 * * * 5L".into(), zone: "Asia/Tokyo".into() };
    assert_eq!(timing("using cron 0/15  * * * 5L Asia/Tokyo"), cron);
    for wrong in
        ["9 S", "193 H", "1 DAY", "5", "M", "", "é", "99999999999 H", "USING CRON 0 6 * * *"]
    {
        assert!(error(&text(wrong)).message.contains("for property 'SCHEDULE'"), "{wrong}");
    }
}

#[test]
fn an_alert_has_a_condition_and_an_action_that_alter_can_change() {
    let text = "CREATE ALERT a SCHEDULE = '1 MINUTE' IF (EXISTS (SELECT 1)) THEN CALL p()";
    let Definition::Alert(alert) = create(text).definition else { panic!() };
    assert_eq!([alert.condition.text(), alert.action.text()], ["SELECT 1", "CALL p()"]);
    let changed = action("ALTER ALERT a MODIFY CONDITION EXISTS (SHOW TASKS IN SCHEMA)");
    assert!(matches!(changed, AlterAction::Job(JobChange::Condition(_))));
    assert!(error("ALTER ALERT a ADD AFTER t").message.contains("'ADD'"));
}

#[test]
fn a_policys_body_ends_where_its_properties_start() {
    let text = "CREATE STORAGE LIFECYCLE POLICY p AS (d DATE) RETURNS BOOLEAN -> d < '2020-01-01'
                ARCHIVE_FOR_DAYS = 365 * 5 ARCHIVE_TIER = COLD";
    let mut notices = Vec::new();
    parse(text, &mut notices).unwrap();
    assert!(fixed(text, notices.remove(0).fixes).contains("ARCHIVE_FOR_DAYS = 1825 "));
    let Definition::LifecyclePolicy { body, .. } = create(text).definition else { panic!() };
    assert_eq!(body.text(), "d < '2020-01-01'");
}

#[test]
fn adding_and_dropping_a_policy_set_and_unset_one_key() {
    let added = action("ALTER DYNAMIC TABLE t ADD STORAGE LIFECYCLE POLICY p ON (a, b)");
    let AlterAction::Settings(Settings::Set(set)) = added else { panic!() };
    let value = &set.get(Key::LifecyclePolicy).unwrap().value;
    assert!(matches!(value, PropertyValue::Policy { columns, .. } if columns.len() == 2));
    let dropped = action("ALTER TABLE t DROP STORAGE LIFECYCLE POLICY");
    assert!(
        matches!(dropped, AlterAction::Settings(Settings::Unset(it)) if it[0].0 == Key::LifecyclePolicy)
    );
}

#[test]
fn retrieving_from_an_archive_is_a_query_that_must_filter() {
    let made = create("CREATE TABLE x FROM ARCHIVE OF s.t AS a WHERE a.id > 1");
    let Definition::FromArchive { query, .. } = made.definition else { panic!() };
    assert_eq!(query.ast.to_string(), "SELECT * FROM s.t AS a WHERE a.id > 1");
    assert!(error("CREATE TABLE x FROM ARCHIVE OF t").help.as_ref().unwrap().contains("WHERE"));
}

#[test]
fn a_keyword_before_the_kind_is_a_property() {
    for (text, key) in [
        ("CREATE ADAPTIVE WAREHOUSE w", Key::WarehouseType),
        ("CREATE API INTEGRATION i", Key::IntegrationType),
        ("CREATE ICEBERG TABLE t (a INT) CATALOG = 'SNOWFLAKE'", Key::Iceberg),
        ("CREATE DYNAMIC ICEBERG TABLE d CLONE e", Key::Iceberg),
    ] {
        assert_eq!(keys(&create(text)), [key]);
    }
}

#[test]
fn what_a_variety_lacks_is_refused() {
    for (text, blamed) in [
        ("CREATE TABLE t (a INT) BASE_LOCATION = 'x'", "not ICEBERG"),
        ("CREATE DYNAMIC ICEBERG TABLE d CATALOG = 'glue' AS SELECT 1", "'CATALOG'"),
        ("CREATE DYNAMIC ICEBERG TABLE IF NOT EXISTS d AS SELECT 1", "IF NOT EXISTS"),
        ("CREATE DYNAMIC ICEBERG TABLE d BACKFILL FROM t AS SELECT 1", "BACKFILL"),
        ("ALTER DYNAMIC ICEBERG TABLE d SUSPEND", "syntax error"),
        ("CREATE NOTIFICATION INTEGRATION n ENABLED = TRUE", "TYPE"),
        ("CREATE WAREHOUSE w GENERATION = 2", "'2'"),
        ("CREATE OR ALTER TABLE t CLONE u", "CLONE"),
        ("CREATE EXTERNAL FUNCTION f() RETURNS INT AS 'https://example.com'", "API_INTEGRATION"),
    ] {
        assert!(error(text).message.contains(blamed), "{text}");
    }
}

#[test]
fn how_to_reach_the_outside_is_accepted_with_a_notice() {
    for text in [
        "CREATE EXTERNAL VOLUME v STORAGE_LOCATIONS = ((NAME = 'a' ENCRYPTION = (TYPE = 'NONE')))",
        "CREATE STAGE s URL = 's3://b/' CREDENTIALS = (AWS_ROLE = 'r')",
        "CREATE USER u TYPE = SERVICE_AGENT PASSWORD = 'p'",
        "CREATE EXTERNAL FUNCTION f(a INT) RETURNS INT API_INTEGRATION = i MAX_BATCH_ROWS = 5 AS 'u'",
    ] {
        let mut notices = Vec::new();
        parse(text, &mut notices).unwrap();
        assert_eq!(notices.iter().map(|it| it.rule).collect::<Vec<_>>(), ["no_effect"], "{text}");
    }
}
