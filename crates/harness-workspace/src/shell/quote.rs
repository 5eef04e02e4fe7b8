//! Writing a word into a command line.

/// Makes a word literal for the system's shell. PowerShell also takes the typographic quotes as quotes.
pub fn quote(word: &str) -> String {
    if !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c)) {
        word.to_owned()
    } else if cfg!(windows) {
        format!(
            "'{}'",
            word.chars().flat_map(|c| std::iter::repeat_n(c, 1 + usize::from("'‘’‚‛".contains(c)))).collect::<String>()
        )
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
