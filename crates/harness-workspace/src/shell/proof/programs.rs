//! The programs that can be proved read-only, with the options that keep them so.
//!
//! An option is listed only if GNU and BSD agree on whether it takes a value, or if one of them rejects it. Options
//! that write, run a program, follow links into folders, read a list of names or never end are left out.

use crate::shell::options::Allowed;

/// What a program does with its operands.
#[derive(Clone, Copy)]
pub enum Operands {
    None,
    /// They are not paths.
    Text,
    /// They are names of programs.
    Commands,
    /// Anything but a format would set the clock.
    Date,
    /// It shows their names and metadata.
    Names,
    /// Like `Names`, but in `-Lo 1 x` the value is the next word and `-o` is one more option.
    Tree,
    /// It reads them.
    Files,
    /// It reads the first, and would write a second.
    OneFile,
    Sed,
    Awk,
    Jq,
    Diff,
    Grep,
    Ripgrep,
}

pub struct Program {
    pub names: &'static str,
    pub operands: Operands,
    pub allowed: Allowed,
}

const fn program(names: &'static str, operands: Operands, short: &'static str, long: &'static str) -> Program {
    Program { names, operands, allowed: Allowed { short, long } }
}

#[rustfmt::skip]
pub const PROGRAMS: &[Program] = &[
    program("true false : whoami hostname nproc arch uptime", Operands::None, "", ""),
    program("pwd", Operands::None, "LP", ""),
    program("uname", Operands::None, "amnoprsv", "all"),
    program("id", Operands::None, "gGnu", ""),
    program("date", Operands::Date, "uRI?", "utc iso-8601?"),
    program("which type", Operands::Commands, "a", ""),
    program("basename dirname", Operands::Text, "as:", ""),
    program("seq", Operands::Text, "ws:", ""),
    program("tr", Operands::Text, "cCds", "delete squeeze-repeats complement"),
    program("ls", Operands::Names, "1aAbBcCdfFgGhiklmnopqQrRsStuUvxX",
        "all almost-all color? classify directory group-directories-first human-readable recursive reverse size sort? \
         time-style? full-time ignore?"),
    program("tree", Operands::Tree, "aCdDfFhinprstuL:I:P:", "dirsfirst gitignore noreport prune du charset: filelimit:"),
    program("du", Operands::Names, "achkmsxd:", "all apparent-size exclude: human-readable max-depth: summarize total"),
    program("df", Operands::Names, "hHikP", "human-readable"),
    program("stat", Operands::Names, "Lfc:", "format: printf: dereference terse"),
    program("realpath readlink", Operands::Names, "efmn", "canonicalize"),
    program("cat", Operands::Files, "AbeEnstTuv", "number number-nonblank show-all show-ends show-tabs squeeze-blank"),
    program("head tail", Operands::Files, "0123456789qvc:n:", "bytes: lines: quiet verbose"),
    program("wc", Operands::Files, "clLmw", "bytes chars lines max-line-length words"),
    program("sort", Operands::Files, "bcdfghiMnrsuVzk:t:",
        "field-separator: human-numeric-sort ignore-case key: numeric-sort reverse stable unique version-sort"),
    program("cut", Operands::Files, "sb:c:d:f:", "bytes: characters: complement delimiter: fields: output-delimiter:"),
    program("nl", Operands::Files, "b:n:s:v:w:", ""),
    program("tac rev", Operands::Files, "", ""),
    program("paste", Operands::Files, "sd:", ""),
    program("comm", Operands::Files, "123", ""),
    program("cmp", Operands::Files, "bls", "silent"),
    program("column", Operands::Files, "txs:", ""),
    program("fold", Operands::Files, "bsw:", ""),
    program("od", Operands::Files, "abcdxvA:j:N:t:", ""),
    program("hexdump", Operands::Files, "cCvn:s:", ""),
    program("file", Operands::Files, "biL", "brief mime mime-encoding mime-type"),
    program("md5sum sha1sum sha256sum sha512sum cksum", Operands::Files, "", ""),
    program("shasum", Operands::Files, "a:", ""),
    program("uniq", Operands::OneFile, "cdiuf:s:", "count ignore-case repeated unique"),
    program("xxd", Operands::OneFile, "l:s:c:g:", ""),
    program("sed", Operands::Sed, "nErue:", "quiet silent regexp-extended expression:"),
    program("awk gawk mawk", Operands::Awk, "F:v:", ""),
    program("jq", Operands::Jq, "acCejMnrRsS",
        "compact-output exit-status indent: join-output null-input raw-input raw-output slurp sort-keys tab"),
    program("diff", Operands::Diff, "abBciNpqrsuwyU:x:",
        "brief color? exclude: ignore-all-space ignore-blank-lines ignore-case new-file recursive side-by-side \
         strip-trailing-cr suppress-common-lines unified?"),
    program("grep egrep fgrep", Operands::Grep, "0123456789abcEFGhHiIlLnoPqrRsvwxzA:B:C:e:f<m:",
        "after-context: before-context: binary-files: color? colour? count exclude: exclude-dir: \
         extended-regexp file< files-with-matches files-without-match fixed-strings ignore-case include: invert-match \
         line-number line-regexp max-count: no-filename no-messages null only-matching perl-regexp quiet recursive \
         regexp: text with-filename word-regexp"),
    program("rg", Operands::Ripgrep, "0.abcFHiIlnNopPqsSuUvwxA:B:C:d:e:f<g:m:M:r:t:T:",
        "after-context: before-context: case-sensitive color: column context: count count-matches file< files \
         files-with-matches files-without-match fixed-strings glob: heading hidden ignore-case invert-match json \
         line-number line-regexp max-columns: max-count: max-depth: max-filesize: multiline multiline-dotall \
         no-filename no-heading no-ignore no-line-number no-messages null only-matching pcre2 pretty quiet regexp: \
         replace: smart-case sort: stats text trim type: type-not: vimgrep with-filename word-regexp"),
];

/// Programs, the arguments that make them print their version, and the files with which a project could make them
/// fetch or run a toolchain of its choice instead.
#[rustfmt::skip]
pub const VERSIONS: &[(&str, &str, &str)] = &[
    ("bash zsh git make cmake ninja gcc g++ cc clang curl wget rg grep sed jq tar ls docker gh deno bun ruby perl php \
      node python python3 pip pip3 uv java javac sqlite3 psql", "--version", ""),
    ("node ruby php", "-v", ""),
    ("python python3", "-V", ""),
    ("java javac", "-version", ""),
    ("npm", "--version -v", ".npmrc"),
    ("cargo rustc rustfmt rustup", "--version -V", "rust-toolchain rust-toolchain.toml"),
    ("go", "version", "go.mod go.work"),
    ("dotnet", "--version", "global.json"),
];
