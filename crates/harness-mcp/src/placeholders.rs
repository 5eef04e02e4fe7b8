//! Fills in `${…}` in a server's entry. What is filled in is never read for placeholders again.

use std::collections::HashMap;

use harness_protocol::McpServerConfig;
use harness_protocol::rpc::AskMcpInput;
use harness_workspace::process::KEY_VARIABLES;
use serde_json::Value;

use crate::Definition;
use crate::asker::Asker;
use crate::error::{Error, Result};

/// Hiding a shorter value would garble ordinary words.
const SHORTEST_SECRET: usize = 6;

/// The values that the user has entered, by origin and id. The lock is held while asking, so each is asked once.
pub(crate) type Inputs = tokio::sync::Mutex<HashMap<(String, String), String>>;

/// Values that an error message must not repeat.
#[derive(Default, Clone)]
pub(crate) struct HiddenValues(Vec<String>);

impl HiddenValues {
    pub fn hide_in(&self, text: &str) -> String {
        let long = self.0.iter().filter(|secret| secret.len() >= SHORTEST_SECRET);
        long.fold(text.to_owned(), |text, secret| text.replace(secret, "[hidden]"))
    }
}

struct Filler<'a> {
    definition: &'a Definition,
    asker: &'a Asker,
    inputs: &'a Inputs,
    secrets: HiddenValues,
}

pub(crate) async fn fill(
    config: &mut McpServerConfig,
    definition: &Definition,
    asker: &Asker,
    inputs: &Inputs,
) -> Result<HiddenValues> {
    let mut filler = Filler { definition, asker, inputs, secrets: HiddenValues::default() };
    let mut texts: Vec<_> = [&mut config.command, &mut config.cwd, &mut config.url].into_iter().flatten().collect();
    texts.extend(config.args.iter_mut().chain(config.headers.values_mut()));
    texts.extend(config.env.values_mut().filter_map(|value| match value {
        Value::String(text) => Some(text),
        _ => None,
    }));
    if let Some(oauth) = &mut config.oauth {
        texts.extend([&mut oauth.client_id, &mut oauth.client_secret].into_iter().flatten());
    }
    for text in texts {
        *text = filler.fill(text).await?;
    }
    Ok(filler.secrets)
}

pub(crate) async fn forget_inputs(definition: &Definition, inputs: &Inputs) {
    let entry = definition.entry.0.to_string();
    let is_used = |origin: &str, id: &str| origin == definition.origin && entry.contains(&format!("${{input:{id}}}"));
    inputs.lock().await.retain(|(origin, id), _| !is_used(origin, id));
}

impl Filler<'_> {
    async fn fill(&mut self, text: &str) -> Result<String> {
        let (mut filled, mut rest) = (String::new(), text);
        while let Some((before, from_name)) = rest.split_once("${")
            && let Some((name, after)) = from_name.split_once('}')
        {
            filled += before;
            // Any other may be meant for a shell.
            filled += &self.value_of(name).await?.unwrap_or_else(|| format!("${{{name}}}"));
            rest = after;
        }
        Ok(filled + rest)
    }

    async fn value_of(&mut self, name: &str) -> Result<Option<String>> {
        let folder = &self.definition.folder;
        let secret = match (name, name.split_once(':')) {
            ("workspaceFolder", _) => return Ok(Some(folder.display().to_string())),
            ("workspaceFolderBasename", _) => return Ok(folder.file_name().map(|name| name.display().to_string())),
            ("userHome", _) => return Ok(std::env::home_dir().map(|home| home.display().to_string())),
            ("pathSeparator" | "/", _) => return Ok(Some(std::path::MAIN_SEPARATOR.into())),
            (_, Some(("input", id))) => Some(self.input(id).await?),
            (_, Some(("env", name))) => Some(variable(name)?.unwrap_or_default()),
            (_, Some((name, rest))) => match rest.strip_prefix('-') {
                Some(default) => Some(variable(name)?.unwrap_or_else(|| default.to_owned())),
                None => None,
            },
            (name, None) => variable(name)?,
        };
        self.secrets.0.extend(secret.clone());
        Ok(secret)
    }

    async fn input(&self, id: &str) -> Result<String> {
        let key = (self.definition.origin.clone(), id.to_owned());
        let declared = self.definition.inputs.iter().find(|input| input["id"] == id).unwrap_or(&Value::Null);
        let options = declared["options"].as_array().into_iter().flatten();
        let request = AskMcpInput {
            server: self.definition.id.clone(),
            id: id.to_owned(),
            description: declared["description"].as_str().unwrap_or(id).to_owned(),
            password: declared.is_null() || declared["password"] == true,
            default: declared["default"].as_str().map(str::to_owned),
            options: options.filter_map(|it| it.as_str().or(it["value"].as_str())).map(str::to_owned).collect(),
        };
        let known_or_asked = async {
            let mut inputs = self.inputs.lock().await;
            if !inputs.contains_key(&key) {
                inputs.insert(key.clone(), self.asker.user.input(request).await?);
            }
            inputs.get(&key).cloned()
        };
        let value = self.asker.asking(known_or_asked).await;
        value.ok_or_else(|| Error::Declined(format!("no value was given for the input `{id}`")))
    }
}

fn variable(name: &str) -> Result<Option<String>> {
    if KEY_VARIABLES.iter().any(|key| key.eq_ignore_ascii_case(name)) {
        return Err(Error::Failed(format!(
            "its entry asks for {name}, and the model's key is never given to a server. Use `${{input:ID}}` or another variable"
        )));
    }
    Ok(std::env::var(name).ok().filter(|value| !value.is_empty()))
}
