//! A test for each file under `tests/scenarios`.

use lagline_tests::{check_scenario, for_each_scenario, on_large_stack};

macro_rules! scenario_test {
    ($name:ident, $path:expr, $text:expr) => {
        #[test]
        fn $name() {
            on_large_stack(|| check_scenario($path, $text));
        }
    };
}

for_each_scenario!(scenario_test);
