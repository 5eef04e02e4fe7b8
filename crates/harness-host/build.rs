//! Gives the main thread 8 MiB of stack on Windows, where Microsoft's linker would give it 1.
//!
//! The agent runs on that thread, and its limits on nesting assume 8 MiB.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|target| target == "msvc") {
        println!("cargo::rustc-link-arg-bins=/STACK:{}", 8 << 20);
    }
}
