//! The settings of a terminal command: the settings file, and then its flags.

use std::collections::BTreeMap;
use std::path::PathBuf;

use harness_agent::{Config, Home};
use harness_protocol::rpc::ProxySettings;
use harness_protocol::{Fix, Level, Notice, SettingLayers};

use super::api_key;
use super::exit::UsageError;
use super::style::Style;
use crate::cli::SetupOptions;

pub fn load_config(setup: &SetupOptions) -> anyhow::Result<Config> {
    load_config_in(if setup.dirs.is_empty() { vec![std::env::current_dir()?] } else { Vec::new() }, setup)
}

/// The folders of `--dir` come after `roots`.
pub fn load_config_in(mut roots: Vec<PathBuf>, setup: &SetupOptions) -> anyhow::Result<Config> {
    if let Some(missing) = setup.dirs.iter().find(|dir| !dir.is_dir()) {
        return Err(UsageError(format!("--dir {} is not a folder.", missing.display())).into());
    }
    roots.extend_from_slice(&setup.dirs);
    let home = Home::locate()?;
    let mut user = home.settings()?;
    user.extend(setup.overrides());
    let api_key = api_key::from_environment().filter(|_| api_key::names_endpoint(&user));
    let mut config = Config::new(&roots, &SettingLayers { user, ..SettingLayers::default() }, ProxySettings::default());
    config.api_key = api_key;
    config.agent.clone_from(&setup.agent);
    config.add_mcp_servers(setup.mcp.iter().flat_map(BTreeMap::clone));
    if !config.problems.is_empty() {
        name_lines(&mut config.problems, &home, setup);
    }
    let style = Style::for_stderr();
    config
        .problems
        .iter()
        .filter(|problem| problem.level != Level::Error)
        .for_each(|problem| style.print_notice(problem));
    config.check()?;
    Ok(config)
}

/// Puts the file and line before each problem with a setting that the file gave.
fn name_lines(problems: &mut [Notice], home: &Home, setup: &SetupOptions) {
    let mut lines = home.lines_of_settings();
    for (key, _) in setup.overrides() {
        lines.remove(&key);
    }
    for problem in problems {
        if let [Fix::OpenSetting { key }] = &problem.fixes[..]
            && let Some(line) = lines.get(key)
        {
            problem.text = format!("{}:{line}: {}", home.settings_file().display(), problem.text);
        }
    }
}
