//! A response's events, a burst at a time.
//!
//! The HTTP client hands over one chunk at a time, and each wakes whoever waits for it. A small task of its own takes
//! them, since waking the agent's costs far more. A large burst is parsed on another thread while the one before it
//! is being decoded.

use std::time::Duration;

use bytes::Bytes;
use reqwest::Response;
use tokio::sync::mpsc::{self, Receiver};
use tokio::task::{JoinHandle, spawn_blocking, yield_now};
use tokio::time::timeout;

use crate::transport::event_parser::{Chunk, EventParser, Parsed};

const MAX_WAITING_CHUNKS: usize = 64;
/// A burst ends at this size. A smaller one is parsed in less time than handing it to a thread would save.
const LARGE_BURST_BYTES: usize = 256 << 10;

pub(crate) struct Events {
    chunks: Receiver<Chunk>,
    reader: JoinHandle<()>,
    /// `None` after the last event.
    parser: Option<Parser>,
}

enum Parser {
    Idle(EventParser),
    Busy(JoinHandle<(EventParser, Vec<Parsed>)>),
}

impl Events {
    /// `head` is what has already been read of the response.
    pub fn new(head: Bytes, mut response: Response) -> Self {
        let (sender, chunks) = mpsc::channel(MAX_WAITING_CHUNKS);
        let reader = tokio::spawn(async move {
            let mut chunk = Some(Ok(head));
            loop {
                let is_last = !matches!(chunk, Some(Ok(_)));
                if sender.send(chunk).await.is_err() || is_last {
                    break;
                }
                chunk = response.chunk().await.transpose();
            }
        });
        Self { chunks, reader, parser: Some(Parser::Idle(EventParser::new())) }
    }

    /// The list may be empty.
    pub async fn next(&mut self) -> Option<Vec<Parsed>> {
        let (mut parser, mut events) = match self.parser.take()? {
            Parser::Idle(parser) => (parser, Vec::new()),
            Parser::Busy(job) => job.await.ok()?,
        };
        let (burst, is_large) = self.burst(events.is_empty()).await;
        if is_large {
            self.parser = Some(Parser::Busy(spawn_blocking(move || {
                let events = parser.feed(burst);
                (parser, events)
            })));
        } else {
            events.append(&mut parser.feed(burst));
            self.parser = (!parser.has_ended).then_some(Parser::Idle(parser));
        }
        Some(events)
    }

    /// Takes chunks for as long as they come without a wait, and says whether that made a large burst.
    async fn burst(&mut self, waits_for_first: bool) -> (Vec<Chunk>, bool) {
        let (mut burst, mut bytes) = (Vec::new(), 0);
        while bytes < LARGE_BURST_BYTES && !matches!(burst.last(), Some(None)) {
            let earlier = burst.len();
            if earlier > 0 || !waits_for_first {
                yield_now().await;
                if self.chunks.is_empty() {
                    break;
                }
            }
            if self.chunks.recv_many(&mut burst, MAX_WAITING_CHUNKS).await == 0 {
                burst.push(None);
            }
            bytes += burst[earlier..].iter().flatten().flatten().map(Bytes::len).sum::<usize>();
        }
        (burst, bytes >= LARGE_BURST_BYTES)
    }

    /// A connection is reused only once its response has been read to the end, which is normally here already.
    pub async fn finish(mut self) {
        let mut drain = Box::pin(async move {
            while self.chunks.recv().await.is_some() {}
            drop(self);
        });
        if timeout(Duration::from_millis(2), &mut drain).await.is_err() {
            tokio::spawn(timeout(Duration::from_secs(2), drain));
        }
    }
}

impl Drop for Events {
    /// This closes the connection, which tells the server to stop generating.
    fn drop(&mut self) {
        self.reader.abort();
    }
}
