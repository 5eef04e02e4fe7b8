//! Puts an MCP server's questions to the user. The end of input is a no.

use std::collections::BTreeMap;
use std::sync::Mutex;

use futures_util::future::BoxFuture;
use harness_agent::McpUser;
use harness_protocol::rpc::{AskMcpForm, AskMcpInput, OpenMcpUrl};
use harness_protocol::{McpField, McpFieldKind, McpFormAnswer};
use harness_workspace::lock;
use serde_json::{Value, json};

use super::answers;
use super::approval::confirm;

pub struct Prompts;

impl McpUser for Prompts {
    fn input(&self, request: AskMcpInput) -> BoxFuture<'_, Option<String>> {
        in_turn(move || {
            let AskMcpInput { server, description, password, default, options, .. } = request;
            let hint = hint(&options, default.as_deref().filter(|_| !password));
            let typed = read(&format!("The MCP server `{server}` needs: {description}{hint}"), password)?;
            if typed.is_empty() { default } else { Some(typed) }
        })
    }

    fn form(&self, AskMcpForm { server, message, fields }: AskMcpForm) -> BoxFuture<'_, McpFormAnswer> {
        let answer = in_turn(move || {
            if !confirm(&format!("\nThe MCP server `{server}` asks: {message}\nAnswer it?")) {
                return Some(McpFormAnswer::Decline);
            }
            let mut content = BTreeMap::new();
            for field in fields {
                content.extend(ask_field(&field)?.map(|value| (field.name, value)));
            }
            Some(McpFormAnswer::Accept { content })
        });
        Box::pin(async { answer.await.unwrap_or(McpFormAnswer::Cancel) })
    }

    fn open_url(&self, OpenMcpUrl { server, message, url }: OpenMcpUrl) -> BoxFuture<'_, bool> {
        let question = format!("\nThe MCP server `{server}`: {message}\n{url}\nWill you open this in your browser?");
        in_turn(move || confirm(&question))
    }
}

/// Asks on a thread of its own, so that Ctrl+C works at the prompt. Servers that start side by side take turns.
fn in_turn<T: Default + Send + 'static>(ask: impl FnOnce() -> T + Send + 'static) -> BoxFuture<'static, T> {
    static TURN: Mutex<()> = Mutex::new(());
    let asking = tokio::task::spawn_blocking(|| {
        let _my_turn = lock(&TURN);
        ask()
    });
    Box::pin(async { asking.await.unwrap_or_default() })
}

/// Asks until the answer fits. The outer `None` is the end of input, and the inner one a field that is left out.
fn ask_field(field: &McpField) -> Option<Option<Value>> {
    let options: Vec<_> = match field.kind {
        McpFieldKind::Boolean => vec!["y".to_owned(), "n".to_owned()],
        _ => field.options.iter().map(|option| option.label.clone()).collect(),
    };
    let default = Some(&field.default).filter(|default| !default.is_null()).map(Value::to_string);
    let description = if field.description.is_empty() { String::new() } else { format!(" – {}", field.description) };
    loop {
        let typed = read(&format!("{}{description}{}", field.title, hint(&options, default.as_deref())), false)?;
        if typed.is_empty() && (!field.required || default.is_some()) {
            return Some(None);
        }
        if let Some(value) = parse(field, &typed) {
            return Some(Some(value));
        }
        answers::ask("That does not fit this field.\n");
    }
}

fn parse(field: &McpField, typed: &str) -> Option<Value> {
    let choose = |word: &str| {
        let is_meant = |text: &str| text.eq_ignore_ascii_case(word.trim());
        field.options.iter().find(|it| is_meant(&it.label) || is_meant(&it.value)).map(|option| json!(option.value))
    };
    match field.kind {
        McpFieldKind::Text => (!typed.is_empty()).then(|| json!(typed)),
        McpFieldKind::Number => typed.parse().ok().map(Value::Number),
        McpFieldKind::Integer => typed.parse::<i64>().ok().map(Value::from),
        McpFieldKind::Boolean => match typed.to_lowercase().as_str() {
            "y" | "yes" | "true" => Some(json!(true)),
            "n" | "no" | "false" => Some(json!(false)),
            _ => None,
        },
        McpFieldKind::One => choose(typed),
        McpFieldKind::Many => typed.split(',').map(choose).collect(),
    }
}

fn hint(options: &[String], default: Option<&str>) -> String {
    let options = if options.is_empty() { String::new() } else { format!(" ({})", options.join(", ")) };
    options + &default.map(|default| format!(" [{default}]")).unwrap_or_default()
}

fn read(question: &str, is_secret: bool) -> Option<String> {
    answers::ask(&format!("{question}: "));
    if is_secret && answers::are_typed() {
        return rpassword::read_password().ok();
    }
    let line = answers::read_line();
    answers::echo(&line, "");
    (!line.is_empty()).then(|| line.trim().to_owned())
}
