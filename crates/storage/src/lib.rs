//! A GlueSQL storage with versions.
