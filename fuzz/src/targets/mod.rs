mod arguments;
mod front_matter;
mod log;
mod shell;
mod stream;

use crate::Target;

pub static TARGETS: [Target; 5] = [arguments::TARGET, front_matter::TARGET, log::TARGET, shell::TARGET, stream::TARGET];
