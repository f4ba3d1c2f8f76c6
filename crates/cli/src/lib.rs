//! The lagline command.
