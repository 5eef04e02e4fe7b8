//! Turns the chunks of a response into server-sent events.

use std::borrow::Cow;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::{Buf, Bytes};
use eventsource_stream::{Event, EventStreamError, Eventsource};
use futures_util::stream::BoxStream;
use futures_util::{Stream, StreamExt, TryStreamExt};

use super::body::{BOM, EVENT_TOO_LARGE};
use super::failure::Failure;

#[derive(Debug)]
pub enum EventFault {
    Network(reqwest::Error),
    TooLarge,
    Garbled,
}

/// Stop reading at the first fault, since the parser does not recover from one.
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
                // The blank line that ends an event is passed with this line, so the parser runs once for both.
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
