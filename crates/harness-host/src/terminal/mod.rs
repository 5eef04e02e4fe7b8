//! The terminal front end. Like the panel, it only draws events and relays answers.

mod approval;
mod printer;
mod run;
mod style;

use std::sync::Arc;

use harness_agent::{Agent, Config, FrontEnd, Home};
use harness_protocol::{Event, Level, Notice, SettingLayers};

pub use self::run::run;
use self::style::Style;
use crate::cli::Setup;

#[derive(Debug, Clone, Copy)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    StoppedShort = 3,
    Cancelled = 130,
}

/// A mistake on the command line that the parser could not see.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct UsageError(String);

/// Prints an error that ended a command.
pub fn report(error: &anyhow::Error) -> Exit {
    let notice = error
        .downcast_ref::<harness_agent::Error>()
        .map_or_else(|| Notice::error(format!("{error:#}")), |e| e.0.clone());
    Style::for_stderr().print_notice(&notice);
    if error.is::<UsageError>() { Exit::Usage } else { Exit::Failed }
}

fn load_config(home: &Home, setup: &Setup) -> anyhow::Result<Config> {
    if let Some(missing) = setup.dirs.iter().find(|dir| !dir.is_dir()) {
        return Err(UsageError(format!("--dir {} is not a folder.", missing.display())).into());
    }
    let roots = if setup.dirs.is_empty() { vec![std::env::current_dir()?] } else { setup.dirs.clone() };
    let mut user = home.settings()?;
    user.extend(setup.overrides());
    let config = Config::new(&roots, &SettingLayers { user, ..SettingLayers::default() });
    let style = Style::for_stderr();
    config
        .problems
        .iter()
        .filter(|problem| problem.level != Level::Error)
        .for_each(|problem| style.print_notice(problem));
    config.check()?;
    Ok(config)
}

fn start_agent(home: Home, config: Config, events: impl Fn(Event) + Send + Sync + 'static) -> Arc<Agent> {
    Agent::new(home, FrontEnd { events: Arc::new(events), client: None, editor: None }, config)
}
