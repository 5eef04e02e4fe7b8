//! Why a request failed for good, and what the user can do about it.

use harness_protocol::{Fix, Notice};

/// `detail` is what the endpoint or the network said: one short line, without the key.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ModelError {
    #[error(
        "The conversation does not fit the model's context window ({detail}). Start a new conversation, or choose a model with a larger window."
    )]
    ContextOverflow { window: Option<u64>, prompt_tokens: Option<u64>, detail: String },
    #[error("The base URL is not valid: {cause}. It should look like http://localhost:11434/v1.")]
    BadUrl { cause: String },
    #[error("The proxy cannot be used: {cause}. Correct `http.proxy` or the proxy variables.")]
    BadProxy { cause: String },
    #[error("No model is chosen. Choose one of the endpoint's models.")]
    NoModel,
    #[error("{origin} needs an API key, and none is set. Set one, or try the offline planner, which needs none.")]
    NoKey { origin: String },
    #[error("The API key for {origin} was not accepted ({detail}). Set a valid key for this endpoint.")]
    BadKey { origin: String, detail: String },
    #[error(
        "The account at {origin} is out of credit or over its spending limit ({detail}). Add credit there, or use another key."
    )]
    Quota { origin: String, detail: String },
    #[error("{origin} does not offer the model `{model}` ({detail}). Choose one of its models.")]
    UnknownModel { origin: String, model: String, detail: String },
    #[error(
        "The model `{model}` cannot call tools here ({detail}). Choose one that can, or turn on the server's tool calling."
    )]
    NoTools { model: String, detail: String },
    #[error("{url} is not a model API ({detail}). Check the base URL and the provider.")]
    WrongUrl { url: String, detail: String },
    #[error("Nothing answers at {origin} ({detail}). Start the model server, or correct the base URL.")]
    NotRunning { origin: String, detail: String },
    #[error("Could not reach {origin} ({detail}). Check the base URL, the network and the proxy.")]
    Unreachable { origin: String, detail: String },
    #[error(
        "The certificate of {origin} is not trusted ({detail}). If it is your own or your proxy's, add its authority to the system's trust store."
    )]
    Certificate { origin: String, detail: String },
    #[error("{origin} is busy or failing ({detail}). Try again later, or choose another model.")]
    Unavailable { origin: String, detail: String },
    #[error("{origin} refused the request ({detail}). Check the model's settings, or choose another model.")]
    Rejected { origin: String, detail: String },
    #[error("The reply went past the limit of {limit}. Ask for less at a time, or choose another model.")]
    TooLarge { limit: &'static str },
    #[error("The offline planner is not a model and cannot write a summary. Start a new conversation, or use a model.")]
    PlannerCannotSummarize,
}

impl ModelError {
    pub fn notice(&self) -> Notice {
        let setting = |key: &str| Fix::OpenSetting { key: key.to_owned() };
        let fixes = match self {
            Self::NoKey { .. } => vec![Fix::SetApiKey, Fix::UseOfflinePlanner],
            Self::BadKey { .. } | Self::Quota { .. } => vec![Fix::SetApiKey],
            Self::NoModel => vec![Fix::ChooseModel, Fix::UseOfflinePlanner],
            Self::BadUrl { .. } | Self::NotRunning { .. } | Self::Unreachable { .. } => vec![setting("baseUrl")],
            Self::WrongUrl { .. } => vec![setting("baseUrl"), setting("provider")],
            Self::PlannerCannotSummarize => vec![setting("provider")],
            Self::BadProxy { .. } | Self::Certificate { .. } => Vec::new(),
            Self::ContextOverflow { .. }
            | Self::UnknownModel { .. }
            | Self::NoTools { .. }
            | Self::Unavailable { .. }
            | Self::Rejected { .. }
            | Self::TooLarge { .. } => vec![Fix::ChooseModel],
        };
        Notice { fixes, ..Notice::error(self.to_string()) }
    }
}
