//! Splits one simple bash command into words and redirections.
//!
//! The parser's own `word` nodes hide escapes, globs and braces, so it is trusted only for where commands and
//! substitutions lie. Anything here that contradicts it makes the command obscure.

use std::ops::Range;

/// Variables whose values are no secret.
const PUBLIC_VARIABLES: &[&str] = &["?", "PATH", "SHELL", "USER", "LANG", "TERM", "OSTYPE", "TMPDIR", "VIRTUAL_ENV"];

/// How much is known of a word's value, from most to least.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    #[default]
    Known,
    /// Not known, but safe to print.
    Public,
    Unknown,
}

/// A word without its quotes, before braces, `~` and globs are expanded.
#[derive(Debug, Clone, Default)]
pub struct Token {
    /// Each character, and whether it was quoted.
    pub letters: Vec<(char, bool)>,
    pub value: Value,
}

impl Token {
    pub fn text(&self) -> String {
        self.letters.iter().map(|(letter, _)| letter).collect()
    }

    fn push_quoted(&mut self, text: &str) {
        self.letters.extend(text.chars().map(|letter| (letter, true)));
    }

    fn push_vague(&mut self, text: &str, value: Value) {
        self.push_quoted(text);
        self.value = self.value.max(value);
    }
}

#[derive(Debug, Default)]
pub struct Lexed {
    pub words: Vec<Token>,
    pub redirections: Vec<(&'static str, Token)>,
    /// It holds syntax that could do anything.
    pub obscure: bool,
}

pub struct Lexer<'a> {
    pub source: &'a str,
    /// What is left to read.
    pub span: Range<usize>,
    pub substitutions: &'a [Range<usize>],
    pub variable: &'a dyn Fn(&str) -> Option<String>,
    pub lexed: Lexed,
}

impl<'a> Lexer<'a> {
    pub fn run(mut self) -> Lexed {
        const OPERATORS: &[&str] = &["&>>", "&>", "<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">"];
        let mut in_the_background_for_sh = false;
        while self.skip_blanks() {
            let after_descriptor = self.rest().trim_start_matches(|letter: char| letter.is_ascii_digit());
            let digits = self.rest().len() - after_descriptor.len();
            let operator = OPERATORS.iter().find(|it| after_descriptor.starts_with(**it));
            match operator.filter(|it| !after_descriptor[1..].starts_with('(') && (digits == 0 || !it.starts_with('&')))
            {
                Some(operator) => {
                    // A file that is opened for reading as descriptor 1 could be written through /dev/stdout.
                    self.lexed.obscure |= digits > 1 || digits == 1 && operator.starts_with('<');
                    in_the_background_for_sh |= operator.starts_with('&');
                    self.span.start += digits + operator.len();
                    self.lexed.obscure |= !self.skip_blanks();
                    let target = self.word();
                    self.lexed.redirections.push((operator, target));
                }
                None => {
                    let word = self.word();
                    // `{name}>file` assigns a variable.
                    let names_descriptor = self.rest().starts_with(['<', '>']) && word.text().ends_with('}');
                    self.lexed.obscure |= in_the_background_for_sh || names_descriptor;
                    self.lexed.words.push(word);
                }
            }
        }
        self.lexed
    }

    fn rest(&self) -> &'a str {
        self.source.get(self.span.clone()).unwrap_or_default()
    }

    fn next(&mut self) -> Option<char> {
        let letter = self.rest().chars().next()?;
        self.span.start += letter.len_utf8();
        Some(letter)
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        self.span.start += if found { text.len() } else { 0 };
        found
    }

    /// Whether anything is left.
    fn skip_blanks(&mut self) -> bool {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        !self.rest().is_empty()
    }

