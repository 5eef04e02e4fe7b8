//! The client at the other end of stdio. Threads of their own read and write, so a slow client stalls no task.

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};
use std::sync::{Arc, Mutex, MutexGuard, mpsc};
use std::thread::JoinHandle;

use futures_util::future::BoxFuture;
use harness_workspace::lock;
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::sync::oneshot;

use super::message::{self, Incoming, RpcError, RpcResult};

#[derive(Serialize)]
#[serde(untagged)]
enum OutgoingMessage {
    Notification { method: &'static str, params: Box<RawValue> },
    Request { id: u64, method: &'static str, params: Value },
    Result { id: Value, result: Box<RawValue> },
    Error { id: Value, error: RpcError },
}

#[derive(Serialize)]
struct Envelope {
    jsonrpc: &'static str,
    #[serde(flatten)]
    message: OutgoingMessage,
}

pub struct Peer {
    /// `None` ends the writer.
    outbox: mpsc::Sender<Option<OutgoingMessage>>,
    requests: Mutex<Requests>,
}

#[derive(Default)]
struct Requests {
    last_id: u64,
    waiting: HashMap<u64, oneshot::Sender<Result<Value, String>>>,
    hung_up: bool,
}

pub struct StdoutWriter(mpsc::Sender<Option<OutgoingMessage>>, JoinHandle<io::Result<()>>);

impl StdoutWriter {
    /// Returns once everything that was sent has been written.
    pub fn finish(self) {
        let _ = self.0.send(None);
        let _ = self.1.join();
    }
}

impl Peer {
    pub fn on_stdio() -> (Arc<Self>, tokio::sync::mpsc::Receiver<Incoming>, StdoutWriter) {
        let (inbox, incoming) = tokio::sync::mpsc::channel(16);
        std::thread::spawn(move || {
            let mut stdin = io::stdin().lock();
            while let Ok(Some(message)) = message::read(&mut stdin)
                && inbox.blocking_send(message).is_ok()
            {}
        });
        let (outbox, outgoing) = mpsc::channel();
        let writer = StdoutWriter(outbox.clone(), std::thread::spawn(move || write_all(&outgoing)));
        (Arc::new(Self { outbox, requests: Mutex::default() }), incoming, writer)
    }

    pub fn notify(&self, method: &'static str, params: &impl Serialize) {
        match message::encode(params) {
            Ok(params) => self.send(OutgoingMessage::Notification { method, params }),
            Err(error) => tracing::error!("{method} was not sent: {}", error.message),
        }
    }

    pub fn respond(&self, id: Value, result: RpcResult) {
        self.send(match result {
            Ok(result) => OutgoingMessage::Result { id, result },
            Err(error) => OutgoingMessage::Error { id, error },
        });
    }

    /// Hands a response to the request that waits for it.
    pub fn resolve(&self, id: &Value, result: Result<Value, String>) {
        if let Some(waiter) = id.as_u64().and_then(|id| self.requests().waiting.remove(&id)) {
            let _ = waiter.send(result);
        }
    }

    /// No more responses will come.
    pub fn hang_up(&self) {
        *self.requests() = Requests { hung_up: true, ..Requests::default() };
    }

    /// A failed send is ignored: the client has gone, and the connection ends when stdin closes.
    fn send(&self, message: OutgoingMessage) {
        let _ = self.outbox.send(Some(message));
    }

    fn requests(&self) -> MutexGuard<'_, Requests> {
        lock(&self.requests)
    }
}

impl harness_agent::Client for Peer {
    fn request(&self, method: &'static str, params: Value) -> BoxFuture<'_, Result<Value, String>> {
        let (answer, answered) = oneshot::channel();
        let mut requests = self.requests();
        if !requests.hung_up {
            requests.last_id += 1;
            let id = requests.last_id;
            requests.waiting.insert(id, answer);
            self.send(OutgoingMessage::Request { id, method, params });
        }
        Box::pin(async { answered.await.unwrap_or_else(|_| Err("the connection closed".to_owned())) })
    }
}

/// Flushes only when the queue is empty, so a burst of deltas costs one write.
fn write_all(outgoing: &mpsc::Receiver<Option<OutgoingMessage>>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    while let Ok(first) = outgoing.recv() {
        for message in std::iter::once(first).chain(outgoing.try_iter()) {
            let Some(message) = message else { return out.flush() };
            serde_json::to_writer(&mut out, &Envelope { jsonrpc: "2.0", message })?;
            out.write_all(b"\n")?;
        }
        out.flush()?;
    }
    Ok(())
}
