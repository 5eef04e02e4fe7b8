//! Reading a response: server-sent events, or one JSON document, whichever the server chose to send.

use std::time::Duration;

use reqwest::Response;

use crate::ModelError;
use crate::api::surrogates::Surrogates;
use crate::api::{Decoder, Flow};
use crate::draft::Draft;
use crate::transport::events::Events;
use crate::transport::failure::Failure;

pub(crate) const MAX_EVENT_BYTES: usize = 64 << 20;
pub(crate) const EVENT_TOO_LARGE: ModelError = ModelError::TooLarge { limit: "64 MiB in one piece" };
pub(crate) const BOM: &[u8] = "\u{feff}".as_bytes();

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
            let mut events = Events::new(head.into(), response);
            read_events(&mut events, decoder, draft).await?;
            events.finish().await;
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

async fn read_events(events: &mut Events, decoder: &mut dyn Decoder, draft: &mut Draft<'_>) -> Result<(), Failure> {
    let mut surrogates = Surrogates::default();
    while let Some(burst) = events.next().await {
        for event in burst {
            let event = match event {
                // All that can be missing after the finish reason is the token count.
                Err(_) if draft.stop.is_some() => return Ok(()),
                event => event?,
            };
            let data = in_shape(event.data.trim())?;
            let_stop_in(data.len()).await;
            if event.event == "error" {
                return Err(Failure::in_stream(data));
            }
            // Data that is not a JSON object is a keep-alive.
            if data == "[DONE]"
                || data.starts_with('{') && decoder.event(&surrogates.rejoin(data), draft)? == Flow::Done
            {
                return Ok(());
            }
            draft.check_size()?;
            let_stop_in(data.len()).await;
        }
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
