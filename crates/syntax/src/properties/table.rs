//! Every property and parameter that Snowflake users write: a line each.

use super::{Holder, Shape, Spec, Support};
use crate::ast::{Key, ObjectKind};

const ACCOUNT: Holder = Holder::Account;
const SESSION: Holder = Holder::Session;
const DATABASE: Holder = Holder::Object(ObjectKind::Database);
const SCHEMA: Holder = Holder::Object(ObjectKind::Schema);
const TABLE: Holder = Holder::Object(ObjectKind::Table);
const VIEW: Holder = Holder::Object(ObjectKind::View);
const DYNAMIC: Holder = Holder::Object(ObjectKind::DynamicTable);
const WAREHOUSE: Holder = Holder::Object(ObjectKind::Warehouse);
const SEQUENCE: Holder = Holder::Object(ObjectKind::Sequence);
const FUNCTION: Holder = Holder::Object(ObjectKind::Function);

const OBJECTS: &[Holder] = &[DATABASE, SCHEMA, TABLE, VIEW, DYNAMIC, WAREHOUSE, SEQUENCE, FUNCTION];
const STORAGE: &[Holder] = &[ACCOUNT, DATABASE, SCHEMA, TABLE, DYNAMIC];
const CONTAINERS: &[Holder] = &[ACCOUNT, DATABASE, SCHEMA];
const RELATIONS: &[Holder] = &[TABLE, VIEW, DYNAMIC];
const TABLES: &[Holder] = &[TABLE, DYNAMIC];
const SESSIONS: &[Holder] = &[ACCOUNT, SESSION];
const STATEMENTS: &[Holder] = &[ACCOUNT, SESSION, WAREHOUSE];

const DAYS: Shape = Shape::Integer { least: 0, most: 90 };
const COUNT: Shape = Shape::Integer { least: 1, most: 300 };
const POSITIVE: Shape = Shape::Integer { least: 1, most: i64::MAX };
const WHOLE: Shape = Shape::Integer { least: i64::MIN, most: i64::MAX };
const SCHEDULERS: Shape = Shape::Word(&["ENABLE", "DISABLE"]);
const INITIALIZATIONS: Shape = Shape::Word(&["ON_CREATE", "ON_SCHEDULE"]);
const REFRESH_MODES: Shape =
    Shape::Word(&["AUTO", "INCREMENTAL", "FULL", "ADAPTIVE", "CUSTOM_INCREMENTAL"]);

