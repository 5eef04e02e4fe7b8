//! A model with a hard window, for tests of compaction.

use super::*;

pub const SUMMARY: &str = "SUMMARY: the work so far.";

/// Summaries are the only requests that offer no tools.
pub fn is_summary(request: &Recorded) -> bool {
    request.tool_names().is_empty()
}

/// Refuses what does not fit in `window` tokens as llama.cpp does, and summarises when asked. `work` does the rest.
pub fn small_model(window: usize, work: impl Into<Step>) -> Vec<Step> {
    let work = work.into();
    script![Step::with(move |request| match request.body_bytes / 4 {
        tokens if tokens > window => {
            let message = format!("request ({tokens} tokens) exceeds the available context size ({window} tokens)");
            let error = json!({"message": message, "type": "exceed_context_size_error", "n_prompt_tokens": tokens, "n_ctx": window});
            Response::json(400, &json!({"error": error})).into()
        }
        _ if is_summary(request) => Answer::text(SUMMARY).into(),
        _ => work.clone(),
    })]
}

/// Plays `answer` for the numbers below `count`, and is then done.
pub fn numbered(count: usize, answer: impl Fn(usize) -> Answer + Send + Sync + 'static) -> Step {
    let next = std::sync::atomic::AtomicUsize::new(0);
    Step::with(move |_| match next.fetch_add(1, std::sync::atomic::Ordering::SeqCst) {
        number if number < count => answer(number),
        _ => done(),
    })
}

/// One word of about this many tokens, which is quick to stream.
pub fn filler(tokens: usize) -> String {
    "text".repeat(tokens)
}