    fn word(&mut self) -> Token {
        let mut token = Token::default();
        let start = self.span.start;
        let mut quoted = false;
        while let Some(letter) = self.next() {
            let at = self.span.start - letter.len_utf8();
            match letter {
                '"' => quoted = !quoted,
                '\\' => match self.next() {
                    Some('\n') => {}
                    Some(next) if quoted && !"$`\"\\".contains(next) => {
                        token.letters.extend([('\\', true), (next, true)])
                    }
                    Some(next) => token.letters.push((next, true)),
                    None => self.lexed.obscure = true,
                },
                '$' => self.dollar(at, quoted, &mut token),
                '`' => {
                    // Backquotes have escape rules of their own, which the parser does not follow.
                    self.lexed.obscure = true;
                    token.push_vague(self.substitution(at), Value::Unknown);
                }
                _ if quoted => token.letters.push((letter, true)),
                '\'' => token.push_quoted(self.until('\'')),
                '<' | '>' if self.rest().starts_with('(') => {
                    self.substitution(at);
                    // The command sees a pipe, and the other end is a part of its own.
                    token.push_vague("/dev/stdin", if letter == '<' { Value::Known } else { Value::Unknown });
                }
                ' ' | '\t' | '<' | '>' | '&' | '\n' | ';' | '|' | '(' | ')' => {
                    if at == start {
                        self.lexed.obscure = true;
                    } else {
                        self.span.start = at;
                    }
                    break;
                }
                _ => {
                    self.lexed.obscure |= letter == '#' && at == start;
                    token.letters.push((letter, false));
                }
            }
        }
        self.lexed.obscure |= quoted;
        token
    }

    fn until(&mut self, end: char) -> &'a str {
        let text = self.rest().split(end).next().unwrap_or_default();
        self.span.start += text.len();
        self.lexed.obscure |= self.next().is_none();
        text
    }

    fn substitution(&mut self, at: usize) -> &'a str {
        let Ok(index) = self.substitutions.binary_search_by_key(&at, |range| range.start) else {
            self.lexed.obscure = true;
            return "";
        };
        self.span.start = self.span.start.max(self.substitutions[index].end);
        self.source.get(at..self.span.start).unwrap_or_default()
    }

    fn dollar(&mut self, at: usize, quoted: bool, token: &mut Token) {
        let rest = self.rest();
        let name = match rest.chars().next() {
            Some('(') => match self.substitution(at) {
                "$(pwd)" => "PWD",
                // Outside quotes, the output would be expanded as a glob.
                text => return token.push_vague(text, if quoted { Value::Public } else { Value::Unknown }),
            },
            Some('{') => {
                self.next();
                let inside = self.until('}');
                // Subscripts, offsets, `!`, `@` and `=` evaluate or assign.
                let (name, modifier) = inside.split_at(name_length(inside));
                let is_plain = |it: char| it.is_ascii_alphanumeric() || "_-./*:%#?+ ".contains(it);
                let only_reads = [":-", ":?", ":+", "-", "%", "#", "/"].iter().any(|it| modifier.starts_with(it));
                self.lexed.obscure |= !(modifier.is_empty() || only_reads && modifier.chars().all(is_plain));
                if modifier.starts_with(":?") { name } else { inside }
            }
            Some('\'') if !quoted => {
                self.next();
                let text = self.until('\'');
                self.lexed.obscure |= text.ends_with('\\');
                return token.push_vague(text, Value::Unknown);
            }
            Some('"') if !quoted => return token.push_vague("", Value::Unknown),
            Some('[' | '\\') if !rest.starts_with("\\|") => return self.lexed.obscure = true,
            Some(special) if special.is_ascii_digit() || "?$!#*@-".contains(special) => {
                self.next();
                &rest[..1]
            }
            _ if name_length(rest) == 0 => return token.push_quoted("$"),
            _ => {
                self.span.start += name_length(rest);
                self.lexed.obscure |= self.rest().starts_with("\\\n");
                &rest[..name_length(rest)]
            }
        };
        match (self.variable)(name) {
            Some(value) if quoted || !(value.is_empty() || value.contains([' ', '\t', '\n', '*', '?', '['])) => {
                token.push_quoted(&value);
            }
            Some(value) => token.push_vague(&value, Value::Unknown),
            None if PUBLIC_VARIABLES.contains(&name) => token.push_vague(&format!("${name}"), Value::Public),
            None => token.push_vague(&format!("${name}"), Value::Unknown),
        }
    }
}

fn name_length(text: &str) -> usize {
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
}

/// The name and the value in `NAME=value`.
pub fn assignment(word: &str) -> Option<(&str, &str)> {
    let (name, rest) = word.split_at(name_length(word));
    Some((name, rest.strip_prefix('=').or(rest.strip_prefix("+="))?)).filter(|_| !name.is_empty())
}
