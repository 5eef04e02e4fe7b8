//! `run` and `compact`: the commands that put the model to work.

use std::io::{IsTerminal, Read};
use std::path::Path;

use harness_agent::{Config, Prompt, PromptImage, Session};
use harness_protocol::{Fix, Mode, Notice, Provider};

use super::exit::{ExitReason, UsageError};
use super::session::TerminalSession;
use super::{answers, api_key, endpoint, piped};
use crate::cli::{CompactOptions, RunOptions, Which};

/// Enough to tell that an image is over the limit, without reading a huge file.
const MAX_IMAGE_READ_BYTES: u64 = 32 << 20;

pub async fn run(mut options: RunOptions) -> anyhow::Result<ExitReason> {
    let images = options.images.iter().map(|path| read_image(path)).collect::<Result<_, _>>()?;
    let mut prompt = Prompt { text: options.prompt, images };
    if !options.setup.answers_on_stdin && !std::io::stdin().is_terminal() {
        let data = piped::read()?;
        answers::leave_stdin(data.is_some());
        if let Some(data) = data {
            prompt.add_piped_input(&data);
        }
    }
    prompt.check().map_err(|error| UsageError(error.to_string()))?;
    let is_continued = options.conversation.latest || options.conversation.resume.is_some();
    let terminal = TerminalSession::open(&options.setup, options.conversation).await?;
    if is_continued {
        endpoint::recall(&terminal, &mut options.setup)?;
    }
    let mut config = Config::clone(&terminal.host.config());
    if let Some(mode) = if options.auto { Some(Mode::Bypass) } else { options.mode } {
        terminal.session.choices().set_mode_for_run(mode);
    }
    config.trust = options.auto || options.trust;
    api_key::ensure_key_has_endpoint(&config)?;
    if config.agent.is_none() && config.settings().model.is_empty() && config.settings().provider != Provider::Mock {
        // The endpoint in the settings may not be this conversation's, so it is not asked for its models.
        anyhow::ensure!(
            !is_continued,
            "No model is chosen for this conversation. Name one with --model, and its endpoint as for a new task."
        );
        return Err(offer_models(&terminal).await.into());
    }
    terminal.host.configure(config);
    let scratch = terminal.session.scratch_folder()?;
    let start = |session: &Session| {
        let task = session.send(prompt)?;
        if let Err(error) = endpoint::remember(&scratch, &options.setup) {
            tracing::warn!(%error, "the endpoint was not remembered");
        }
        Ok(task)
    };
    terminal.follow(options.json, start).await
}

pub async fn compact(mut options: CompactOptions) -> anyhow::Result<ExitReason> {
    let terminal = TerminalSession::open(&options.setup, Which::or_latest(options.resume)).await?;
    if !options.local {
        endpoint::recall(&terminal, &mut options.setup)?;
        api_key::ensure_key_has_endpoint(&terminal.host.config())?;
    }
    terminal.follow(false, |session| session.compact(options.local)).await
}

fn read_image(path: &Path) -> Result<PromptImage, UsageError> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(MAX_IMAGE_READ_BYTES).read_to_end(&mut bytes));
    read.map_err(|error| UsageError(format!("--image {}: {error}.", path.display())))?;
    Ok(PromptImage { name: path.display().to_string(), bytes })
}

async fn offer_models(terminal: &TerminalSession) -> harness_agent::Error {
    match terminal.host.models().await {
        Ok(models) => {
            let list: String = models.iter().map(|model| format!("\n    {}", model.id)).collect();
            let text = format!(
                "No model is chosen. The endpoint has {}",
                if list.is_empty() { "none yet.".to_owned() } else { format!("these:{list}") }
            );
            harness_agent::Error::from(Notice::error(text).with_fix(Fix::ChooseModel))
        }
        Err(error) => error.notice.with_fix(Fix::ChooseModel).into(),
    }
}
