//! Secrets, known by the name of their file, by their value and by their shape. See `docs/secrets.md`.

mod index;
mod mask;
mod names;
mod shapes;
mod values;

pub use index::Secrets;
pub use mask::{Masker, masks_in};
pub use names::is_secret;
