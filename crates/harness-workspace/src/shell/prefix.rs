//! Matches parts against the prefixes in rules, and proposes new ones.

use super::{
    Part,
    options::listed,
    wrappers::{Invocation, base_name},
};

/// Programs whose first argument picks what they do.
const WITH_SUBCOMMANDS: &str = "git cargo npm pnpm yarn bun deno go dotnet docker podman kubectl helm gh pip uv poetry pdm \
    bundle gem composer mvn mvnw gradle gradlew make just task rake swift mix flutter dart terraform rustup brew zig ruff biome";
/// Subcommands that need one more word to say what they do.
const GROUPS: &str = "npm:run npm:run-script pnpm:run yarn:run bun:run deno:task composer:run docker:compose podman:compose \
    uv:pip go:mod git:stash git:remote git:worktree gh:pr gh:issue gh:run gh:repo gh:release gh:workflow";
/// Subcommands that run their arguments, or set up what others will run.
const OPEN_ENDED: &str = "exec x dlx eval run shell sh tool config alias api submodule bisect rebase filter-branch difftool \
    mergetool grep clone create init explore node watch container workspace workspaces foreach repl";
/// Programs that do one job, and run no program that an argument names.
const SINGLE_PURPOSE: &str = "pytest jest vitest mocha tsc eslint prettier mypy pyright black isort flake8 pylint rustfmt \
    gofmt rspec rubocop phpunit ctest shellcheck mkdir touch ls cat head tail wc stat du df ps sleep diff get-childitem get-content";

impl Part {
    /// For allow rules: it starts with exactly these words, assigns no variable and redirects into no file.
    pub fn has_prefix(&self, prefix: &[String]) -> bool {
        !prefix.is_empty() && self.leading.starts_with(prefix)
    }

    /// For deny and ask rules: it, or a command that it starts, has this program and then these words in this order.
    pub fn may_run(&self, prefix: &[String]) -> bool {
        let Some((program, wanted)) = prefix.split_first() else { return true };
        let program = base_name(program);
        let is_named =
            |call: &&Invocation| call.program == program || call.program == super::powershell::cmdlet(&program);
        self.calls.iter().filter(is_named).any(|call| may_start_with(call, wanted))
    }

    /// The prefix that "Always allow" may offer.
    pub fn suggested_prefix(&self) -> Option<Vec<String>> {
        let word = |index: usize| {
            self.leading.get(index).filter(|it| it.starts_with(char::is_alphabetic) && !it.contains([' ', '=']))
        };
        let program = Invocation { program: base_name(self.leading.first()?), arguments: Vec::new() };
        let length = if program.is(SINGLE_PURPOSE) {
            1
        } else if program.is(WITH_SUBCOMMANDS) && self.calls.len() == 1 {
            let subcommand = word(1)?;
            if listed(GROUPS, &format!("{}:{subcommand}", program.program)) {
                word(2).filter(|it| !listed(OPEN_ENDED, it)).map(|_| 3)?
            } else {
                (!listed(OPEN_ENDED, subcommand) || program.is("cargo") && subcommand == "run").then_some(2)?
            }
        } else if program.is("npx bunx uv poetry pnpm yarn bundle python py") {
            // A runner is offered only with the tool that it runs, as in `python -m pytest`.
            let tool = self.calls.get(1)?;
            let at = if program.is_wrapper() { 1 } else { 2 };
            (tool.is(SINGLE_PURPOSE) && *word(at)? == tool.program).then_some(at + 1)?
        } else {
            return None;
        };
        Some(self.leading[..length].to_vec())
    }
}

/// Options may come anywhere, and any of them may have taken the word after it as its value.
fn may_start_with(call: &Invocation, wanted: &[String]) -> bool {
    let (options, operands): (Vec<_>, Vec<_>) = wanted.iter().partition(|word| word.starts_with('-'));
    let has_option = |option: &&String| {
        let is_letters = !option.starts_with("--") && option.len() > 1;
        call.arguments.iter().any(|word| word.eq_ignore_ascii_case(option) || word.split('=').next() == Some(option))
            || is_letters && option.chars().skip(1).all(|letter| call.has(letter.encode_utf8(&mut [0; 4]), ""))
    };
    let mut operands = operands.into_iter().peekable();
    let mut may_be_value = false;
    for word in &call.arguments {
        let is_option = word.starts_with(['-', '+']);
        // A variable could hold anything.
        if operands.next_if(|it| *it == word || word.starts_with(['$', '`'])).is_none() && !is_option && !may_be_value {
            break;
        }
        may_be_value = is_option && !word.contains('=');
    }
    operands.peek().is_none() && options.iter().all(has_option)
}
