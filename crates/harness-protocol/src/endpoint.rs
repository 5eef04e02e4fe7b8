//! The model endpoint, its models, and what using them has cost.

use std::ops::AddAssign;

use crate::Provider;

crate::wire! {
    /// Where requests go.
    pub struct EndpointInfo {
        pub provider: Provider,
        /// The origin that an API key belongs to. Null for the offline planner.
        pub origin: Option<String>,
        /// Empty until the user has chosen one.
        pub model: String,
    }

    /// A model as its endpoint describes it. Null means that the endpoint does not say.
    #[derive(Default)]
    pub struct ModelInfo {
        pub id: String,
        pub context_window: Option<u64>,
        pub max_output_tokens: Option<u64>,
        pub supports_tools: Option<bool>,
        pub supports_images: Option<bool>,
    }

    #[derive(Copy, Default)]
    pub struct Usage {
        /// All input, including the cached tokens below.
        pub input_tokens: u64,
        pub cache_read_tokens: u64,
        pub cache_write_tokens: u64,
        pub output_tokens: u64,
        /// Null when neither the endpoint nor the `pricing` setting gives a price.
        pub cost_usd: Option<f64>,
    }
}

impl Usage {
    pub fn total_tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.cache_read_tokens = self.cache_read_tokens.saturating_add(other.cache_read_tokens);
        self.cache_write_tokens = self.cache_write_tokens.saturating_add(other.cache_write_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.cost_usd = [self.cost_usd, other.cost_usd].into_iter().flatten().reduce(|a, b| a + b);
    }
}
