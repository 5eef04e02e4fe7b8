//! Passes the servers' questions to the client. One that cannot answer has said no.

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use harness_mcp::User;
use harness_protocol::McpFormAnswer;
use harness_protocol::rpc::{AskMcpForm, AskMcpInput, GetMcpCredentials, OpenMcpUrl, SetMcpCredentials};

use super::FrontEnd;
use crate::error::Result;

impl User for FrontEnd {
    fn input(&self, request: AskMcpInput) -> BoxFuture<'_, Option<String>> {
        self.ask(request).map(Result::unwrap_or_default).boxed()
    }

    fn form(&self, request: AskMcpForm) -> BoxFuture<'_, McpFormAnswer> {
        self.ask(request).map(|answer| answer.unwrap_or(McpFormAnswer::Cancel)).boxed()
    }

    fn open_url(&self, request: OpenMcpUrl) -> BoxFuture<'_, bool> {
        self.ask(request).map(Result::unwrap_or_default).boxed()
    }

    fn credentials(&self, request: GetMcpCredentials) -> BoxFuture<'_, Option<String>> {
        self.ask(request).map(Result::unwrap_or_default).boxed()
    }

    fn set_credentials(&self, request: SetMcpCredentials) -> BoxFuture<'_, ()> {
        self.ask(request).map(Result::unwrap_or_default).boxed()
    }
}
