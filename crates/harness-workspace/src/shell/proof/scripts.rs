//! The small languages of `sed`, `awk`, `jq` and `printf`, as far as they only print.

/// In bash, `-v` and `%n` assign to a variable.
pub fn is_plain_format(format: &str) -> bool {
    let is_plain = |rest: &str| {
        rest.trim_start_matches(|it| "-+ #.0123456789".contains(it)).starts_with(|it| "sdfxXocbqiue".contains(it))
    };
    !format.starts_with('-') && format.replace("%%", "").split('%').skip(1).all(is_plain)
}

/// Goes by the raw text, so a forbidden word counts even inside a string.
pub fn awk_only_prints(script: &str) -> bool {
    const FORBIDDEN: &[&str] =
        &["system", "getline", "ENVIRON", "ARGV", "ARGC", "SYMTAB", "extension", "@", "\\\n", "|"];
    let script = script.replace("||", " ");
    // Before the first `print`, `>` can only compare.
    let may_redirect = script.split_once("print").is_some_and(|(_, rest)| rest.contains('>'));
    !may_redirect && !FORBIDDEN.iter().any(|word| script.contains(word))
}

pub fn jq_only_prints(filter: &str) -> bool {
    let words = filter.split(|it: char| !it.is_ascii_alphabetic() && it != '.' && it != '_');
    // `.env` is a field, but `env.HOME` and `..env` are not.
    let mut names = words.flat_map(|word| word.split("..")).filter_map(|word| word.split('.').next());
    !names.any(|name| matches!(name, "env" | "ENV" | "import" | "include" | "modulemeta"))
}

/// Allows addresses, the commands that take no argument, and `s` without its `w` and `e` flags.
pub fn sed_only_prints(script: &str) -> bool {
    let mut rest = script;
    while let Some(letter) = rest.chars().next() {
        rest = &rest[letter.len_utf8()..];
        let after = match letter {
            '/' => after_pattern(rest, '/').map(|rest| rest.trim_start_matches('I')),
            's' => after_substitution(rest),
            _ => "0123456789$,~+!{}; \t\npPdDqQnNgGhHxl=".contains(letter).then_some(rest),
        };
        let Some(after) = after else { return false };
        rest = after;
    }
    true
}

fn after_substitution(text: &str) -> Option<&str> {
    let delimiter = text.chars().next().filter(|it| "/|#,:@!_%".contains(*it))?;
    let replacement = after_pattern(&text[1..], delimiter)?;
    let mut escaped = false;
    let end = replacement.find(|letter| {
        let ends = !escaped && (letter == delimiter || letter == '\n');
        escaped = !escaped && letter == '\\';
        ends
    })?;
    let rest = replacement[end..].strip_prefix(delimiter)?.trim_start_matches(|it| "gpiI0123456789".contains(it));
    (rest.is_empty() || rest.trim_start_matches(' ').starts_with([';', '}', '\n'])).then_some(rest)
}

/// Versions of sed disagree about a delimiter inside brackets, so that is refused.
fn after_pattern(mut text: &str, delimiter: char) -> Option<&str> {
    loop {
        let mut letters = text.chars();
        match letters.next()? {
            letter if letter == delimiter => return Some(letters.as_str()),
            '\n' => return None,
            '\\' => drop(letters.next()?),
            '[' => {
                let class = letters.as_str();
                let mut rest = class.strip_prefix('^').unwrap_or(class);
                rest = rest.strip_prefix(']').unwrap_or(rest);
                while !rest.starts_with(']') {
                    rest = match rest.strip_prefix("[:") {
                        Some(name) => name.trim_start_matches(|it: char| it.is_ascii_lowercase()).strip_prefix(":]")?,
                        None if rest.starts_with("[.") || rest.starts_with("[=") || rest.starts_with("\\]") => {
                            return None;
                        }
                        None => rest.strip_prefix(|it| it != '\n')?,
                    };
                }
                if class[..class.len() - rest.len()].contains(delimiter) {
                    return None;
                }
                letters = rest[1..].chars();
            }
            _ => {}
        }
        text = letters.as_str();
    }
}
