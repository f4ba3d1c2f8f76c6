//! The scenarios again, in WebAssembly in a browser: `./x test-wasm`.

#![cfg(target_arch = "wasm32")]

use wasm_bindgen_test::{wasm_bindgen_test, wasm_bindgen_test_configure};

wasm_bindgen_test_configure!(run_in_dedicated_worker);

macro_rules! scenario_test {
    ($name:ident, $path:expr, $text:expr) => {
        #[wasm_bindgen_test]
        fn $name() {
            lagline_tests::check_scenario($path, $text);
        }
    };
}

lagline_tests::for_each_scenario!(scenario_test);
