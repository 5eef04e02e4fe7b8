//! Reading a response: server-sent events, or one JSON document, whichever the server chose to send.

use std::borrow::Cow;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::{Buf, Bytes};
use eventsource_stream::{EventStreamError, Eventsource};
use futures_util::{Stream, StreamExt};
use reqwest::Response;

use crate::ModelError;
use crate::api::{Decoder, Flow};
use crate::chunks::Chunks;
use crate::draft::Draft;
use crate::failure::Failure;
use crate::surrogates::Surrogates;

pub(crate) const MAX_EVENT_BYTES: usize = 64 << 20;
const EVENT_TOO_LARGE: ModelError = ModelError::TooLarge { limit: "64 MiB in one piece" };
const BOM: &[u8] = "\u{feff}".as_bytes();

pub(crate) async fn read_reply(
    mut response: Response,
    decoder: &mut dyn Decoder,
    draft: &mut Draft<'_>,
) -> Result<(), Failure> {
    // Gateways mislabel their answers and ignore `stream`, so the first byte decides.
    let mut head = Vec::new();
    let first = loop {
        let Some(chunk) = response.chunk().await? else {
            return Err(Failure::Broken("the reply was empty".to_owned()));
        };
        head.extend_from_slice(&chunk);
        let is_padding = |byte: &u8| byte.is_ascii_whitespace() || BOM.contains(byte);
        head.drain(..head.iter().take_while(|byte| is_padding(byte)).count());
        if let Some(&first) = head.first() {
            break first;
        }
    };
    match first {
        b'<' => Err(Failure::NotAnApi("it sent a web page".to_owned())),
        b'{' => decoder.whole(in_shape(&read_whole(&mut response, head, MAX_EVENT_BYTES).await?)?, draft),
        _ => {
            let mut chunks = Chunks::new(response);
            read_events(LineGuard::new(head.into(), pin!(chunks.stream())), decoder, draft).await?;
            chunks.finish().await;
            Ok(())
        }
    }
}

pub(crate) async fn read_whole(response: &mut Response, mut body: Vec<u8>, limit: usize) -> Result<String, Failure> {
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > limit {
            return Err(EVENT_TOO_LARGE.into());
        }
    }
    Ok(String::from_utf8_lossy(body.strip_prefix(BOM).unwrap_or(&body)).into_owned())
}

async fn read_events(
    lines: impl Stream<Item = Result<Vec<u8>, Failure>>,
    decoder: &mut dyn Decoder,
    draft: &mut Draft<'_>,
) -> Result<(), Failure> {
    let mut events = pin!(lines.eventsource());
    let mut surrogates = Surrogates::default();
    while let Some(event) = events.next().await {
        let event = match event {
            Ok(event) => event,
            // All that can be missing after the finish reason is the token count.
            Err(_) if draft.stop.is_some() => break,
            Err(EventStreamError::Transport(failure)) => return Err(failure),
            Err(_) => return Err(Failure::Broken("the event stream was garbled".to_owned())),
        };
        let data = in_shape(event.data.trim())?;
        let_stop_in(data.len()).await;
        if event.event == "error" {
            return Err(Failure::in_stream(data));
        }
        // Data that is not a JSON object is a keep-alive.
        if data == "[DONE]" || data.starts_with('{') && decoder.event(&surrogates.rejoin(data), draft)? == Flow::Done {
            return Ok(());
        }
        draft.check_size()?;
        let_stop_in(data.len()).await;
    }
    draft.stop.map(drop).ok_or_else(|| Failure::Broken("the stream ended before the reply did".to_owned()))
}

/// The log wraps parts of a reply in further levels, and must still be able to read them back.
pub(crate) fn in_shape(json: &str) -> Result<&str, ModelError> {
    const MAX_DEPTH: usize = 100;
    let fits = json.len() <= 2 * MAX_DEPTH || harness_protocol::check_json_shape(json.as_bytes(), MAX_DEPTH).is_ok();
    fits.then_some(json).ok_or(ModelError::TooLarge { limit: "100 levels or 1,000,000 values in one piece" })
}

/// Each pass over a very large event takes long enough to hold up the event loop.
async fn let_stop_in(event_bytes: usize) {
    if event_bytes > 1 << 20 {
        tokio::time::sleep(Duration::from_millis(1)).await;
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
    fn new(unread: Bytes, chunks: S) -> Self {
        Self { chunks, unread, line: Vec::new(), event_bytes: 0, after_carriage_return: false, ended: false }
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
