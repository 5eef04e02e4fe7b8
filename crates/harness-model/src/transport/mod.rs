//! HTTP, proxies, retries and event streams. The MCP client uses them too.

pub(crate) mod events;
pub(crate) mod failure;
pub(crate) mod http;
pub(crate) mod proxy;
