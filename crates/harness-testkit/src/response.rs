//! An HTTP response, down to where its chunks end and whether it ends at all.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use crate::server::wait_until;

#[derive(Debug, Clone)]
pub struct Response {
    status: Option<u16>,
    headers: Vec<(String, String)>,
    chunks: Vec<Vec<u8>>,
    /// The gate that holds back the chunks from this index on.
    hold: Option<(usize, Gate)>,
    drops: bool,
}

/// Holds a response open until the test opens the gate or the client hangs up.
#[derive(Debug, Clone, Default)]
pub struct Gate(Arc<GateState>);

#[derive(Debug, Default)]
struct GateState {
    reached: AtomicBool,
    open: AtomicBool,
    abandoned: AtomicBool,
}

impl Gate {
    pub fn open(&self) {
        self.0.open.store(true, Ordering::SeqCst);
    }

    /// Blocks until everything ahead of the gate has been sent.
    pub fn wait_until_reached(&self) {
        wait_until("a response to reach its gate", || self.0.reached.load(Ordering::SeqCst));
    }

    /// Blocks until the client has closed the held connection.
    pub fn wait_until_abandoned(&self) {
        wait_until("the client to hang up", || self.0.abandoned.load(Ordering::SeqCst));
    }

    fn pass(&self, connection: &TcpStream) -> io::Result<()> {
        self.0.reached.store(true, Ordering::SeqCst);
        connection.set_read_timeout(Some(Duration::from_millis(5)))?;
        while !self.0.open.load(Ordering::SeqCst) {
            let peeked = connection.peek(&mut [0]).map_err(|error| error.kind());
            if !matches!(peeked, Err(ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted)) {
                self.0.abandoned.store(true, Ordering::SeqCst);
                return Err(ErrorKind::ConnectionAborted.into());
            }
        }
        connection.set_read_timeout(None)
    }
}

impl Response {
    /// Each item is sent as one HTTP chunk.
    pub fn chunks(status: u16, content_type: &str, chunks: impl IntoIterator<Item = impl Into<Vec<u8>>>) -> Self {
        let chunks = chunks.into_iter().map(Into::into).collect();
        Self { status: Some(status), headers: Vec::new(), chunks, hold: None, drops: false }
            .header("content-type", content_type)
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self::chunks(status, "application/json", [body.to_string()])
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::json(status, &json!({"error": {"message": message}}))
    }

    /// Closes the connection without a word.
    pub fn hang_up() -> Self {
        Self { status: None, ..Self::stream("") }
    }

    /// An event stream with these bytes.
    pub fn stream(body: impl Into<Vec<u8>>) -> Self {
        Self::chunks(200, "text/event-stream", [body])
    }

    /// An event stream with one event for each item.
    pub fn events(events: impl IntoIterator<Item = impl Display>) -> Self {
        Self::chunks(200, "text/event-stream", events.into_iter().map(|data| format!("data: {data}\n\n")))
    }

    #[must_use]
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Sends this many chunks, and the rest once `gate` opens.
    #[must_use]
    pub fn held_after(self, chunks: usize, gate: &Gate) -> Self {
        Self { hold: Some((chunks.min(self.chunks.len()), gate.clone())), ..self }
    }

    /// Sends this many chunks, and then drops the connection.
    #[must_use]
    pub fn dropped_after(mut self, chunks: usize) -> Self {
        self.chunks.truncate(chunks);
        Self { drops: true, ..self }
    }

    /// An error means that the connection is finished.
    pub(crate) fn write(&self, mut connection: &TcpStream) -> io::Result<()> {
        let status = self.status.ok_or(ErrorKind::ConnectionAborted)?;
        let mut bytes = format!("HTTP/1.1 {status} Scripted\r\ntransfer-encoding: chunked\r\n").into_bytes();
        for (name, value) in &self.headers {
            write!(bytes, "{name}: {value}\r\n")?;
        }
        bytes.extend(b"\r\n");
        for index in 0..=self.chunks.len() {
            if let Some((_, gate)) = self.hold.as_ref().filter(|(at, _)| *at == index) {
                connection.write_all(&std::mem::take(&mut bytes))?;
                gate.pass(connection)?;
            }
            if let Some(chunk) = self.chunks.get(index).filter(|chunk| !chunk.is_empty()) {
                write!(bytes, "{:x}\r\n", chunk.len())?;
                bytes.extend_from_slice(chunk);
                bytes.extend(b"\r\n");
            }
        }
        if self.drops {
            connection.write_all(&bytes)?;
            return Err(ErrorKind::ConnectionAborted.into());
        }
        bytes.extend(b"0\r\n\r\n");
        connection.write_all(&bytes)
    }
}
