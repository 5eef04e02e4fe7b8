//! The PowerShell commands that can be proved read-only.

use super::{Proof, require};
use crate::shell::{expand::Word, lex::Value, options::listed, powershell::cmdlet};

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Text,
    Paths,
    PatternThenPaths,
}

/// Cmdlets, what they take by position, their switches, and their parameters that have a value which is not a path.
#[rustfmt::skip]
const CMDLETS: &[(&str, Takes, &str, &str)] = &[
    ("get-childitem", Takes::Paths, "-recurse -force -file -directory -name -hidden", "-depth -filter -include -exclude"),
    ("get-content", Takes::Paths, "-raw", "-totalcount -head -first -tail -last -encoding"),
    ("get-item resolve-path test-path", Takes::Paths, "", "-pathtype"),
    ("get-filehash", Takes::Paths, "", "-algorithm"),
    ("set-location", Takes::Paths, "", ""),
    ("select-string", Takes::PatternThenPaths, "-casesensitive -simplematch -notmatch -list -allmatches -quiet", "-pattern -context"),
    ("select-object", Takes::Text, "-unique", "-first -last -skip -property -expandproperty"),
    ("sort-object", Takes::Text, "-descending -unique", "-property"),
    ("measure-object", Takes::Text, "-line -word -character -sum", "-property"),
    ("format-table format-list", Takes::Text, "-autosize -wrap", "-property"),
    ("write-output write-host get-location out-string out-null convertfrom-json", Takes::Text, "", ""),
];

impl Proof<'_> {
    pub(super) fn cmdlet(&mut self, name: &str, words: &[Word], piped: bool) -> Option<()> {
        let name = name.to_ascii_lowercase();
        let name = cmdlet(&name);
        let Some((_, takes, switches, parameters)) = CMDLETS.iter().find(|(names, ..)| listed(names, name)) else {
            return self.native(name, words, piped);
        };
        // A cmdlet that takes paths would open the files that come down a pipe.
        require(!piped || *takes == Takes::Text)?;
        let mut needs_pattern =
            *takes == Takes::PatternThenPaths && !words.iter().any(|it| it.text.eq_ignore_ascii_case("-pattern"));
        let mut has_path = false;
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let option = word.text.to_ascii_lowercase();
            let path = if listed(parameters, &option) {
                let value = &words.next()?.text;
                require(!value.starts_with('-') && (option == "-pattern" || !value.contains(['/', '\\', ':'])))?;
                None
            } else if listed("-path -literalpath", &option) && *takes != Takes::Text {
                Some(&words.next().filter(|it| it.is_literal())?.text)
            } else if option.starts_with('-') {
                require(listed(switches, &option))?;
                None
            } else if *takes == Takes::Text || std::mem::take(&mut needs_pattern) {
                None
            } else {
                require(word.is_literal())?;
                Some(&word.text)
            };
            if let Some(path) = path {
                has_path = true;
                self.windows_path(path)?;
            }
        }
        require(has_path || name != "set-location")
    }

    /// Refuses wildcards, `~`, providers such as `env:`, streams, and the other spellings that Windows has for a name.
    fn windows_path(&mut self, path: &str) -> Option<()> {
        let path = path.replace('\\', "/");
        let has_drive =
            matches!(path.as_bytes(), [letter, b':', b'/', ..] if letter.is_ascii_alphabetic() && cfg!(windows));
        let names = if has_drive { &path[2..] } else { &path };
        let is_alias = |name: &str| name.ends_with(['.', ' ']) && name != "." && name != "..";
        require(!names.contains([':', '*', '?', '[', '~', '`', ',']) && !names.split('/').any(is_alias))?;
        // PowerShell drops `..` before it follows links.
        let named = self.file(&path)?.named;
        self.file(named.to_str()?).map(drop)
    }

    /// Windows PowerShell passes quotes, empty words and `-a.b` to a program differently than they were written.
    fn native(&mut self, name: &str, words: &[Word], piped: bool) -> Option<()> {
        let is_passed_whole = |it: &Word| {
            let may_split = it.text.starts_with('-') && !it.text.starts_with("--") && it.text.contains(['.', ':']);
            it.value == Value::Known
                && !it.text.is_empty()
                && !it.text.starts_with('~')
                && !it.text.contains(['"', '\\', '*', '?', '['])
                && !may_split
        };
        require(words.iter().all(is_passed_whole) && !piped)?;
        if name == "git" { self.git(words) } else { self.version(name, words) }
    }
}
