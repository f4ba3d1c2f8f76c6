//! Binder, optimizer and operators: one plan, run whole or on changes.