#[rustfmt::skip]
pub(super) const SPECS: &[Spec] = &[
    key(Key::Comment, &["COMMENT"], Shape::Text, OBJECTS),
    key(Key::DataRetentionTimeInDays, &["DATA_RETENTION_TIME_IN_DAYS"], DAYS, STORAGE),
    key(Key::MaxDataExtensionTimeInDays, &["MAX_DATA_EXTENSION_TIME_IN_DAYS"], DAYS, STORAGE),
    key(Key::ChangeTracking, &["CHANGE_TRACKING"], Shape::Boolean, &[TABLE, VIEW]),
    key(Key::ClusterBy, &["CLUSTER BY"], Shape::Exprs, TABLES),
    key(Key::CopyGrants, &["COPY GRANTS"], Shape::Flag, &[TABLE, VIEW, DYNAMIC, FUNCTION]).fixed(),
    idle(&["TAG", "WITH TAG"], Shape::Tags, OBJECTS),
    idle(&["COPY TAGS"], Shape::Flag, RELATIONS).fixed(),
    idle(&["SECURE"], Shape::Flag, &[VIEW, FUNCTION]),
    idle(&["ENABLE_SCHEMA_EVOLUTION"], Shape::Boolean, &[TABLE]),
    idle(&["WITH MANAGED ACCESS"], Shape::Flag, &[SCHEMA]).fixed(),
    idle(&["LOG_LEVEL"], Shape::Any, &[ACCOUNT, SESSION, DATABASE, SCHEMA, DYNAMIC, FUNCTION]),
    idle(&["TRACE_LEVEL"], Shape::Any, &[ACCOUNT, SESSION, DATABASE, SCHEMA, FUNCTION]),
    missing(&["ROW ACCESS POLICY", "WITH ROW ACCESS POLICY"], RELATIONS),
    missing(&["AGGREGATION POLICY", "WITH AGGREGATION POLICY"], RELATIONS),
    missing(&["JOIN POLICY", "WITH JOIN POLICY"], RELATIONS),
    missing(&["STORAGE LIFECYCLE POLICY", "WITH STORAGE LIFECYCLE POLICY"], TABLES),
    missing(&["CONTACT", "WITH CONTACT"], OBJECTS),
    missing(&["DEFAULT_DDL_COLLATION"], STORAGE),
    missing(&["EXTERNAL_VOLUME"], CONTAINERS),
    missing(&["CATALOG"], CONTAINERS),
    missing(&["EVENT_TABLE"], &[ACCOUNT, DATABASE]),
    missing(&["FROM SHARE"], &[DATABASE]),
    missing(&["FROM LISTING"], &[DATABASE]),
    missing(&["STAGE_FILE_FORMAT"], &[TABLE]),
    missing(&["DATA_METRIC_SCHEDULE"], RELATIONS),
    missing(&["ROW_TIMESTAMP"], TABLES).unless(&["FALSE"]),

    key(Key::TargetLag, &["TARGET_LAG", "LAG"], Shape::Lag, &[DYNAMIC]).required(),
    key(Key::Scheduler, &["SCHEDULER"], SCHEDULERS, &[DYNAMIC]).required(),
    key(Key::Warehouse, &["WAREHOUSE"], Shape::Object, &[DYNAMIC]).required(),
    key(Key::InitializationWarehouse, &["INITIALIZATION_WAREHOUSE"], Shape::Object, &[DYNAMIC]),
    key(Key::RefreshMode, &["REFRESH_MODE"], REFRESH_MODES, &[DYNAMIC]).fixed(),
    key(Key::Initialize, &["INITIALIZE"], INITIALIZATIONS, &[DYNAMIC]).fixed(),
    key(Key::FrozenWhere, &["FROZEN WHERE", "IMMUTABLE WHERE"], Shape::Predicate, &[DYNAMIC]),
    key(Key::BackfillFrom, &["BACKFILL FROM"], Shape::Versioned, &[DYNAMIC]).fixed(),
    key(Key::StartAt, &["START AT"], Shape::Travel, &[DYNAMIC]).fixed(),
    missing(&["REQUIRE USER"], &[DYNAMIC]),
    missing(&["EXECUTE AS USER"], &[DYNAMIC]),

    key(Key::WarehouseSize, &["WAREHOUSE_SIZE"], Shape::Size, &[WAREHOUSE]),
    key(Key::AutoSuspend, &["AUTO_SUSPEND"], Shape::Seconds, &[WAREHOUSE]),
    key(Key::AutoResume, &["AUTO_RESUME"], Shape::Boolean, &[WAREHOUSE]),
    key(Key::InitiallySuspended, &["INITIALLY_SUSPENDED"], Shape::Boolean, &[WAREHOUSE]).fixed(),
    key(Key::MinClusterCount, &["MIN_CLUSTER_COUNT"], COUNT, &[WAREHOUSE]),
    key(Key::MaxClusterCount, &["MAX_CLUSTER_COUNT"], COUNT, &[WAREHOUSE]),
    key(Key::MaxConcurrencyLevel, &["MAX_CONCURRENCY_LEVEL"], COUNT, &[WAREHOUSE]),
    idle(&["WAREHOUSE_TYPE"], Shape::Any, &[WAREHOUSE]),
    idle(&["GENERATION"], Shape::Any, &[WAREHOUSE]),
    idle(&["RESOURCE_CONSTRAINT"], Shape::Any, &[WAREHOUSE]),
    idle(&["SCALING_POLICY"], Shape::Word(&["STANDARD", "ECONOMY"]), &[WAREHOUSE]),
    idle(&["WAIT_FOR_COMPLETION"], Shape::Boolean, &[WAREHOUSE]),
    idle(&["ENABLE_QUERY_ACCELERATION"], Shape::Boolean, &[WAREHOUSE]),
    idle(&["QUERY_ACCELERATION_MAX_SCALE_FACTOR"], WHOLE, &[WAREHOUSE]),
    missing(&["RESOURCE_MONITOR"], &[ACCOUNT, WAREHOUSE]).unless(&["NULL"]),

    key(Key::Start, &["START", "START WITH"], Shape::Start, &[SEQUENCE]).fixed(),
    key(Key::Increment, &["INCREMENT", "INCREMENT BY"], Shape::Step, &[SEQUENCE]).required(),
    key(Key::Order, &["ORDER"], Shape::Switch(true), &[SEQUENCE]).required(),
    key(Key::Order, &["NOORDER"], Shape::Switch(false), &[SEQUENCE]).required(),

    key(Key::Timezone, &["TIMEZONE"], Shape::Text, SESSIONS),
    key(Key::ErrorOnNondeterministicUpdate, &["ERROR_ON_NONDETERMINISTIC_UPDATE"], Shape::Boolean, SESSIONS),
    key(Key::ErrorOnNondeterministicMerge, &["ERROR_ON_NONDETERMINISTIC_MERGE"], Shape::Boolean, SESSIONS),
    key(Key::LaglineDataScale, &["LAGLINE_DATA_SCALE"], POSITIVE, &[ACCOUNT]),
    idle(&["QUERY_TAG"], Shape::Text, SESSIONS),
    idle(&["USE_CACHED_RESULT"], Shape::Boolean, SESSIONS),
    idle(&["ABORT_DETACHED_QUERY"], Shape::Boolean, SESSIONS),
    idle(&["CLIENT_SESSION_KEEP_ALIVE"], Shape::Boolean, SESSIONS),
    idle(&["LOCK_TIMEOUT"], Shape::Seconds, SESSIONS),
    idle(&["STATEMENT_TIMEOUT_IN_SECONDS"], Shape::Seconds, STATEMENTS),
    idle(&["STATEMENT_QUEUED_TIMEOUT_IN_SECONDS"], Shape::Seconds, STATEMENTS),
    // These change results, so passing over any value but the default would teach a falsehood.
    missing(&["AUTOCOMMIT"], SESSIONS).unless(&["TRUE"]),
    missing(&["TRANSACTION_ABORT_ON_ERROR"], SESSIONS).unless(&["FALSE"]),
    missing(&["QUOTED_IDENTIFIERS_IGNORE_CASE"], SESSIONS).unless(&["FALSE"]),
    missing(&["STRICT_JSON_OUTPUT"], SESSIONS).unless(&["FALSE"]),
    missing(&["WEEK_START"], SESSIONS).unless(&["0"]),
    missing(&["WEEK_OF_YEAR_POLICY"], SESSIONS).unless(&["0"]),
    missing(&["TWO_DIGIT_CENTURY_START"], SESSIONS).unless(&["1970"]),
    missing(&["ROWS_PER_RESULTSET"], SESSIONS).unless(&["0"]),
    missing(&["JSON_INDENT"], SESSIONS).unless(&["0"]),
    missing(&["DEFAULT_NULL_ORDERING"], SESSIONS).unless(&["LAST"]),
    missing(&["TIMESTAMP_TYPE_MAPPING"], SESSIONS).unless(&["TIMESTAMP_NTZ"]),
    missing(&["DATE_INPUT_FORMAT"], SESSIONS).unless(&["AUTO"]),
    missing(&["TIME_INPUT_FORMAT"], SESSIONS).unless(&["AUTO"]),
    missing(&["TIMESTAMP_INPUT_FORMAT"], SESSIONS).unless(&["AUTO"]),
    missing(&["DATE_OUTPUT_FORMAT"], SESSIONS).unless(&["YYYY-MM-DD"]),
    missing(&["TIME_OUTPUT_FORMAT"], SESSIONS).unless(&["HH24:MI:SS"]),
    missing(&["BINARY_INPUT_FORMAT"], SESSIONS).unless(&["HEX"]),
    missing(&["BINARY_OUTPUT_FORMAT"], SESSIONS).unless(&["HEX"]),
    missing(&["TIMESTAMP_OUTPUT_FORMAT"], SESSIONS),
    missing(&["TIMESTAMP_NTZ_OUTPUT_FORMAT"], SESSIONS),
    missing(&["TIMESTAMP_LTZ_OUTPUT_FORMAT"], SESSIONS),
    missing(&["TIMESTAMP_TZ_OUTPUT_FORMAT"], SESSIONS),
    missing(&["SEARCH_PATH"], SESSIONS),
    missing(&["MIN_DATA_RETENTION_TIME_IN_DAYS"], &[ACCOUNT]).unless(&["0"]),
    missing(&["NETWORK_POLICY"], &[ACCOUNT]),
    missing(&["CORTEX_ENABLED_CROSS_REGION"], &[ACCOUNT]),
];

type Names = &'static [&'static str];
type Holders = &'static [Holder];

const fn spec(support: Support, names: Names, shape: Shape, holders: Holders) -> Spec {
    Spec { support, names, shape, holders, can_set: true, can_unset: true }
}

const fn key(key: Key, names: Names, shape: Shape, holders: Holders) -> Spec {
    spec(Support::Key(key), names, shape, holders)
}

const fn idle(names: Names, shape: Shape, holders: Holders) -> Spec {
    spec(Support::NoEffect, names, shape, holders)
}

const fn missing(names: Names, holders: Holders) -> Spec {
    spec(Support::NotSimulated { unless: &[] }, names, Shape::Any, holders)
}

impl Spec {
    /// Only CREATE can give it.
    const fn fixed(self) -> Self {
        Self { can_set: false, can_unset: false, ..self }
    }

    /// ALTER can change it but not take it away.
    const fn required(self) -> Self {
        Self { can_unset: false, ..self }
    }

    /// These values ask for what Lagline does anyway.
    const fn unless(self, values: Names) -> Self {
        Self { support: Support::NotSimulated { unless: values }, ..self }
    }
}
