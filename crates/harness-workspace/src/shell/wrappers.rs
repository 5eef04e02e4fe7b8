//! Finds the commands that wrappers such as `sudo` and `env` start. It guesses, and errs towards finding more.

use super::{Dialect, lex::assignment, options::listed};

pub const MAX_CALLS: usize = 32;

const SHELLS: &str = "sh bash zsh dash ksh ash fish csh tcsh";
const INTERPRETERS: &str = "python node nodejs perl ruby php lua pwsh powershell";

/// A wrapper, its options that take a separate value, and the number of operands before the command.
const WRAPPERS: &[(&str, &str, usize)] = &[
    ("sudo doas pkexec", "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --chdir", 0),
    ("env", "-u -C -P --unset --chdir", 0),
    ("command builtin nohup setsid busybox toybox unbuffer caffeinate coproc wsl", "", 0),
    ("exec", "-a", 0),
    ("time", "-f -o", 0),
    ("nice ionice", "-n -c --adjustment", 0),
    ("stdbuf", "-i -o -e", 0),
    ("timeout gtimeout", "-s -k --signal --kill-after", 1),
    ("chroot flock taskset chrt", "-w -E", 1),
    ("xargs parallel", "-a -d -E -I -j -L -n -P -s --max-args --max-procs --delimiter --arg-file", 0),
    ("watch", "-n --interval", 0),
    ("strace ltrace", "-e -o -p -s", 0),
    ("npx bunx pnpx uvx", "-p --package --from --with", 0),
];

/// A program and the subcommand with which it runs the rest of its arguments.
const RUNNERS: &[(&str, &str)] =
    &[("uv poetry pipenv pdm hatch conda pipx", "run"), ("npm pnpm yarn bundle", "exec dlx"), ("python py", "-m")];

/// The options before a subcommand that take a separate value.
const LEADING_VALUES: &str = "-C -c -H -R -n -w --git-dir --work-tree --namespace --prefix --cwd --dir --filter --context --config --repo --profile --workspace";

/// One program being started.
#[derive(Debug, Clone)]
pub struct Invocation {
    /// As [`base_name`] gives it.
    pub program: String,
    pub arguments: Vec<String>,
}

/// A program's name in lower case, without its folder or a Windows extension.
pub fn base_name(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word).to_ascii_lowercase();
    [".exe", ".cmd", ".bat", ".com"].iter().find_map(|it| name.strip_suffix(it)).unwrap_or(&name).to_owned()
}

/// The command in `words`, then those that it wraps. It stops just past [`MAX_CALLS`].
pub fn calls(words: &[String]) -> Vec<Invocation> {
    let mut calls = Vec::new();
    let mut pending = vec![words];
    while let Some(words) = pending.pop().filter(|_| calls.len() <= MAX_CALLS) {
        let start = words.iter().take_while(|word| assignment(word).is_some()).count();
        let [program, arguments @ ..] = &words[start..] else { continue };
        let call = Invocation { program: base_name(program), arguments: arguments.to_vec() };
        if let Some((_, values, operands)) = WRAPPERS.iter().find(|(names, ..)| call.is(names)) {
            if !(call.is("command") && arguments.first().is_some_and(|it| it.eq_ignore_ascii_case("-v"))) {
                pending.extend(after_options(arguments, values).get(*operands..));
            }
        } else if call.is("find fd") {
            let actions = arguments.split(|word| listed("-exec -execdir -ok -okdir -x -X --exec", word)).skip(1);
            pending.extend(actions.filter_map(|action| action.split(|word| word == ";" || word == "+").next()));
        } else if let [verb, rest @ ..] = arguments
            && RUNNERS.iter().any(|(names, verbs)| call.is(names) && listed(verbs, verb))
        {
            pending.push(after_options(rest, "-n -p --with --python"));
        }
        calls.push(call);
    }
    calls
}

fn after_options<'w>(mut words: &'w [String], with_values: &str) -> &'w [String] {
    while let Some(option) = words.first().filter(|word| word.starts_with(['-', '+'])) {
        words = words.get(1 + usize::from(listed(with_values, option))..).unwrap_or_default();
    }
    words
}

