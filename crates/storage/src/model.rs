//! Checks the storage against a plain model.
