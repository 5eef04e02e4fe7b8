//! Slips in a config file are named, and what other programs keep there is not.

use super::*;

fn said_of(file: &Value) -> String {
    let project = Project::with(&[(".vscode/mcp.json", &format!("{file:#}"))]);
    project.run(script![done()], &["--auto"]).exits(0).stderr.clone()
}

#[test]
fn servers_under_a_wrong_key_are_reported() {
    for key in ["server", "mcpservers", "x"] {
        assert_has(said_of(&json!({key: {"s": {}}})), &["mcp.json:2: ", &format!("`{key}`, but neither `servers`")]);
    }
    for fine in [json!({}), json!({"inputs": []}), json!({"$schema": ""}), json!({"servers": {}, "x": 1})] {
        assert_lacks(said_of(&fine), &["MCP"]);
    }
}

#[test]
fn only_a_near_miss_of_a_known_key_is_reported() {
    let mut entry = awkward(&[]);
    ["disable", "arg", "URL", "cmd", "autoApprove", "dev", "timeout"].iter().for_each(|&key| entry[key] = json!(true));
    entry["oauth"] = json!({"clientID": "c"});
    let said = said_of(&json!({"servers": {"s": entry}}));
    for (written, meant) in
        [("disable", "disabled"), ("arg", "args"), ("URL", "url"), ("cmd", "command"), ("clientID", "clientId")]
    {
        assert_has(&said, &[&format!(".vscode/mcp.json:3 has `{written}`, which is ignored. Did you mean `{meant}`?")]);
    }
    assert_lacks(&said, &["autoApprove", "`dev`", "timeout", "left out"]);
}

#[test]
fn a_wrong_entry_is_named_with_its_file_line_and_key() {
    let said =
        said_of(&json!({"servers": {"s": {"command": "node", "args": "a"}, "t": {"command": "node", "args": [1]}}}));
    assert_has(said, &["`s`", "in .vscode/mcp.json:3 is wrong: args: ", "`t`", "mcp.json:7 is wrong: args[0]: "]);
}

#[test]
fn a_tools_list_that_names_no_server_is_reported() {
    let project = Project::with(&[("AGENTS.md", "---\ntools: [read, \"mcp:s\", \"mcp:z\"]\n---\n")]);
    let run = project.run(script![done()], &[&flag(awkward(&[]))]).exits(0);
    assert_has(&run.stderr, &["`mcp:z`, but there is no such MCP server"]);
    assert_lacks(&run.stderr, &["`mcp:s`"]);
}
