//! HTTP, proxies, retries and event streams. The MCP client and `web_fetch` use them too.

pub(crate) mod body;
pub(crate) mod download;
pub(crate) mod events;
pub(crate) mod failure;
pub(crate) mod http;
pub(crate) mod loopback;
pub(crate) mod proxy;
pub(crate) mod retry;
