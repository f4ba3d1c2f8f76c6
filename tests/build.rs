//! Embeds every `scenarios/**/*.slt`, so that each is a test of its own, even in a browser.

use std::{env, error::Error, fmt::Write, fs, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=scenarios");
    let mut calls = String::new();
    for file in glob::glob("scenarios/**/*.slt")? {
        let file = file?;
        let stem = file.strip_prefix("scenarios")?.with_extension("");
        let name = stem.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let (shown, absolute) = (Path::new("tests").join(&file), file.canonicalize()?);
        writeln!(calls, "$define!({name}, {shown:?}, include_str!({absolute:?}));")?;
    }
    let code = format!(
        "/// Invokes `$define!(test_name, path, text)` for each scenario file.
        #[macro_export]
        macro_rules! for_each_scenario {{ ($define:ident) => {{ {calls} }}; }}"
    );
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("scenarios.rs"), code)?)
}
