//! The editor's diagnostics, as the model may see them.

use std::path::Path;

use harness_protocol::rpc::GetDiagnostics;
use harness_protocol::{Diagnostic, Severity};
use harness_workspace::WorkspacePath;

use crate::error::Result;
use crate::task::Task;
use crate::tools::{key_of, shorten};

/// Errors and warnings at or under `path`, worst first. A message can quote its file, so withheld files give none.
pub(crate) async fn fetch(task: &Task, path: Option<&WorkspacePath>) -> Result<Vec<Diagnostic>> {
    let file = path.filter(|path| !path.absolute().is_dir());
    let mut found = task.front_end().ask_editor(GetDiagnostics { path: file.map(key_of) }).await?;
    let withheld = task.permissions.withheld_except(path);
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
        text += &format!("{path}:{line}:{column}: {severity}: {}{source}\n", shorten(message, 500));
    }
    text.trim_end().to_owned()
}
