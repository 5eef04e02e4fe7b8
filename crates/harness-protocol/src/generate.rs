//! Generates the files that mirror this crate, and fails when the committed ones differ.
//!
//! `UPDATE_GENERATED=1 cargo test -p harness-protocol` rewrites them.

use std::any::TypeId;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde_json::{Value, json};
use ts_rs::{Config, TS, TypeVisitor};

use crate::{Event, MAX_IMAGES, PROTOCOL_REVISION, Scope, Settings, VERSION, rpc};

/// Collects the declaration of every type that a method mentions.
pub(crate) struct TypeScript {
    config: Config,
    visited: HashSet<TypeId>,
    declarations: BTreeMap<String, String>,
}

impl TypeScript {
    pub(crate) fn method<P: TS + 'static, R: TS + 'static>(&mut self, name: &str) -> String {
        self.visit::<P>();
        self.visit::<R>();
        format!("  \"{name}\": {{ params: {}; result: {} }};\n", P::name(&self.config), R::name(&self.config))
    }
}

impl TypeVisitor for TypeScript {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if !self.visited.insert(TypeId::of::<T>()) {
            return;
        }
        if T::output_path().is_some() {
            let declaration = format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
            self.declarations.insert(T::ident(&self.config), declaration);
        }
        T::visit_generics(self);
        T::visit_dependencies(self);
    }
}

pub(crate) struct Setting {
    key: &'static str,
    scope: Scope,
    description: &'static str,
    default: Value,
    schema: Value,
}

impl Setting {
    pub(crate) fn new<T: JsonSchema + Serialize>(
        key: &'static str,
        scope: Scope,
        doc: &'static str,
        default: &T,
    ) -> Self {
        let generator = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator();
        let mut schema = generator.into_root_schema_for::<T>();
        for noise in ["$schema", "title", "format", "description"] {
            schema.remove(noise);
        }
        Self { key, scope, description: doc.trim(), default: json!(default), schema: schema.into() }
    }
}

fn repository_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

#[expect(clippy::disallowed_methods, reason = "it rewrites this repository's own generated files")]
fn assert_current(path: &str, wanted: &str) {
    let file = repository_file(path);
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(&file, wanted).unwrap();
    }
    let found = std::fs::read_to_string(file).unwrap();
    assert!(found == wanted, "{path} is out of date: run `UPDATE_GENERATED=1 cargo test -p harness-protocol`");
}

#[test]
fn typescript_types_are_current() {
    let mut out = TypeScript {
        config: Config::new().with_large_int("number"),
        visited: HashSet::new(),
        declarations: BTreeMap::new(),
    };
    out.visit::<Event>();
    let host = rpc::host_requests(&mut out).concat();
    let client = rpc::client_requests(&mut out).concat();
    let text = [
        "// Generated from crates/harness-protocol. Do not edit.\n".to_owned(),
        format!("export const PROTOCOL_REVISION = {PROTOCOL_REVISION};\nexport const EVENT = \"{}\";\n", rpc::EVENT),
        format!("export const MAX_IMAGES = {MAX_IMAGES};\n"),
        format!("export const MCP_CHANGED = \"{}\";\n", rpc::MCP_CHANGED),
        format!("/** What the client may ask of the host. */\nexport interface HostRequests {{\n{host}}}\n"),
        format!("/** What the host may ask of the client. */\nexport interface ClientRequests {{\n{client}}}\n"),
    ];
    let text: Vec<_> = text.into_iter().chain(out.declarations.into_values()).collect();
    assert_current("extension/src/generated/protocol.ts", &text.join("\n").replace(" \n", "\n"));
}

#[test]
fn manifest_is_current() {
    let path = "extension/package.json";
    let mut manifest: Value = serde_json::from_slice(&std::fs::read(repository_file(path)).unwrap()).unwrap();
    let properties = Settings::describe().into_iter().enumerate().map(|(order, setting)| {
        let mut property = setting.schema;
        property["default"] = setting.default;
        property["markdownDescription"] = setting.description.into();
        property["scope"] = if setting.scope == Scope::User { "machine" } else { "window" }.into();
        property["order"] = order.into();
        (format!("codingHarness.{}", setting.key), property)
    });
    manifest["version"] = VERSION.into();
    manifest["contributes"]["configuration"] =
        json!({ "title": "Coding Harness", "properties": Value::from_iter(properties) });
    assert_current(path, &format!("{manifest:#}\n"));
}

#[test]
fn settings_page_is_current() {
    let mut page = "\
<!-- Generated from crates/harness-protocol/src/settings.rs. Do not edit. -->

# Settings

In VS Code each key has the prefix `codingHarness.`. The terminal reads the same keys from
`~/.coding-harness/settings.json`, and from `--set KEY=VALUE`. A change applies from the next task.

A workspace cannot set the keys marked *user*, so a cloned project cannot redirect your key or raise its own rights.

| Key | Default | Meaning |
| --- | --- | --- |
"
    .to_owned();
    for Setting { key, scope, description, default, schema } in Settings::describe() {
        let mark = if scope == Scope::User { " (*user*)" } else { "" };
        let default = if default.is_null() { "unset".to_owned() } else { format!("`{default}`") };
        let choices = schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let choices = choices.map(|choice| format!("`{choice}`")).collect::<Vec<_>>().join(", ");
        let choices = if choices.is_empty() { choices } else { format!(" One of {choices}.") };
        page += &format!("| `{key}`{mark} | {default} | {description}{choices} |\n");
    }
    assert_current("docs/settings.md", &page);
}

#[test]
fn agent_schema_is_current() {
    let schema = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator();
    let schema = schema.into_root_schema_for::<crate::AgentFile>();
    assert_current("extension/src/generated/agent.schema.json", &format!("{:#}\n", schema.as_value()));
}
