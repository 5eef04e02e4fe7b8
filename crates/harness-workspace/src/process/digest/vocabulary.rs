//! The words by which programs report success, progress and trouble.

use std::sync::LazyLock;

use regex::Regex;

/// A test's verdict or announcement. Its name may hold any word, such as "error". In TAP, the comment just
/// before a pass is such a name.
const PASS: &str = r"
      ok[\ \t]+[^=\s] | [✓✔√] | \#\ Subtest: | ===\ (RUN|PAUSE|CONT) | ---\ (PASS|SKIP): | (PASS|PASSED|Passed)[\ :]
    | \#\ .*\n[\ \t]*ok\ [0-9]
    | \[\ *(OK|RUN|PASS|PASSED)\ *\] | \[gw[0-9]+\].*\ PASSED\ 
    | .*(\.\.\.\ ?(ok|OK|ignored|skipped) | [\ .](PASSED|SKIPPED|Passed)) ([\ ,] .*)? $
    | (\S+\ )? \.[.s]{3,} \ *(\[\ *[0-9]+%\])? $";

/// A step of a build or an installation. It is routine unless it also reports trouble.
const PROGRESS: &str = r"
      (\[INFO\]\ )? ( Compiling | Checking | checking | Building | Linking | Generating | Downloading | Downloaded | Fetching
        | Resolving | Collecting | Installing | Unpacking | Preparing | Selecting | Processing | Extracting | Fresh
        | Using\ cached | Requirement\ already | Setting\ up | Getting | copying | creating | adding | go:\ downloading
        | npm\ (http|info|timing|verbose|silly) | CC | CXX | AR | LD )\ [^=\n]
    | (Get|Hit):[0-9] | \[\ *[0-9]+(%|/[0-9]+)\]\  | [━█]{3}
    | (\S*[/-])?(cc|gcc|g\+\+|c\+\+|clang|clang\+\+)\ (.*\ )?-c\ ";

const ERROR: &str = r"
      (?i-u: errors? | fail(s|ed|ures?)? | fatal | panic(ked)? | exception | traceback | not\ ok | abort(ed)? | denied
        | segmentation\ fault | undefined\ reference | timed\ out )
    | [A-Za-z]+(Error|Exception) | ERR! | [✖✗✘✕×●]";

const WARNING: &str = r"(?i-u: warn(ing)? | deprecated ) | [A-Za-z]+Warning";

pub(super) struct Vocabulary {
    pub pass: Regex,
    /// A line of either kind, pass or progress.
    pub routine: Regex,
    pub error: Regex,
    pub warning: Regex,
}

pub(super) static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    let compile = |pattern: String| Regex::new(&pattern).expect("the vocabulary is valid");
    let line = |start: &str| compile(format!(r"(?mx) ^[\ \t]* (?:{start}) .* \n?"));
    // A word inside a name, as in `error.rs`, `-Werror` or `error-chain`, reports nothing.
    let word = |words: &str| compile(format!(r#"(?mx) (^|[\ \t\[('"]) (?:{words}) ($|[\ \t:,;!\[\])'"]|\.$|\.\ )"#));
    Vocabulary {
        pass: line(PASS),
        routine: line(&format!("{PASS}|{PROGRESS}")),
        error: word(ERROR),
        warning: word(WARNING),
    }
});
