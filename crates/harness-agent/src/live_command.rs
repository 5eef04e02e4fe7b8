//! A command while it runs, in the foreground or the background: what it prints, and the way to stop it.

use std::borrow::Cow;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::BoxFuture;
use harness_workspace::Masker;
use harness_workspace::process::{Exit, Finished, Process, digest};
use harness_workspace::text::{keep_last_bytes, last_bytes};
use tokio::sync::{oneshot, watch};
use tokio_util::sync::CancellationToken;

use crate::runtime::lock;

const MAX_UNREAD_BYTES: usize = 512 << 10;
/// What follows a cut may be the rest of a secret, which cannot be recognised.
const UNSAFE_AFTER_CUT_BYTES: usize = 8 << 10;

pub(crate) struct LiveCommand {
    pub line: String,
    /// Where the whole of its output can be read and searched.
    pub output_name: String,
    pub stop: CancellationToken,
    state: watch::Sender<LiveState>,
    awaited_texts: Mutex<Vec<(String, oneshot::Sender<()>)>>,
}

#[derive(Default)]
struct LiveState {
    /// The end of what it has printed since the model last looked.
    unread: String,
    is_cut: bool,
    printed_bytes: usize,
    exit: Option<Exit>,
    /// Its end has been recorded.
    is_settled: bool,
}

/// The process runs while `finished` is polled, and is killed when that is dropped.
pub(crate) struct Execution {
    pub live: Arc<LiveCommand>,
    pub finished: BoxFuture<'static, Finished>,
}

impl Execution {
    pub fn start(line: String, output_name: String, process: Process, timeout: Option<Duration>) -> Self {
        let (stop, state, awaited_texts) = Default::default();
        let live = Arc::new(LiveCommand { line, output_name, stop, state, awaited_texts });
        let own = live.clone();
        let finished = Box::pin(async move {
            let finished = process.run(timeout, &own.stop, &mut |text| own.print(text)).await;
            own.state.send_modify(|state| state.exit = Some(finished.exit));
            finished
        });
        Self { live, finished }
    }
}

impl LiveCommand {
    fn print(&self, text: &str) {
        self.state.send_modify(|state| {
            state.unread += text;
            state.printed_bytes += text.len();
            // Looked for here, because in a flood the text is gone before a waiter wakes.
            let has_come = |(awaited, waiter): &mut (String, oneshot::Sender<()>)| {
                waiter.is_closed() || last_bytes(&state.unread, text.len() + awaited.len()).contains(&*awaited)
            };
            lock(&self.awaited_texts).extract_if(.., has_come).for_each(drop);
            if state.unread.len() > MAX_UNREAD_BYTES {
                state.is_cut |= keep_last_bytes(&mut state.unread, MAX_UNREAD_BYTES / 2);
            }
        });
    }

    pub fn exit(&self) -> Option<Exit> {
        self.state.borrow().exit
    }

    pub fn is_settled(&self) -> bool {
        self.state.borrow().is_settled
    }

    pub fn settle(&self) {
        self.state.send_modify(|state| state.is_settled = true);
    }

    pub async fn settled(&self) {
        let _ = self.state.subscribe().wait_for(|state| state.is_settled).await;
    }

    /// Returns once the unread output holds `text`, or anything if that is empty.
    pub async fn printed(&self, text: &str) {
        let (sender, receiver) = oneshot::channel();
        {
            let unread = &self.state.borrow().unread;
            if !unread.is_empty() && unread.contains(text) {
                return;
            }
        }
        lock(&self.awaited_texts).push((text.to_owned(), sender));
        let _ = receiver.await;
    }

    /// At most `max_bytes` of what came after the first `shown` bytes, which it brings up to date.
    pub fn sample_after(&self, shown: &mut usize, max_bytes: usize) -> String {
        let state = self.state.borrow();
        let fresh = state.printed_bytes - std::mem::replace(shown, state.printed_bytes);
        last_bytes(&state.unread, fresh.min(max_bytes)).to_owned()
    }

    /// The unread output for the model. It stays unread.
    pub fn peek(&self, masker: &Masker, budget: usize) -> String {
        let state = self.state.borrow();
        self.for_model(&state.unread, state.is_cut, masker, budget)
    }

    pub fn take_unread(&self, masker: &Masker, budget: usize) -> String {
        let (mut unread, mut is_cut) = (String::new(), false);
        self.state.send_modify(|state| {
            // A secret that is still being printed waits until it is whole.
            let held = if state.exit.is_none() { masker.unfinished(&state.unread) } else { 0 };
            let held = state.unread.split_off(state.unread.len() - held);
            unread = std::mem::replace(&mut state.unread, held);
            is_cut = std::mem::take(&mut state.is_cut);
        });
        self.for_model(&unread, is_cut, masker, budget)
    }

    fn for_model(&self, text: &str, is_cut: bool, masker: &Masker, budget: usize) -> String {
        let start = if is_cut { text.ceil_char_boundary(UNSAFE_AFTER_CUT_BYTES) } else { 0 };
        let masked = masker.mask_part(text, start..text.len());
        match digest(&masked, budget) {
            Cow::Borrowed(whole) if !is_cut => whole.trim_end().to_owned(),
            part => format!("[This is a part. {}]\n{}", self.where_whole_is(), part.trim_end()),
        }
    }

    pub fn where_whole_is(&self) -> String {
        format!("read_file and search_text take the whole output at {}", self.output_name)
    }
}
