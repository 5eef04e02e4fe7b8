//! The files and folders that a message names with `@`.

use harness_protocol::Notice;
use harness_protocol::rpc::GetUnsavedText;
use harness_workspace::text::PageRequest;
use harness_workspace::{ListQuery, WorkspacePath};

use crate::effect::key_of;
use crate::error::Result;
use crate::log::Seen;
use crate::prompt::Prompt;
use crate::runtime::blocking;
use crate::task::Task;
use crate::tools::showing;

const MAX_MENTIONS: usize = 20;

#[derive(Default)]
pub(crate) struct Mentioned {
    pub text: String,
    pub seen: Vec<Seen>,
    pub paths: Vec<WorkspacePath>,
}

/// A word that names no path, such as a handle or a decorator, is only a word.
pub(crate) async fn gather(task: &Task, message: &str) -> Result<Mentioned> {
    let mut mentioned = Mentioned::default();
    let existing =
        |word: &str| task.workspace().resolve(word).ok().filter(|path| !word.is_empty() && path.absolute().exists());
    for path in words(Prompt::own_words(message)).filter_map(|word| {
        existing(word).or_else(|| existing(word.trim_end_matches(['.', ',', ';', ':', '!', '?', ')'])))
    }) {
        if !mentioned.paths.contains(&path) && mentioned.paths.len() < MAX_MENTIONS {
            mentioned.paths.push(path);
        }
    }
    let budget = task.result_budget() * 2 / mentioned.paths.len().max(2);
    for path in &mentioned.paths {
        let content =
            if [path.absolute(), path.requested()].iter().any(|path| task.decider().withholds_from_message(path)) {
                task.notify(Notice::warning(format!(
                    "{path} was not attached: it is secret or denied, so the model has to ask for it."
                )))?;
                "[Not attached: it is secret or denied.]".to_owned()
            } else {
                match read(task, path, budget).await {
                    Ok((content, seen)) => {
                        mentioned.seen.extend(seen);
                        content
                    }
                    Err(error) => format!("[Not attached: {error}]"),
                }
            };
        mentioned.text += &format!("@{path}\n{}\n", content.trim_end());
    }
    Ok(mentioned)
}

fn words(message: &str) -> impl Iterator<Item = &str> {
    let starts = message
        .match_indices('@')
        .filter(|&(at, _)| at == 0 || message[..at].ends_with(|c: char| c.is_whitespace() || c == '('));
    starts.take(50 * MAX_MENTIONS).filter_map(|(at, _)| match message[at + 1..].strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => message[at + 1..].split(char::is_whitespace).next(),
    })
}

async fn read(task: &Task, path: &WorkspacePath, budget_bytes: usize) -> Result<(String, Option<Seen>)> {
    let (workspace, path, cancel) = (task.workspace().clone(), path.clone(), task.cancel.clone());
    let (masker, max_bytes) = (task.masker(), task.settings().max_file_bytes);
    let unsaved = task.front_end().ask_editor(GetUnsavedText { path: key_of(&path) }).await?;
    blocking(move || {
        if path.absolute().is_dir() {
            return Ok((
                workspace
                    .list(&ListQuery { path: Some(path), glob: None, budget_bytes: budget_bytes / 4 }, &cancel)?
                    .to_string(),
                None,
            ));
        }
        let page =
            |text: &str, bytes: &[u8]| showing::page(&path, text, bytes, &masker, PageRequest::default(), budget_bytes);
        if let Some(unsaved) = unsaved {
            let (page, seen) = page(&unsaved.replace("\r\n", "\n"), unsaved.as_bytes())?;
            return Ok((format!("[Unsaved text.]\n{page}"), Some(seen)));
        }
        let file = workspace.read_text(&path, max_bytes)?;
        page(file.text(), file.bytes()).map(|(page, seen)| (page, Some(seen)))
    })
    .await
}
