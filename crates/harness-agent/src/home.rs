//! Where the host keeps its own state, outside every workspace.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use harness_protocol::Settings;
use harness_workspace::checkpoint::Hash;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::jsonc;

/// `$HARNESS_HOME`, or `~/.coding-harness`.
#[derive(Debug, Clone)]
pub struct Home(PathBuf);

impl Home {
    pub fn locate() -> Result<Self> {
        let chosen = std::env::var_os("HARNESS_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
        let path = chosen.or_else(|| Some(std::env::home_dir()?.join(".coding-harness")));
        let path = path.and_then(|path| std::path::absolute(path).ok());
        path.map(Self::at)
            .ok_or_else(|| Error::new("There is no home folder to keep conversations in. Set HARNESS_HOME."))
    }

    pub fn at(absolute: PathBuf) -> Self {
        Self(absolute)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn settings_file(&self) -> PathBuf {
        self.0.join("settings.json")
    }

    /// The terminal's settings. Keys may keep the prefix that they have in VS Code.
    pub fn settings(&self) -> Result<BTreeMap<String, Value>> {
        let settings: BTreeMap<String, Value> = jsonc::read(&self.settings_file())?.unwrap_or_default();
        Ok(without_prefix(settings))
    }

    /// The line of each setting in that file.
    pub fn lines_of_settings(&self) -> BTreeMap<String, usize> {
        let text = jsonc::read_text(&self.settings_file()).ok().flatten().unwrap_or_default();
        without_prefix(jsonc::lines_of_keys(&text, None))
    }

    /// Holds what the endpoint in `settings` last said of its model. The name is a hash, since a URL may hold a key.
    pub(crate) fn model_file(&self, Settings { provider, base_url, model, .. }: &Settings) -> PathBuf {
        self.0.join("models").join(short_hash(format!("{} {base_url} {model}", provider.as_str()).as_bytes()))
    }

    pub(crate) fn workspaces(&self) -> PathBuf {
        self.0.join("workspaces")
    }

    /// The state of the first project that was opened at `root`, wherever that project is now.
    pub(crate) fn workspace_folder(&self, root: &Path) -> PathBuf {
        self.workspaces().join(short_hash(root.as_os_str().as_encoded_bytes()))
    }

    pub(crate) fn paths(&self) -> PathBuf {
        self.0.join("paths")
    }

    /// Names the state of a later project at `root`.
    pub(crate) fn path_file(&self, root: &Path) -> PathBuf {
        self.paths().join(short_hash(root.as_os_str().as_encoded_bytes()))
    }
}

pub(crate) fn short_hash(bytes: &[u8]) -> String {
    Hash::of(bytes).to_string()[..16].to_owned()
}

fn without_prefix<T>(settings: BTreeMap<String, T>) -> BTreeMap<String, T> {
    settings.into_iter().map(|(key, value)| (key.trim_start_matches("codingHarness.").to_owned(), value)).collect()
}

/// Replaces one of the host's own files, whole or not at all.
pub(crate) fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    write_private_with(path, |file| file.write_all(bytes))
}

pub(crate) fn write_private_with(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let written = harness_workspace::private::replace_file_with(path, write);
    written.map_err(|error| Error::new(format!("{} could not be saved: {error}.", path.display())))
}
