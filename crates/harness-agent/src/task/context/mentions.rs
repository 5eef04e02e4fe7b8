//! The files and folders that a message names with `@`.

use harness_protocol::rpc::GetUnsavedText;
use harness_protocol::{MAX_IMAGES, Notice};
use harness_workspace::checkpoint::Hash;
use harness_workspace::text::PageRequest;
use harness_workspace::{ListQuery, WorkspacePath};

use crate::effect::key_of;
use crate::error::Result;
use crate::log::Seen;
use crate::prompt::Prompt;
use crate::runtime::blocking;
use crate::task::Task;
use crate::tools::{Output, Recall, Viewer, showing};

const MAX_MENTIONS: usize = 20;

#[derive(Default)]
pub(crate) struct Mentioned {
    pub text: String,
    pub seen: Vec<Seen>,
    pub images: Vec<Hash>,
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
                    Ok(Output { images, .. }) if mentioned.images.len() + images.len() > MAX_IMAGES => {
                        format!("[Not attached: a message takes at most {MAX_IMAGES} images. Read it yourself.]")
                    }
                    Ok(Output { text, seen, images, .. }) => {
                        mentioned.seen.extend(seen);
                        mentioned.images.extend(images);
                        text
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

async fn read(task: &Task, path: &WorkspacePath, budget: usize) -> Result<Output> {
    let (workspace, path, cancel) = (task.workspace().clone(), path.clone(), task.cancel.clone());
    if path.absolute().is_dir() {
        let query = ListQuery { path: Some(path), glob: None, budget_bytes: budget / 4 };
        return blocking(move || Ok(workspace.list(&query, &cancel)?.to_string().into())).await;
    }
    let (masker, max_bytes, lines) = (task.masker(), task.settings().max_file_bytes, PageRequest::default());
    let unsaved = task.front_end().ask_editor(GetUnsavedText { path: key_of(&path) }).await?;
    let viewer = Viewer { masker: masker.clone(), blobs: task.blobs(), budget, lines, pages: None };
    if unsaved.is_none()
        && let Some(shown) = viewer.file(&workspace, &path, max_bytes).await?
    {
        return Ok(shown);
    }
    blocking(move || {
        let page = |heading: &str, text: &str, bytes: &[u8]| {
            let (page, seen) = showing::page(&path, text, bytes, &masker, lines, budget)?;
            Ok(Output { seen: Some(seen), ..format!("{heading}{page}").into() })
        };
        if let Some(unsaved) = unsaved {
            return page("[Unsaved text.]\n", &unsaved.replace("\r\n", "\n"), unsaved.as_bytes());
        }
        let file = workspace.read_text(&path, max_bytes)?;
        page("", file.text(), file.bytes())
    })
    .await
}
