//! The editor's diagnostics, as the model may see them.

use std::collections::HashMap;
use std::path::Path;

use harness_protocol::rpc::GetDiagnostics;
use harness_protocol::{Diagnostic, Severity};
use harness_workspace::text::shorten;
use harness_workspace::{PlannedChange, WorkspacePath};

use super::call::key_of;
use crate::error::Result;
use crate::task::Task;

/// Errors and warnings at or under `path`, worst first. A message can quote its file, so withheld files give none.
pub(crate) async fn fetch(task: &Task, path: Option<&WorkspacePath>) -> Result<Vec<Diagnostic>> {
    ask(task, path, path.filter(|path| path.absolute().is_file())).await
}

async fn ask(task: &Task, path: Option<&WorkspacePath>, settle: Option<&WorkspacePath>) -> Result<Vec<Diagnostic>> {
    let file = path.filter(|path| !path.absolute().is_dir());
    let mut found =
        task.front_end().ask_editor(GetDiagnostics { path: file.map(key_of), settle: settle.map(key_of) }).await?;
    let withheld = task.permissions.withheld_through_links(path);
    let scope = path.map_or_else(|| task.workspace.roots().to_vec(), |path| vec![path.absolute().to_owned()]);
    found.retain(|diagnostic| {
        let file = Path::new(&diagnostic.path);
        diagnostic.severity != Severity::Info && scope.iter().any(|folder| file.starts_with(folder)) && !withheld(file)
    });
    found.sort_by(|a, b| (a.severity, &a.path, a.line, a.column).cmp(&(b.severity, &b.path, b.line, b.column)));
    Ok(found)
}

pub(crate) fn describe(task: &Task, diagnostics: &[Diagnostic], budget_bytes: usize) -> String {
    let mut text = String::new();
    for (shown, Diagnostic { path, line, column, severity, message, source }) in diagnostics.iter().enumerate() {
        if text.len() > budget_bytes {
            return format!("{text}[{} more]", diagnostics.len() - shown);
        }
        let path = task.workspace.display(Path::new(path));
        let severity = if *severity == Severity::Error { "error" } else { "warning" };
        let source = source.as_ref().map(|source| format!(" ({source})")).unwrap_or_default();
        text +=
            &format!("{path}:{line}:{column}: {severity}: {}{source}\n", shorten(&task.masker().mask(message), 500));
    }
    text.trim_end().to_owned()
}

/// The errors that the workspace had before an edit.
pub(crate) struct KnownErrors(Option<(WorkspacePath, Vec<Diagnostic>)>);

impl KnownErrors {
    /// Diagnostics are a help. An editor that cannot give them does not hold up the edit.
    pub async fn before_changing(task: &Task, change: &PlannedChange) -> Self {
        if task.front_end().editor.is_none() || !task.settings().context_diagnostics {
            return Self(None);
        }
        let existing = change.before().map(|_| change.path());
        Self(ask(task, None, existing).await.ok().map(|before| (change.path().clone(), before)))
    }

    /// Words for the edit's result, or none. Errors are told apart by their text, since an edit moves their lines.
    pub async fn new_errors(self, task: &Task) -> String {
        let Some((path, before)) = self.0 else { return String::new() };
        let mut old = HashMap::new();
        before.into_iter().for_each(|known| *old.entry((known.path, known.message)).or_insert(0) += 1);
        let mut found = ask(task, None, Some(&path).filter(|path| path.absolute().exists())).await.unwrap_or_default();
        found.retain(|now| {
            let left = old.entry((now.path.clone(), now.message.clone())).or_insert(0);
            *left -= 1;
            *left < 0 && now.severity == Severity::Error
        });
        if found.is_empty() {
            String::new()
        } else {
            format!("\nNew errors:\n{}", describe(task, &found, task.result_budget().min(16_000) / 4))
        }
    }
}
