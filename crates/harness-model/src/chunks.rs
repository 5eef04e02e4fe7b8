//! Reads a response in a task of its own.
//!
//! The HTTP client hands over one chunk at a time, and each wakes whoever waits for it. Waking this small task costs far
//! less than waking the agent's, which then takes a whole burst at once.

use std::time::Duration;

use bytes::Bytes;
use futures_util::{Stream, stream};
use reqwest::Response;
use tokio::sync::mpsc::{self, Receiver};
use tokio::task::{JoinHandle, yield_now};
use tokio::time::timeout;

const MAX_WAITING_CHUNKS: usize = 64;

pub(crate) struct Chunks {
    receiver: Receiver<reqwest::Result<Bytes>>,
    reader: JoinHandle<()>,
}

impl Chunks {
    pub fn new(mut response: Response) -> Self {
        let (sender, receiver) = mpsc::channel(MAX_WAITING_CHUNKS);
        let reader = tokio::spawn(async move {
            while let Some(chunk) = response.chunk().await.transpose() {
                let is_last = chunk.is_err();
                if sender.send(chunk).await.is_err() || is_last {
                    break;
                }
            }
        });
        Self { receiver, reader }
    }

    pub fn stream(&mut self) -> impl Stream<Item = reqwest::Result<Bytes>> {
        stream::unfold(&mut self.receiver, |receiver| async {
            if let Ok(chunk) = receiver.try_recv() {
                return Some((chunk, receiver));
            }
            // Waiting on the channel at once would bring this task back for the very next chunk.
            yield_now().await;
            Some((receiver.recv().await?, receiver))
        })
    }

    /// A connection is reused only once its response has been read to the end, which is normally here already.
    pub async fn finish(mut self) {
        let mut drain = Box::pin(async move {
            while self.receiver.recv().await.is_some() {}
            drop(self)
        });
        if timeout(Duration::from_millis(2), &mut drain).await.is_err() {
            tokio::spawn(timeout(Duration::from_secs(2), drain));
        }
    }
}

impl Drop for Chunks {
    /// This closes the connection, which tells the server to stop generating.
    fn drop(&mut self) {
        self.reader.abort();
    }
}
