//! A cache of values that are computed from a few paths, each valid until one of its paths changes.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock},
};

use super::stamp::{self, Stamp};

#[derive(Debug)]
pub struct FileCache<T>(Mutex<HashMap<PathBuf, Arc<Slot<T>>>>);

#[derive(Debug)]
struct Slot<T> {
    stamps: Vec<Option<Stamp>>,
    /// The stamps were so new that a further change might not show in them.
    is_racy: bool,
    value: OnceLock<Arc<T>>,
}

impl<T> Default for FileCache<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> FileCache<T> {
    pub fn get(&self, key: &Path, sources: &[PathBuf], make: impl FnOnce() -> T) -> Arc<T> {
        let now = stamp::now();
        let stamps: Vec<_> = sources.iter().map(|path| Stamp::at(path)).collect();
        let mut slots = crate::lock(&self.0);
        let slot = match slots.get(key).filter(|slot| slot.stamps == stamps && !slot.is_racy) {
            Some(slot) => slot.clone(),
            None => {
                let is_racy = stamps.iter().flatten().any(|stamp| stamp.is_racy(now));
                let slot = Arc::new(Slot { stamps, is_racy, value: OnceLock::new() });
                slots.insert(key.to_owned(), slot.clone());
                slot
            }
        };
        drop(slots);
        slot.value.get_or_init(|| Arc::new(make())).clone()
    }
}
