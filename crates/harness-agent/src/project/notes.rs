//! The notes that the model keeps with the `memory` tool.

use std::path::PathBuf;

use super::Project;
use crate::error::{Error, Result};
use crate::home::write_private;
use crate::log::{Keys, without_keys};

const MAX_NOTES: usize = 100;
const MAX_NOTE_BYTES: usize = 32 << 10;
const MAX_NAME_BYTES: usize = 80;
const ENDING: &str = ".note";

pub(crate) struct Notes {
    folder: PathBuf,
    keys: Keys,
}

impl Notes {
    pub fn of(project: &Project, conversation: &str) -> Self {
        Self { folder: project.scratch(conversation).join("memory"), keys: project.keys.clone() }
    }

    /// An empty note counts as deleted.
    pub fn names(&self) -> Vec<String> {
        let files = std::fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let notes = files.filter(|file| file.metadata().is_ok_and(|it| it.len() > 0));
        let mut names: Vec<_> =
            notes.filter_map(|note| Some(note.file_name().to_str()?.strip_suffix(ENDING)?.to_owned())).collect();
        names.sort();
        names
    }

    pub fn describe(&self) -> String {
        let names = self.names();
        if names.is_empty() { "There are no notes.".to_owned() } else { format!("The notes are: {}", names.join(", ")) }
    }

    pub fn read(&self, name: &str) -> Result<String> {
        let text = std::fs::read_to_string(self.file(name)?).ok().filter(|text| !text.is_empty());
        text.ok_or_else(|| Error::new(format!("There is no note `{name}`. {}", self.describe())))
    }

    pub fn write(&self, name: &str, content: &str) -> Result<()> {
        let (file, others) = (self.file(name)?, self.names().into_iter().filter(|other| other != name).count());
        if content.len() > MAX_NOTE_BYTES || others >= MAX_NOTES {
            return Err(Error::new(format!("There is room for {MAX_NOTES} notes of {MAX_NOTE_BYTES} bytes each.")));
        }
        write_private(&file, &without_keys(content.into(), &self.keys))
    }

    pub fn copy_to(&self, other: &Self) -> Result<()> {
        self.names().iter().try_for_each(|name| other.write(name, &self.read(name)?))
    }

    /// The name comes from the model, so it is checked before it names a path.
    fn file(&self, name: &str) -> Result<PathBuf> {
        let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_. ".contains(c));
        if name.len() > MAX_NAME_BYTES || name.starts_with('.') || !is_plain {
            return Err(Error::new(format!(
                "A name has up to {MAX_NAME_BYTES} letters, digits, spaces, dots and dashes."
            )));
        }
        Ok(self.folder.join(format!("{name}{ENDING}")))
    }
}
