//! A JSON-RPC connection on stdio. It ends, with all its tasks, when stdin closes.

mod message;
mod message_start;
mod peer;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use serde_json::Value;

use self::message::Incoming;
pub use self::message::{INTERNAL_ERROR, INVALID_PARAMS, INVALID_REQUEST, RpcError, RpcResult, encode, parse};
pub use self::peer::Peer;
use crate::signals;

/// The methods of one protocol.
pub trait Service: Send + Sync + 'static {
    fn call(&self, method: &str, params: Value) -> impl Future<Output = RpcResult> + Send;

    /// The client has gone. The requests in flight get a moment to finish before `shut_down`.
    fn hang_up(&self) {}

    async fn shut_down(&self);
}

pub async fn listen<S: Service>(service: impl FnOnce(Arc<Peer>) -> S) -> anyhow::Result<()> {
    let (peer, mut incoming, writer) = Peer::on_stdio();
    let methods = Arc::new(service(peer.clone()));
    let mut told_to_stop = std::pin::pin!(signals::stop_requested()?);
    let mut handlers = tokio::task::JoinSet::new();
    loop {
        let message = tokio::select! {
            message = incoming.recv() => message,
            () = &mut told_to_stop => None,
            Some(_) = handlers.join_next() => continue,
        };
        match message {
            None => break,
            Some(Incoming::Response { id, result }) => peer.resolve(&id, result),
            Some(Incoming::Invalid { id, error }) => peer.respond(id, Err(error)),
            Some(Incoming::Request { id, method, params }) => {
                let (methods, peer) = (methods.clone(), peer.clone());
                // The runtime has one thread, so handlers begin in the order of their requests.
                handlers.spawn(async move {
                    let result = contain_panic(methods.call(&method, params)).await;
                    if let Some(id) = id {
                        peer.respond(id, result);
                    }
                });
            }
        }
    }
    methods.hang_up();
    peer.hang_up();
    let _ = tokio::time::timeout(std::time::Duration::from_secs(1), handlers.join_all()).await;
    methods.shut_down().await;
    writer.finish();
    Ok(())
}

async fn contain_panic<T>(handler: impl Future<Output = Result<T, RpcError>>) -> Result<T, RpcError> {
    AssertUnwindSafe(handler).catch_unwind().await.unwrap_or_else(|_| {
        Err(RpcError::new(INTERNAL_ERROR, "The host hit a bug in this request. The log has the details."))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_becomes_an_internal_error() {
        let error = contain_panic::<()>(async { panic!("a bug") }).await.unwrap_err();
        assert_eq!(error.code, -32603);
    }
}
