//! Turns the chunks of a response into server-sent events. It never waits, so any thread can run it.

use std::borrow::Cow;
use std::pin::Pin;
use std::sync::mpsc::{self, Sender};
use std::task::{Context, Poll, ready};

use bytes::{Buf, Bytes};
use eventsource_stream::{Event, EventStreamError, Eventsource};
use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, Stream, StreamExt};

use crate::failure::Failure;
use crate::stream::{EVENT_TOO_LARGE, MAX_EVENT_BYTES};

/// `None` is the response's end.
pub(crate) type Chunk = Option<reqwest::Result<Bytes>>;
pub(crate) type Parsed = Result<Event, Failure>;

pub(crate) struct EventParser {
    chunks: Sender<Chunk>,
    events: BoxStream<'static, Result<Event, EventStreamError<Failure>>>,
    pub has_ended: bool,
}

impl EventParser {
    pub fn new() -> Self {
        let (chunks, fed) = mpsc::channel();
        let fed = stream::poll_fn(move |_| fed.try_recv().map_or(Poll::Pending, Poll::Ready));
        Self { chunks, events: LineGuard::new(fed).eventsource().boxed(), has_ended: false }
    }

    /// The events that these chunks complete. A failure is the last.
    pub fn feed(&mut self, chunks: Vec<Chunk>) -> Vec<Parsed> {
        let mut events = Vec::with_capacity(chunks.len());
        chunks.into_iter().for_each(|chunk| drop(self.chunks.send(chunk)));
        while !self.has_ended
            && let Some(next) = self.events.next().now_or_never()
        {
            self.has_ended = !matches!(next, Some(Ok(_)));
            events.extend(next.map(|event| {
                event.map_err(|error| match error {
                    EventStreamError::Transport(failure) => failure,
                    _ => Failure::Broken("the event stream was garbled".to_owned()),
                })
            }));
        }
        events
    }
}

/// Hands the event parser one whole, valid line at a time.
///
/// Left to itself, that parser stalls on invalid UTF-8, drops a last event that no blank line follows, and takes
/// quadratic time over a long line.
struct LineGuard<S> {
    chunks: S,
    unread: Bytes,
    line: Vec<u8>,
    event_bytes: usize,
    after_carriage_return: bool,
    ended: bool,
}

impl<S> LineGuard<S> {
    fn new(chunks: S) -> Self {
        Self {
            chunks,
            unread: Bytes::new(),
            line: Vec::new(),
            event_bytes: 0,
            after_carriage_return: false,
            ended: false,
        }
    }

    fn take_line(&mut self, ending: &[u8]) -> Vec<u8> {
        let mut line = std::mem::take(&mut self.line);
        if line.is_empty() {
            self.event_bytes = 0;
        }
        line.extend_from_slice(ending);
        if std::str::from_utf8(&line).is_err()
            && let Cow::Owned(repaired) = String::from_utf8_lossy(&line)
        {
            return repaired.into_bytes();
        }
        line
    }
}

impl<S: Stream<Item = reqwest::Result<Bytes>> + Unpin> Stream for LineGuard<S> {
    type Item = Result<Vec<u8>, Failure>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let this = &mut *self;
        while !this.ended {
            if this.unread.is_empty() {
                match ready!(this.chunks.poll_next_unpin(context)) {
                    Some(chunk) => this.unread = chunk?,
                    None => {
                        this.ended = true;
                        return Poll::Ready(Some(Ok(this.take_line(b"\n\n"))));
                    }
                }
                continue;
            }
            if std::mem::take(&mut this.after_carriage_return) && this.unread[0] == b'\n' {
                this.unread.advance(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', &this.unread);
            let length = end.unwrap_or(this.unread.len());
            this.event_bytes += length;
            if this.event_bytes > MAX_EVENT_BYTES {
                return Poll::Ready(Some(Err(EVENT_TOO_LARGE.into())));
            }
            this.line.reserve(length + 2);
            this.line.extend_from_slice(&this.unread[..length]);
            this.unread.advance(length);
            if end.is_some() {
                this.after_carriage_return = this.unread.get_u8() == b'\r';
                // The blank line that ends an event goes along, which halves the parser's rounds.
                if !this.after_carriage_return && this.unread.first() == Some(&b'\n') {
                    this.unread.advance(1);
                    this.event_bytes = 0;
                    return Poll::Ready(Some(Ok(this.take_line(b"\n\n"))));
                }
                return Poll::Ready(Some(Ok(this.take_line(b"\n"))));
            }
        }
        Poll::Ready(None)
    }
}
