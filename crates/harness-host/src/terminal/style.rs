//! Colour, and the look of notices and diffs.

use std::io::{IsTerminal, Write};

use harness_agent::Home;
use harness_protocol::{Diff, FileSummary, Fix, Level, LineKind, Notice, Settings};

pub use super::screen::visible;
use super::screen::{self, COLOUR_MARK};

#[derive(Clone, Copy)]
pub enum Colour {
    Bold = 1,
    Dim = 2,
    Red = 31,
    Green = 32,
    Yellow = 33,
    Cyan = 36,
}

#[derive(Clone, Copy)]
pub struct Style {
    has_colour: bool,
}

impl Style {
    pub fn for_stderr() -> Self {
        Self::of(&std::io::stderr())
    }

    pub fn for_stdout() -> Self {
        Self::of(&std::io::stdout())
    }

    fn of(stream: &impl IsTerminal) -> Self {
        let unwanted = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        // A Windows console prints colour codes as text until it is told otherwise.
        let is_understood = || anstyle_query::windows::enable_ansi_colors() != Some(false);
        Self { has_colour: stream.is_terminal() && !unwanted && is_understood() }
    }

    pub fn paint(self, colour: Colour, text: &str) -> String {
        let text = visible(text);
        let start = &*COLOUR_MARK;
        if self.has_colour { format!("{start}{}m{text}{start}0m", colour as u8) } else { text.into_owned() }
    }

    pub fn notice(self, notice: &Notice) -> String {
        let mut text = match notice.level {
            Level::Info => self.paint(Colour::Dim, &notice.text),
            Level::Warning => format!("{} {}", self.paint(Colour::Yellow, "warning:"), visible(&notice.text)),
            Level::Error => format!("{} {}", self.paint(Colour::Red, "error:"), visible(&notice.text)),
        };
        for hint in notice.fixes.iter().filter_map(hint) {
            text += &format!("\n  {}", self.paint(Colour::Dim, &hint));
        }
        text + "\n"
    }

    pub fn print_notice(self, notice: &Notice) {
        let _ = screen::stderr().write_all(self.notice(notice).as_bytes());
    }

    pub fn counts(self, file: &FileSummary) -> String {
        self.total_counts(std::slice::from_ref(file))
    }

    pub fn total_counts(self, files: &[FileSummary]) -> String {
        let sum = |lines: fn(&FileSummary) -> usize| files.iter().map(lines).sum::<usize>();
        let (added, removed) = (format!("+{}", sum(|file| file.added)), format!("-{}", sum(|file| file.removed)));
        format!("{} {}", self.paint(Colour::Green, &added), self.paint(Colour::Red, &removed))
    }

    pub fn diff(self, diff: &Diff) -> String {
        let mut lines = Vec::new();
        for hunk in &diff.hunks {
            lines.push(self.paint(Colour::Cyan, &hunk.header()));
            lines.extend(hunk.lines.iter().map(|line| match line.kind {
                LineKind::Context => format!(" {}", visible(&line.text)),
                LineKind::Added => self.paint(Colour::Green, &format!("+{}", line.text)),
                LineKind::Removed => self.paint(Colour::Red, &format!("-{}", line.text)),
            }));
        }
        if diff.omitted_lines > 0 {
            lines.push(self.paint(Colour::Yellow, &format!("… and {} more lines, not shown", diff.omitted_lines)));
        }
        lines.extend(diff.note.iter().map(|note| self.paint(Colour::Yellow, note)));
        lines.iter().flat_map(|line| [line, "\n"]).collect()
    }
}

/// The terminal's counterpart of the panel's button.
pub fn hint(fix: &Fix) -> Option<String> {
    Some(match fix {
        Fix::SetApiKey => "Put the key in HARNESS_API_KEY.".to_owned(),
        Fix::ChooseModel => "Name a model with --model.".to_owned(),
        Fix::UseOfflinePlanner => "Try it without a model: --provider mock.".to_owned(),
        Fix::ChooseInstructions => {
            "Choose them with `harness-host context --pin FILE`, or use all with --unpin.".to_owned()
        }
        Fix::ChooseAgent => "Name one with --agent.".to_owned(),
        Fix::ReviewProject => "Review it with `harness-host trust`, or pass --trust for one run.".to_owned(),
        Fix::OpenSetting { key } if key == "baseUrl" => "Name the endpoint with --base-url.".to_owned(),
        Fix::OpenSetting { key } if Settings::KEYS.iter().any(|(known, _)| known == key) => {
            format!("Change it with --set {key}=VALUE, or in {}.", settings_file())
        }
        Fix::OpenSetting { .. } => format!("Correct or remove it in {}.", settings_file()),
        // The revert command is already printed when a task ends.
        Fix::RevertLastTask | Fix::OpenFile { .. } => return None,
    })
}

/// The path of the user's settings file, for messages.
pub fn settings_file() -> String {
    Home::locate().map_or_else(|_| "settings.json".to_owned(), |home| home.settings_file().display().to_string())
}
