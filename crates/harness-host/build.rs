//! Linker options: Windows' stack, and those of this toolchain that make a Linux release build a twentieth smaller.

#![expect(clippy::disallowed_methods, reason = "this runs at build time")]

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

/// The first merges identical functions, and GNU ld lacks it. The second packs relocations, and needs glibc 2.36.
const OPTIONS: [&str; 2] = ["-Wl,--icf=all", "-Wl,-z,pack-relative-relocs"];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |name, value| env::var(name).is_ok_and(|it| it == value);
    // The agent runs on the main thread. Its limits on nesting assume 8 MiB, and Microsoft's linker would give it 1.
    if is("CARGO_CFG_TARGET_ENV", "msvc") {
        println!("cargo::rustc-link-arg-bins=/STACK:{}", 8 << 20);
    }
    if is("PROFILE", "release") && is("CARGO_CFG_TARGET_OS", "linux") {
        for option in OPTIONS.into_iter().filter(|option| gives_a_working_program(option) == Some(true)) {
            println!("cargo::rustc-link-arg-bins={option}");
        }
    }
}

fn gives_a_working_program(option: &str) -> Option<bool> {
    let program = PathBuf::from(env::var_os("OUT_DIR")?).join("trial");
    let source = program.with_extension("rs");
    fs::write(&source, r#"fn main() { print!("works") }"#).ok()?;
    let mut rustc = Command::new(env::var_os("RUSTC")?);
    rustc.args(env::var("CARGO_ENCODED_RUSTFLAGS").ok()?.split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(["--target", &env::var("TARGET").ok()?, &format!("-Clink-arg={option}"), "-o"]);
    let is_built = rustc.arg(&program).arg(source).output().ok()?.status.success();
    Some(is_built && Command::new(program).output().ok()?.stdout == b"works")
}
