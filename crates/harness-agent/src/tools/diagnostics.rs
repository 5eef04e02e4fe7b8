//! The editor's diagnostics, as the model may see them.

use std::collections::HashMap;
use std::path::Path;

use harness_protocol::rpc::GetDiagnostics;
use harness_protocol::{Diagnostic, Severity};
use harness_workspace::text::shorten;
use harness_workspace::{PlannedChange, WorkspacePath};

use super::context::ToolContext;
use crate::effect::key_of;
use crate::error::Result;

/// Errors and warnings at or under `path`, worst first. A message can quote its file, so withheld files give none.
pub(crate) async fn fetch(context: ToolContext<'_>, path: Option<&WorkspacePath>) -> Result<Vec<Diagnostic>> {
    ask(context, path, path.filter(|path| path.absolute().is_file())).await
}

async fn ask(
    context: ToolContext<'_>,
    path: Option<&WorkspacePath>,
    settle: Option<&WorkspacePath>,
) -> Result<Vec<Diagnostic>> {
    let file = path.filter(|path| !path.absolute().is_dir());
    let mut found =
        context.front_end.ask_editor(GetDiagnostics { path: file.map(key_of), settle: settle.map(key_of) }).await?;
    let withheld = context.screen.decider().withheld_through_links(path);
    let scope = path.map_or_else(|| context.workspace.roots().to_vec(), |path| vec![path.absolute().to_owned()]);
    found.retain(|diagnostic| {
        let file = Path::new(&diagnostic.path);
        diagnostic.severity != Severity::Info && scope.iter().any(|folder| file.starts_with(folder)) && !withheld(file)
    });
    found.sort_by(|a, b| (a.severity, &a.path, a.line, a.column).cmp(&(b.severity, &b.path, b.line, b.column)));
    Ok(found)
}

pub(crate) fn describe(context: ToolContext<'_>, diagnostics: &[Diagnostic], budget_bytes: usize) -> String {
    let mut text = String::new();
    for (shown, Diagnostic { path, line, column, severity, message, source }) in diagnostics.iter().enumerate() {
        if text.len() > budget_bytes {
            return format!("{text}[{} more]", diagnostics.len() - shown);
        }
        let path = context.workspace.display(Path::new(path));
        let severity = if *severity == Severity::Error { "error" } else { "warning" };
        let source = source.as_ref().map(|source| format!(" ({source})")).unwrap_or_default();
        text += &format!(
            "{path}:{line}:{column}: {severity}: {}{source}\n",
            shorten(&context.screen.masker().mask(message), 500)
        );
    }
    text.trim_end().to_owned()
}

/// The errors that the workspace had before an edit.
pub(crate) struct KnownErrors(Option<(WorkspacePath, Vec<Diagnostic>)>);

impl KnownErrors {
    /// Diagnostics are a help. An editor that cannot give them does not hold up the edit.
    pub async fn before_changing(context: ToolContext<'_>, changes: &[PlannedChange]) -> Self {
        // Waiting for one file gives the language server its time for the others too.
        let Some(change) = changes.last() else { return Self(None) };
        if context.front_end.editor.is_none() || !context.settings.context_diagnostics {
            return Self(None);
        }
        let existing = change.before().map(|_| change.path());
        Self(ask(context, None, existing).await.ok().map(|before| (change.path().clone(), before)))
    }

    /// Words for the edit's result, or none. Errors are told apart by their text, since an edit moves their lines.
    pub async fn new_errors(self, context: ToolContext<'_>) -> String {
        let Some((path, before)) = self.0 else { return String::new() };
        let mut old = HashMap::new();
        before.into_iter().for_each(|known| *old.entry((known.path, known.message)).or_insert(0) += 1);
        let mut found =
            ask(context, None, Some(&path).filter(|path| path.absolute().exists())).await.unwrap_or_default();
        found.retain(|now| {
            let left = old.entry((now.path.clone(), now.message.clone())).or_insert(0);
            *left -= 1;
            *left < 0 && now.severity == Severity::Error
        });
        if found.is_empty() {
            String::new()
        } else {
            format!("\nNew errors:\n{}", describe(context, &found, context.screen.result_budget().min(16_000) / 4))
        }
    }
}
