//! Turns the chunks of a response into server-sent events.

use std::borrow::Cow;
use std::pin::Pin;
use std::sync::mpsc::{self, Sender};
use std::task::{Context, Poll, ready};

use bytes::{Buf, Bytes};
use eventsource_stream::{Event, EventStreamError, Eventsource};
use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, Stream, StreamExt, TryStreamExt};

use crate::api::stream::{BOM, EVENT_TOO_LARGE, MAX_EVENT_BYTES};
use crate::transport::failure::Failure;

/// `None` is the response's end.
pub(crate) type Chunk = Option<reqwest::Result<Bytes>>;
pub(crate) type Parsed = Result<Event, Failure>;

#[derive(Debug)]
pub enum EventFault {
    Network(reqwest::Error),
    TooLarge,
    Garbled,
}

/// Nothing after a fault can be relied on.
pub fn server_events(
    chunks: BoxStream<'static, reqwest::Result<Bytes>>,
    max_event_bytes: usize,
) -> BoxStream<'static, Result<Event, EventFault>> {
    let events = LineGuard::new(chunks, max_event_bytes).eventsource().map_err(|error| match error {
        EventStreamError::Transport(fault) => fault,
        _ => EventFault::Garbled,
    });
    events.boxed()
}

impl From<EventFault> for Failure {
    fn from(fault: EventFault) -> Self {
        match fault {
            EventFault::Network(error) => error.into(),
            EventFault::TooLarge => EVENT_TOO_LARGE.into(),
            EventFault::Garbled => Self::Broken("the event stream was garbled".to_owned()),
        }
    }
}

/// It is fed by hand and never waits, so any thread can run it.
pub(crate) struct EventParser {
    chunks: Sender<Chunk>,
    events: BoxStream<'static, Result<Event, EventFault>>,
    pub has_ended: bool,
}

impl EventParser {
    pub fn new() -> Self {
        let (chunks, fed) = mpsc::channel();
        let fed = stream::poll_fn(move |_| fed.try_recv().map_or(Poll::Pending, Poll::Ready));
        Self { chunks, events: server_events(fed.boxed(), MAX_EVENT_BYTES), has_ended: false }
    }

    /// The events that these chunks complete. A failure is the last.
    pub fn feed(&mut self, chunks: Vec<Chunk>) -> Vec<Parsed> {
        let mut events = Vec::with_capacity(chunks.len());
        chunks.into_iter().for_each(|chunk| drop(self.chunks.send(chunk)));
        while !self.has_ended
            && let Some(next) = self.events.next().now_or_never()
        {
            self.has_ended = !matches!(next, Some(Ok(_)));
            events.extend(next.map(|event| event.map_err(Failure::from)));
        }
        events
    }
}

/// Hands the event parser one whole, valid line at a time.
///
/// Left to itself, that parser panics at a BOM, stalls on invalid UTF-8, drops a last event that no blank line follows,
/// and takes quadratic time over a long line.
struct LineGuard {
    chunks: BoxStream<'static, reqwest::Result<Bytes>>,
    max_event_bytes: usize,
    unread: Bytes,
    line: Vec<u8>,
    event_bytes: usize,
    after_carriage_return: bool,
    ended: bool,
}

impl LineGuard {
    fn new(chunks: BoxStream<'static, reqwest::Result<Bytes>>, max_event_bytes: usize) -> Self {
        Self {
            chunks,
            max_event_bytes,
            unread: Bytes::new(),
            line: Vec::new(),
            event_bytes: 0,
            after_carriage_return: false,
            ended: false,
        }
    }

    fn take_line(&mut self, ending: &[u8]) -> Vec<u8> {
        let mut line = std::mem::take(&mut self.line);
        if line.starts_with(BOM) {
            line.drain(..BOM.len() * line.chunks(BOM.len()).take_while(|bytes| *bytes == BOM).count());
        }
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

impl Stream for LineGuard {
    type Item = Result<Vec<u8>, EventFault>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let this = &mut *self;
        while !this.ended {
            if this.unread.is_empty() {
                match ready!(this.chunks.poll_next_unpin(context)) {
                    Some(chunk) => this.unread = chunk.map_err(EventFault::Network)?,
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
            if this.event_bytes > this.max_event_bytes {
                return Poll::Ready(Some(Err(EventFault::TooLarge)));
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
