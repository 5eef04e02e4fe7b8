//! Splits a PowerShell line into commands. Only literal words, quotes, pipes and separators are understood.

use std::{iter::Peekable, path::PathBuf, str::CharIndices};

use super::{
    danger,
    expand::Word,
    judge::{Folders, Judge, SimpleCommand, union},
    lex::Value,
    options::listed,
};

const ALIASES: &[(&str, &str)] = &[
    ("get-childitem", "ls dir gci"),
    ("get-content", "cat type gc"),
    ("get-item", "gi"),
    ("get-location", "pwd gl"),
    ("get-command", "gcm"),
    ("set-location", "cd chdir sl"),
    ("push-location", "pushd"),
    ("pop-location", "popd"),
    ("select-string", "sls"),
    ("select-object", "select"),
    ("sort-object", "sort"),
    ("measure-object", "measure"),
    ("format-table", "ft"),
    ("format-list", "fl"),
    ("write-output", "echo write"),
    ("remove-item", "rm ri del erase rd rmdir"),
    ("copy-item", "cp copy cpi"),
    ("move-item", "mv move mi"),
    ("rename-item", "ren rni"),
    ("new-item", "ni md mkdir"),
    ("add-content", "ac"),
    ("tee-object", "tee"),
    ("invoke-expression", "iex"),
    ("invoke-webrequest", "iwr"),
    ("invoke-restmethod", "irm"),
];

/// The cmdlet that a name in lower case stands for, or the name itself.
pub fn cmdlet(name: &str) -> &str {
    ALIASES.iter().find(|(_, aliases)| listed(aliases, name)).map_or(name, |(cmdlet, _)| cmdlet)
}

pub fn analyze(judge: &mut Judge, source: &str, cwd: Option<PathBuf>) {
    // PowerShell takes typographic quotes and dashes for the plain ones.
    let is_odd = |it: char| {
        ('\u{2010}'..='\u{201f}').contains(&it) || (it.is_control() || it.is_whitespace()) && !" \t\r\n".contains(it)
    };
    let commands = split(source);
    let obscure = source.contains(is_odd) || commands.iter().any(|command| command.obscure);
    let mut folders: Folders = vec![cwd];
    let first_part = judge.part_count();
    let mut pipeline = first_part;
    for mut command in commands.into_iter().filter(|it| !it.words.is_empty() || !it.targets.is_empty()) {
        command.obscure = obscure;
        command.written = command.words.iter().map(|word| word.text.clone()).collect();
        if let Some(name) = command.written.first_mut() {
            *name = cmdlet(&name.to_ascii_lowercase()).to_owned();
        }
        if !command.piped {
            pipeline = judge.part_count();
        }
        let upstream = pipeline..judge.part_count();
        let after = folders.iter().map(|cwd| judge.command(&command, cwd.as_deref())).collect();
        judge.pipe(upstream, folders[0].clone());
        folders = union(folders, &after);
    }
    if obscure {
        judge.obscure(source);
        // Brackets can carry a download to `iex` in too many ways to follow.
        let parts = first_part..judge.part_count();
        if judge.calls(parts.clone()).any(|call| call.is("invoke-expression [scriptblock]::create")) {
            judge.warn(danger::of_running_output(judge.calls(parts)));
        }
    }
}

type CharStream<'s> = Peekable<CharIndices<'s>>;

fn split(source: &str) -> Vec<SimpleCommand<'_>> {
    let new = |piped| SimpleCommand { is_powershell: true, piped, ..SimpleCommand::default() };
    let (mut commands, mut command, mut start) = (Vec::new(), new(false), 0);
    let mut letters = source.char_indices().peekable();
    let mut redirected = false;
    while let Some(&(at, letter)) = letters.peek() {
        let rest = &source[at..];
        let is_harmless = |it: &&&str| {
            rest.strip_prefix(**it).is_some_and(|after| after.is_empty() || after.starts_with([' ', ';', '|', '\n']))
        };
        if let Some(harmless) = ["2>&1", "2>$null", "2> $null", ">$null", "> $null"].iter().find(is_harmless) {
            letters.nth(harmless.len() - 1);
        } else if ";|&\r\n(){}".contains(letter) {
            let is_chain = rest.starts_with("&&") || rest.starts_with("||");
            letters.nth(usize::from(is_chain));
            command.obscure |= redirected || !is_chain && "&(){}".contains(letter);
            // A pipe goes on over the end of a line.
            let piped = letter == '|' && !is_chain || command.piped && command.words.is_empty();
            command.text = source[start..at].trim();
            commands.push(std::mem::replace(&mut command, new(piped)));
            (start, redirected) = (at + 1 + usize::from(is_chain), false);
        } else if letter.is_whitespace() || letter == '>' {
            redirected |= letter == '>';
            letters.next();
        } else {
            // A quoted string at the start is a value, and no command.
            command.obscure |= command.words.is_empty() && !letter.is_ascii_alphabetic() && letter != '.';
            let word = word(&mut letters, &mut command.obscure);
            if std::mem::take(&mut redirected) { &mut command.targets } else { &mut command.words }.push(word);
        }
    }
    command.text = source[start..].trim();
    command.obscure |= redirected;
    commands.push(command);
    commands
}

fn word(letters: &mut CharStream, obscure: &mut bool) -> Word {
    let mut word = Word::default();
    let (mut quote, mut closed) = (None, false);
    let ends = |letter: char| letter.is_whitespace() || ";|&(){}>".contains(letter);
    while let Some((_, letter)) = letters.next_if(|(_, letter)| quote.is_some() || !ends(*letter)) {
        // Text that touches a quoted string is sometimes a word of its own.
        *obscure |= closed;
        match (quote, letter) {
            (None, '\'' | '"') => quote = Some(letter),
            (Some(open), _) if open == letter => (quote, closed) = (None, true),
            (Some('\''), _) => word.text.push(letter),
            (_, '`') => {
                *obscure = true;
                word.text.extend(letters.next().map(|(_, letter)| letter));
            }
            _ => {
                *obscure |= letter == '$'
                    || quote.is_none() && "#<".contains(letter)
                    || quote.is_none() && letter == '@' && word.text.is_empty();
                if quote.is_none() && letter == ',' {
                    word.value = Value::Public;
                }
                word.text.push(letter);
            }
        }
    }
    // In quotes, a parameter's name is an ordinary argument.
    *obscure |= closed && word.text.starts_with('-') && !word.text.starts_with("--");
    *obscure |= quote.is_some() || word.text == "--%";
    word
}
