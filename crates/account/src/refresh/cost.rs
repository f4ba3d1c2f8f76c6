//! How long a refresh takes. This is Lagline's model, not a measurement of Snowflake.
//!
//! `docs/dynamic-tables.md` gives the formula. It is in integers, so every platform agrees.

use lagline_query::Work;

use crate::clock::{DAY, Millis};

/// Finding that nothing has changed, which needs no warehouse.
pub const NO_DATA: Millis = 100;
pub const COMPILATION: Millis = 600;
/// Starting the plan and committing it, however little it does.
const OVERHEAD: Millis = 400;
/// Snowflake's default statement time-out, which also keeps the clock within its range.
const LONGEST: Millis = 2 * DAY;

const NANOS_PER_ROW_READ: u128 = 100;
const NANOS_PER_PARTITION_READ: u128 = 20_000;
const NANOS_PER_ROW_PROCESSED: u128 = 50;
const NANOS_PER_ROW_WRITTEN: u128 = 500;

/// For `work` on a warehouse of so many X-Smalls, with each row standing for `scale`.
pub fn duration(work: Work, servers: u64, scale: u64) -> Millis {
    let nanos = u128::from(work.rows_read) * NANOS_PER_ROW_READ
        + u128::from(work.partitions_read) * NANOS_PER_PARTITION_READ
        + u128::from(work.rows_processed) * NANOS_PER_ROW_PROCESSED
        + u128::from(work.rows_written) * NANOS_PER_ROW_WRITTEN;
    let millis = nanos.saturating_mul(scale.into()) / u128::from(servers) / 1_000_000;
    COMPILATION + OVERHEAD + Millis::try_from(millis).unwrap_or(LONGEST).min(LONGEST)
}

#[cfg(test)]
mod tests {
    use lagline_query::Work;

    use super::{COMPILATION, LONGEST, OVERHEAD, duration};

    #[test]
    fn doubling_the_warehouse_halves_only_the_part_that_depends_on_rows() {
        let work = Work { rows_read: 10_000_000, rows_written: 2_000_000, ..Work::default() };
        assert_eq!([1, 2].map(|servers| duration(work, servers, 1)), [3_000, 2_000]);
    }

    #[test]
    fn no_scale_overflows() {
        let work = Work { rows_read: u64::MAX, ..Work::default() };
        assert_eq!(duration(work, 1, u64::MAX), COMPILATION + OVERHEAD + LONGEST);
    }
}
