//! The MCP servers that a client passes when it opens a session.

use agent_client_protocol_schema::v1::McpServer;
use harness_protocol::McpEntry;
use serde_json::{Map, Value, json};

/// The schema requires these lists even when they are empty. A client that leaves one out is still understood.
pub fn with_empty_lists(mut params: Value) -> Value {
    let servers = params.as_object_mut().map(|params| params.entry("mcpServers").or_insert(json!([])));
    for server in servers.and_then(Value::as_array_mut).into_iter().flatten().filter_map(Value::as_object_mut) {
        for list in ["args", "env", "headers"] {
            server.entry(list).or_insert(json!([]));
        }
    }
    params
}

/// A config file's entry has the same fields, but holds `env` and `headers` as objects.
pub fn config_entry(server: McpServer) -> (String, McpEntry) {
    let name = |named: &Value| named["name"].as_str().unwrap_or_default().to_owned();
    let mut entry = json!(server);
    for key in ["env", "headers"] {
        let pairs = entry[key].as_array().into_iter().flatten().map(|pair| (name(pair), pair["value"].clone()));
        entry[key] = Map::from_iter(pairs).into();
    }
    (name(&entry), McpEntry(entry))
}
