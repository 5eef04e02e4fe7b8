//! Completes a message of the user's with what the model needs beside it, unless a hook refuses it.

use harness_protocol::{Level, Notice};
use serde_json::json;

use super::context::{self, mentions};
use super::{Task, attaching, commands, hooks, masking};
use crate::config::{HookEvent, skills};
use crate::error::{Error, Result};
use crate::log::Record;

/// For the message that has just been recorded. Only a task's first says what the time and the editor are like.
pub(super) async fn complete(task: &Task, text: &str, is_first: bool) -> Result<()> {
    let from_hooks = match screen(task, text).await {
        Ok(added) => added,
        Err(refusal) => return task.record(Record::Withdrawn).and(Err(refusal)),
    };
    let gather = async {
        // A bare first message quotes no file, and must not wait for a walk.
        if !is_first || text.contains('@') || task.editor.selection.is_some() || !from_hooks.is_empty() {
            masking::look_for_secrets(task, &[]).await;
        }
        let mentioned = mentions::gather(task, text).await?;
        let now = if is_first { context::describe_now(task, &task.editor).await } else { String::new() };
        Ok::<_, Error>((now, attaching::nested_instructions(task, &mentioned.paths)?, mentioned))
    };
    let (now, mut attached, mentioned) = task.cancel.run_until_cancelled(gather).await.transpose()?.unwrap_or_default();
    let command = text.trim_start().strip_prefix('/').and_then(|rest| rest.split_whitespace().next());
    let skill = command.and_then(|name| skills::find(&task.guidance.skills, name).ok()).map(skills::Skill::load);
    attached.extend(skill.filter(|skill| !task.conversation.log().history().attached.contains(&skill.hash)));
    attaching::tell_about_instructions(task, &attached)?;
    task.record(Record::Context {
        text: now + &mentioned.text + &from_hooks,
        attached,
        seen: mentioned.seen,
        images: mentioned.images,
        mode: Some(task.mode()),
    })
}

/// Hands the model what has come up since its last step: news, and the user's queued messages.
pub(super) async fn deliver_waiting(task: &Task) -> Result<()> {
    task.conversation.take_news().into_iter().try_for_each(|text| task.record(Record::Nudge { text }))?;
    commands::tell_of_ended(task).await?;
    while let Some(message) = task.conversation.queue().pop() {
        let text = message.text.clone();
        task.record(Record::Message(message))?;
        if let Err(Error { notice, .. }) = complete(task, &text, false).await {
            task.notify(Notice { level: Level::Warning, ..notice })?;
        }
    }
    Ok(())
}

/// What the user typed on a card, as the model is to get it. `None` if it is blank, or if a hook refuses it.
pub(crate) async fn screen_note(task: &Task, note: Option<String>) -> Option<String> {
    let note = note.filter(|note| !note.trim().is_empty())?;
    match screen(task, &note).await {
        Ok(added) => Some(format!("{note}\n{}", task.masker().mask(&added)).trim_end().to_owned()),
        Err(Error { notice, .. }) => {
            // A failure to save resurfaces with the call's result.
            let _ = task.notify(Notice { level: Level::Warning, ..notice });
            None
        }
    }
}

/// Shows the user's words to the hooks, and returns what those add for the model.
async fn screen(task: &Task, text: &str) -> Result<String> {
    let answer = hooks::fire(task, HookEvent::UserPromptSubmit, None, || json!({ "prompt": text })).await?;
    match answer.objection {
        Some(objection) => Err(Error::new(format!("The message was not sent. {objection}"))),
        None => Ok(answer.output),
    }
}
