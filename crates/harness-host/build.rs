//! The agent runs on the main thread. Its limits on nesting assume the 8 MiB stack of Linux and macOS, and
//! Microsoft's linker would give it 1 MiB.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|env| env == "msvc") {
        println!("cargo::rustc-link-arg-bins=/STACK:{}", 8 << 20);
    }
}
