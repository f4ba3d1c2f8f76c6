//! Prints the TypeScript declarations of every type that a request or a response can hold.

use std::collections::BTreeMap;

use lagline_views::{DbtPlan, DbtRun, Request, Response};
use ts_rs::{Config, TS, TypeVisitor};

struct Declarations {
    config: Config,
    by_name: BTreeMap<String, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        // Built-in types have no file of their own, and need no declaration.
        if T::output_path().is_none() {
            return;
        }
        let text = format!("{}export {}", T::docs().unwrap_or_default(), T::decl(&self.config));
        if self.by_name.insert(T::ident(&self.config), text).is_none() {
            T::visit_dependencies(self);
        }
    }
}

fn main() {
    let config = Config::new().with_large_int("number");
    let mut declarations = Declarations { config, by_name: BTreeMap::new() };
    declarations.visit::<Request>();
    declarations.visit::<Response>();
    declarations.visit::<DbtRun>();
    declarations.visit::<DbtPlan>();
    println!("// Generated from the Rust types in crates/views.");
    for text in declarations.by_name.values() {
        println!("\n{text}");
    }
}
