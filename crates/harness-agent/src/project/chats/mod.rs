//! The files that saved conversations are exported to, imported from and searched in.

mod archive;
mod export;
mod markdown;
pub(crate) mod search;

pub(crate) use self::archive::read_export;
pub(crate) use self::export::Export;
