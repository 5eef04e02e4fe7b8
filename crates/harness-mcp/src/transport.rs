//! One type for every transport. The SDK's whole client is otherwise compiled again for each.

use futures_util::future::BoxFuture;
use futures_util::{FutureExt, TryFutureExt};
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::{IntoTransport, Transport};

pub(crate) struct AnyTransport(Box<dyn Boxed>);

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct AnyError(#[source] pub Box<dyn std::error::Error + Send + Sync>);

pub(crate) fn any<E: std::error::Error + Send + 'static, A>(
    transport: impl IntoTransport<RoleClient, E, A>,
) -> AnyTransport {
    AnyTransport(Box::new(transport.into_transport()))
}

trait Boxed: Send {
    fn send(&mut self, message: ClientJsonRpcMessage) -> BoxFuture<'static, Result<(), AnyError>>;
    fn receive(&mut self) -> BoxFuture<'_, Option<ServerJsonRpcMessage>>;
    fn close(&mut self) -> BoxFuture<'_, Result<(), AnyError>>;
}

impl<T: Transport<RoleClient>> Boxed for T {
    fn send(&mut self, message: ClientJsonRpcMessage) -> BoxFuture<'static, Result<(), AnyError>> {
        Transport::send(self, message).map_err(|error| AnyError(error.into())).boxed()
    }

    fn receive(&mut self) -> BoxFuture<'_, Option<ServerJsonRpcMessage>> {
        Transport::receive(self).boxed()
    }

    fn close(&mut self) -> BoxFuture<'_, Result<(), AnyError>> {
        Transport::close(self).map_err(|error| AnyError(error.into())).boxed()
    }
}

impl Transport<RoleClient> for AnyTransport {
    type Error = AnyError;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = Result<(), AnyError>> + Send + 'static {
        self.0.send(message)
    }

    fn receive(&mut self) -> impl Future<Output = Option<ServerJsonRpcMessage>> + Send {
        self.0.receive()
    }

    fn close(&mut self) -> impl Future<Output = Result<(), AnyError>> + Send {
        self.0.close()
    }
}
