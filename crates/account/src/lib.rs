//! The simulated account: catalog, statements, clock, scheduler and refreshes.