impl Invocation {
    /// Whether the program is among `names`, with or without a version, as in `python3.12`.
    pub fn is(&self, names: &str) -> bool {
        listed(names, &self.program)
            || listed(names, self.program.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.'))
    }

    pub fn is_wrapper(&self) -> bool {
        WRAPPERS.iter().any(|(names, ..)| self.is(names))
    }

    pub fn operands(&self) -> impl Iterator<Item = &str> {
        let mut ended = false;
        self.arguments.iter().map(String::as_str).filter(move |word| {
            let is_operand = ended || !word.starts_with('-') || *word == "-";
            ended |= *word == "--";
            is_operand
        })
    }

    /// Whether one of the `short` letters is among its options, or one of the `long` names or an abbreviation of it.
    pub fn has(&self, short: &str, long: &str) -> bool {
        self.arguments.iter().take_while(|word| *word != "--").any(|word| match word.strip_prefix("--") {
            Some(name) => long.split_whitespace().any(|it| it.starts_with(name.split('=').next().unwrap_or(name))),
            None => word.starts_with('-') && word.contains(|letter| short.contains(letter)),
        })
    }

    /// The values of the options in `names`, whether they follow, are joined with `=`, or are attached to a letter.
    pub fn values<'c>(&'c self, names: &'c str) -> impl Iterator<Item = &'c str> {
        self.arguments.iter().enumerate().filter_map(move |(index, word)| {
            names.split_whitespace().find_map(|name| match word.strip_prefix(name)? {
                "" => self.arguments.get(index + 1).map(String::as_str),
                rest => rest.strip_prefix('=').or((name.len() == 2).then_some(rest)),
            })
        })
    }

    /// The subcommand as the program, with what follows it: `push -f` for `git -C x push -f`.
    pub fn subcommand(&self) -> Option<Invocation> {
        let (name, rest) = after_options(&self.arguments, LEADING_VALUES).split_first()?;
        Some(Invocation { program: name.clone(), arguments: rest.to_vec() })
    }

    /// The command line that it is given as text.
    pub fn script(&self) -> Option<(String, Dialect)> {
        let after = |is_flag: &dyn Fn(&str) -> bool| {
            self.arguments
                .iter()
                .position(|word| is_flag(&word.to_ascii_lowercase()))
                .map(|at| &self.arguments[at + 1..])
        };
        if self.is(SHELLS) || self.is("su runuser flock script") {
            let rest =
                after(&|it| it == "--command" || it.starts_with('-') && !it.starts_with("--") && it.contains('c'))?;
            Some((after_options(rest, "-o").first()?.clone(), Dialect::Bash))
        } else if self.is("eval watch trap") {
            Some((after_options(&self.arguments, "-n --interval").join(" "), Dialect::Bash))
        } else if self.is("env") {
            Some((after(&|it| it == "-s" || it == "--split-string")?.join(" "), Dialect::Bash))
        } else if self.is("pwsh powershell cmd") {
            let rest = after(&|it| it == "/c" || it == "/k" || it.len() > 1 && "-command".starts_with(it))?;
            Some((rest.join(" "), Dialect::PowerShell))
        } else {
            self.is("invoke-expression").then(|| (self.arguments.join(" "), Dialect::PowerShell))
        }
    }

    /// Whether it runs its standard input as bash commands.
    pub fn runs_input_as_bash(&self) -> bool {
        self.is(SHELLS) && self.has("s", "") || (self.is(SHELLS) || self.is("source .")) && self.names_no_script()
    }

    /// Whether it runs its standard input, in any language.
    pub fn runs_its_input(&self) -> bool {
        let has_own_code =
            || self.arguments.iter().any(|word| word.len() > 2 && !word.starts_with("--")) && self.has("cem", "");
        self.is("invoke-expression")
            || self.runs_input_as_bash()
            || self.is(INTERPRETERS) && self.names_no_script() && !has_own_code()
    }

    fn names_no_script(&self) -> bool {
        self.operands().next().is_none_or(|it| it == "-" || it == "/dev/stdin")
    }

    /// Whether its program text comes from a substitution, as in `sh -c "$(…)"` and `bash <(…)`.
    pub fn runs_substituted_text(&self, input: Option<&str>) -> bool {
        let is_substituted = |word: &str| word.starts_with("$(") || word.starts_with('`');
        let runs_text = self.is(SHELLS) || self.is(INTERPRETERS) || self.is("eval");
        self.runs_its_input() && input.is_none_or(is_substituted)
            || runs_text && self.operands().next().is_some_and(is_substituted)
    }
}
