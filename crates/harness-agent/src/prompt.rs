//! What the user sends to start a task.

use harness_model::Image;
use harness_protocol::MAX_IMAGES;
use harness_workspace::checkpoint::BlobStore;

use crate::error::{Error, Result};
use crate::log::TaskRecord;

#[derive(Debug, Default)]
pub struct Prompt {
    pub text: String,
    pub images: Vec<PromptImage>,
}

#[derive(Debug)]
pub struct PromptImage {
    /// Names it in an error.
    pub name: String,
    pub bytes: Vec<u8>,
}

impl PromptImage {
    /// Says why this cannot be attached: it is no PNG, JPEG, GIF or WebP, or it is too large.
    pub fn check(&self) -> Result<()> {
        Image::from_bytes(&self.bytes)
            .map(drop)
            .map_err(|cause| Error::new(format!("{} cannot be attached. {cause}", self.name)))
    }
}

/// What follows this in a message is data, and not the user's own words.
const PIPED_INPUT: &str = "\n\nPiped input:\n";

impl Prompt {
    pub fn add_piped_input(&mut self, data: &str) {
        self.text += PIPED_INPUT;
        self.text += &harness_workspace::text::fenced(data);
    }

    /// The part of a message in which `@` names a file to attach.
    pub fn own_words(message: &str) -> &str {
        message.split_once(PIPED_INPUT).map_or(message, |(words, _)| words)
    }

    pub fn check(&self) -> Result<()> {
        if self.text.trim().is_empty() && self.images.is_empty() {
            return Err(Error::new("The message is empty."));
        }
        if self.images.len() > MAX_IMAGES {
            return Err(Error::new(format!(
                "A message takes at most {MAX_IMAGES} images, and this one has {}.",
                self.images.len()
            )));
        }
        self.images.iter().try_for_each(PromptImage::check)
    }

    pub(crate) fn store(self, blobs: &BlobStore) -> Result<TaskRecord> {
        self.check()?;
        let images = self.images.iter().map(|image| blobs.put(&image.bytes)).collect::<Result<_, _>>()?;
        Ok(TaskRecord { text: self.text, images, imported: false })
    }
}
