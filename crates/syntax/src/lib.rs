//! Scripts into statements: Snowflake's DDL on top of sqlparser.
