//! HTTP, proxies, retries and event streams. The MCP client uses them too.

pub(crate) mod body;
pub(crate) mod events;
pub(crate) mod failure;
pub(crate) mod http;
pub(crate) mod loopback;
pub(crate) mod proxy;
pub(crate) mod retry;
