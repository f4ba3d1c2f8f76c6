//! Gives the WebAssembly module an 8 MB stack: the default 1 MB is too small for nested queries.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "wasm32") {
        // Unoptimized code has frames several times as large.
        let megabytes =
            if std::env::var("OPT_LEVEL").is_ok_and(|level| level == "0") { 64 } else { 8 };
        println!("cargo::rustc-link-arg=-zstack-size={}", megabytes << 20);
    }
}
