//! Reading a response: server-sent events, or one JSON document, whichever the server chose to send.

use std::time::Duration;

use eventsource_stream::Event;
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use reqwest::Response;
use tokio::time::timeout;

use super::surrogates::Surrogates;
use super::{Decoder, Flow};
use crate::draft::Draft;
use crate::error::ModelError;
use crate::transport::body::{BOM, MAX_EVENT_BYTES, read_whole};
use crate::transport::events::{EventFault, server_events};
use crate::transport::failure::Failure;

type EventStream = BoxStream<'static, Result<Event, EventFault>>;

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
        b'{' => decoder.whole(within_limits(&read_whole(&mut response, head, MAX_EVENT_BYTES).await?)?, draft),
        _ => {
            let chunks = stream::iter([Ok(head.into())]).chain(response.bytes_stream());
            let mut events = server_events(chunks.boxed(), MAX_EVENT_BYTES);
            read_events(&mut events, decoder, draft).await?;
            drain(events).await;
            Ok(())
        }
    }
}

async fn read_events(
    events: &mut EventStream,
    decoder: &mut dyn Decoder,
    draft: &mut Draft<'_>,
) -> Result<(), Failure> {
    let mut surrogates = Surrogates::default();
    while let Some(event) = events.next().await {
        let event = match event {
            // All that can be missing after the finish reason is the token count.
            Err(_) if draft.stop.is_some() => return Ok(()),
            event => event?,
        };
        let data = within_limits(event.data.trim())?;
        yield_if_large(data.len()).await;
        if event.event == "error" {
            return Err(Failure::in_stream(data));
        }
        // Data that is not a JSON object is a keep-alive.
        if data == "[DONE]" || data.starts_with('{') && decoder.event(&surrogates.rejoin(data), draft)? == Flow::Done {
            return Ok(());
        }
        draft.check_size()?;
        yield_if_large(data.len()).await;
    }
    draft.stop.map(drop).ok_or_else(|| Failure::Broken("the stream ended before the reply did".to_owned()))
}

/// Reads the response to its end, so that its connection can be reused. If the end is late, that goes on in the background.
async fn drain(mut events: EventStream) {
    let mut rest = Box::pin(async move { while let Some(Ok(_)) = events.next().await {} });
    if timeout(Duration::from_millis(2), &mut rest).await.is_err() {
        tokio::spawn(timeout(Duration::from_secs(2), rest));
    }
}

/// Refuses JSON that nests so deeply that the log, which wraps it in further levels, could not read it back.
pub(crate) fn within_limits(json: &str) -> Result<&str, ModelError> {
    const MAX_DEPTH: usize = 100;
    let fits = json.len() <= 2 * MAX_DEPTH || harness_protocol::check_json_shape(json.as_bytes(), MAX_DEPTH).is_ok();
    fits.then_some(json).ok_or(ModelError::TooLarge { limit: "100 levels or 1,000,000 values in one piece" })
}

/// Lets Stop and other conversations run between the passes over a very large event.
async fn yield_if_large(event_bytes: usize) {
    if event_bytes > 1 << 20 {
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
}
