//! Casts, operators, and the registry of Snowflake's functions.
