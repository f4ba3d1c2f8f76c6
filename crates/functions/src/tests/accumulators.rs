//! The invariant that incremental refresh rests on: an aggregate has no memory of its history.

use lagline_value::{SortOrder, Value, identical};
use proptest::{collection::vec, prelude::*};

use super::sql::{Typed, context, select};
use crate::{AggregateCall, AggregateOptions, Function, Kind, Zone, all, lookup};

/// Columns of eight values, chosen to collide: equal but not identical, or far apart in size.
const COLUMNS: &str = "ROWS(NULL, 0, 1, 1, -5, 9223372036854775807, 9e37, -9e37),
    ROWS(NULL, 0.25, 0.5, 0.5, -7.75, 100, 3, 0),
    ROWS(NULL, 0::FLOAT, -0::FLOAT, 0.1, 0.2, 1e300, -1e300, 1e-300),
    ROWS(NULL, 1::FLOAT, 'NaN', 'inf', '-inf', 1e16, 3, 3),
    ROWS(NULL, '', 'a', 'a', 'b', '1', 'é', 'B'),
    ROWS(NULL, 1::VARIANT, 1::FLOAT, [1], [1::FLOAT, 1], PARSE_JSON('null'), 2.5, TRUE),
    ROWS(NULL, '2026-01-05 01:00 +01'::TIMESTAMP_TZ, '2026-01-05 00:00 Z', '2026-01-05 02:00 +02',
        '2026-01-06', '2026-01-06', '1970-01-01', NULL)";

/// Every form of call of `function` that these columns and a constant make valid.
fn calls(function: &'static Function, a: &Typed, b: &Typed) -> Vec<(AggregateCall, Vec<Typed>)> {
    let constants = select("0.3, 2", &context(Zone::default())).unwrap();
    let [fraction, two] = [&constants[0], &constants[1]];
    let forms: [(&[&Typed], _); 7] = [
        (&[], None),
        (&[a], None),
        (&[a, b], None),
        (&[a, b, two], None),
        (&[a, fraction], None),
        (&[a], Some(b)),
        (&[fraction], Some(a)),
    ];
    let resolve = |(args, key): (&[&Typed], Option<&Typed>), distinct| {
        let order = key.iter().map(|key| (key.ty, SortOrder::new(true, None))).collect();
        let arguments: Vec<_> = args.iter().map(|arg| arg.argument()).collect();
        let call =
            function.aggregate(&arguments, AggregateOptions { distinct, windowed: false, order });
        Some((call.ok()?, args.iter().copied().chain(key).cloned().collect()))
    };
    forms
        .into_iter()
        .flat_map(|form| [resolve(form, false), resolve(form, true)])
        .flatten()
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, failure_persistence: None, ..Default::default() })]

    #[test]
    fn an_accumulator_that_took_rows_back_equals_a_fresh_one(
        (a, b) in (0..7_usize, 0..7_usize),
        // Two cells, a weight, and whether the row is taken back: before it is added, or after.
        rows in vec(([0..8_usize, 0..8_usize], 1..4_i64, any::<Option<bool>>()), 0..12),
    ) {
        let cx = context(Zone::default());
        let columns = select(COLUMNS, &cx).unwrap();
        let aggregates = all().filter(|function| function.kind() == Kind::Aggregate);
        for (call, inputs) in aggregates.flat_map(|f| calls(f, &columns[a], &columns[b])) {
            let feed = |changes: Vec<([usize; 2], i64)>, retractable| {
                let mut accumulator = call.accumulator(retractable);
                for (cells, weight) in changes {
                    let cell = |(i, input): (usize, &Typed)| {
                        input.cast(cells[i % 2], *call.parameters().get(i).unwrap_or(&input.ty), &cx)
                    };
                    if let Ok(row) = inputs.iter().enumerate().map(cell).collect::<Result<Vec<_>, _>>() {
                        accumulator.update(&row.iter().collect::<Vec<_>>(), weight).unwrap();
                    }
                }
                accumulator.value(&cx)
            };
            let with = |fate, sign: i64| {
                rows.iter().filter(move |row| row.2 == fate).map(move |row| (row.0, sign * row.1))
            };
            let added = rows.iter().map(|row| (row.0, row.1));
            let history = with(Some(true), -1).chain(added).chain(with(Some(false), -1));
            let (kept, fresh) = (feed(history.collect(), true), feed(with(None, 1).rev().collect(), false));
            let same = match (&kept, &fresh) {
                (Ok(kept), Ok(fresh)) => identical(kept, fresh),
                _ => kept.as_ref().err() == fresh.as_ref().err(),
            };
            prop_assert!(same, "{}: {kept:?} against {fresh:?}", call.function().name());
        }
    }
}

#[test]
fn memory_is_given_back_with_the_rows() {
    let column = &select("ROWS('a')", &context(Zone::default())).unwrap()[0];
    let call = lookup("MAX").unwrap().aggregate(&[column.argument()], Default::default()).unwrap();
    let mut max = call.accumulator(true);
    let (empty, long) = (max.bytes(), Value::Str("x".repeat(1000)));
    max.update(&[&long], 2).unwrap();
    assert!(max.bytes() > empty + 1000);
    max.update(&[&long], -2).unwrap();
    assert_eq!(max.bytes(), empty);
}
