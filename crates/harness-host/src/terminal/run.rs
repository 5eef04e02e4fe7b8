//! `run` and `compact`: the commands that put the model to work.

use std::io::Read;
use std::path::Path;

use harness_agent::{Attachment, Prompt};
use harness_protocol::{Fix, Mode, Notice, Provider};

use super::session::{Session, load_config};
use super::{Exit, UsageError};
use crate::cli::{CompactOptions, RunOptions, Which};

/// Enough to tell that an image is over the limit, without reading a huge file.
const MAX_IMAGE_READ_BYTES: u64 = 32 << 20;

pub async fn run(options: RunOptions) -> anyhow::Result<Exit> {
    let images = options.images.iter().map(|path| read_image(path)).collect::<Result<_, _>>()?;
    let prompt = Prompt { text: options.prompt, images };
    prompt.check().map_err(|error| UsageError(error.to_string()))?;
    let mut config = load_config(&options.setup)?;
    config.mode = if options.auto { Some(Mode::Bypass) } else { options.mode };
    config.trust = options.auto || options.trust;
    let needs_model =
        config.agent.is_none() && config.settings().model.is_empty() && config.settings().provider != Provider::Mock;
    // Asking the default endpoint for its models would hand it a key that was meant for the conversation's own.
    anyhow::ensure!(
        !(needs_model && (options.conversation.latest || options.conversation.resume.is_some())),
        "A conversation does not remember its endpoint. Give --provider, --base-url and --model as before, or keep them in ~/.coding-harness/settings.json."
    );
    let session = Session::open(config, options.conversation).await?;
    if needs_model {
        return Err(offer_models(&session).await.into());
    }
    session.follow(options.json, |agent, conversation| agent.send(conversation, prompt)).await
}

pub async fn compact(options: CompactOptions) -> anyhow::Result<Exit> {
    let session = Session::open(load_config(&options.setup)?, Which::or_latest(options.resume)).await?;
    session.follow(false, |agent, conversation| agent.compact(conversation, options.local)).await
}

fn read_image(path: &Path) -> Result<Attachment, UsageError> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(MAX_IMAGE_READ_BYTES).read_to_end(&mut bytes));
    read.map_err(|error| UsageError(format!("--image {}: {error}.", path.display())))?;
    Ok(Attachment { name: path.display().to_string(), bytes })
}

async fn offer_models(session: &Session) -> harness_agent::Error {
    match session.agent.models().await {
        Ok(models) => {
            let list: String = models.iter().map(|model| format!("\n    {}", model.id)).collect();
            let text = format!(
                "No model is chosen. The endpoint has {}",
                if list.is_empty() { "none yet.".to_owned() } else { format!("these:{list}") }
            );
            harness_agent::Error(Notice::error(text).with_fix(Fix::ChooseModel))
        }
        Err(harness_agent::Error(notice)) => harness_agent::Error(notice.with_fix(Fix::ChooseModel)),
    }
}
