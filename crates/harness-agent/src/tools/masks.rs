//! The masks that the model sends back in a write. Each stands for its secret only in a file that already holds it.

use std::collections::{HashMap, HashSet};

use harness_workspace::{Masker, TextFile, masks_in, text};

use crate::error::{Error, Result};

/// The secrets of one file.
#[derive(Default)]
pub(super) struct Masks {
    name: String,
    masker: Masker,
    secrets: HashMap<String, String>,
    /// `None` if it has no secret.
    masked_text: Option<String>,
    /// Masks that the file itself spells out, as a manual might.
    literal: HashSet<String>,
}

impl Masks {
    pub fn of(name: String, text: &str, masker: Masker) -> Self {
        let secrets: HashMap<_, _> = masker.secrets_in(text).into_iter().map(|(mask, it)| (mask, it.into())).collect();
        let masked_text = (!secrets.is_empty()).then(|| masker.mask(text).into_owned());
        Self { name, masker, secrets, masked_text, literal: masks_in(text).map(str::to_owned).collect() }
    }

    pub fn restore(&self, text: &str) -> String {
        let (mut restored, mut rest) = (String::new(), text);
        for mask in masks_in(text) {
            let (before, after) = rest.split_once(mask).unwrap_or((rest, ""));
            restored.extend([before, self.secrets.get(mask).map_or(mask, String::as_str)]);
            rest = after;
        }
        restored + rest
    }

    /// Refuses new content that holds a mask, or in which a secret would no longer be recognised.
    pub fn check(&self, new: &[u8]) -> Result<()> {
        let (new, name) = (text::display(new), &self.name);
        if let Some(mask) = masks_in(&new).find(|mask| !self.literal.contains(*mask)) {
            return Err(Error::new(format!(
                "Nothing was written: {mask} is a mask for a secret that {name} does not hold, and a secret cannot be \
                copied. Refer to it by a variable's name, or ask the user to put it there."
            )));
        }
        let Some(old) = &self.masked_text else { return Ok(()) };
        let new = self.masker.mask(&new);
        match self.secrets.iter().find(|(_, secret)| new.contains(*secret) && !old.contains(*secret)) {
            Some((mask, _)) => Err(Error::new(format!(
                "Nothing was written: the change would lay bare the secret behind {mask} in {name}. Keep the text \
                around it, remove it, or ask the user to move it."
            ))),
            None => Ok(()),
        }
    }

    /// The file as the model sees it, if that differs.
    pub fn masked_file(&self) -> Option<TextFile> {
        TextFile::decode(self.name.clone(), self.masked_text.clone()?.into_bytes(), None).ok()
    }

    pub fn into_masked_text(self) -> Option<String> {
        self.masked_text
    }
}
