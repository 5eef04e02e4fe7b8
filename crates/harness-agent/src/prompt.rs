//! What the user sends to start a task.

use harness_model::Image;
use harness_protocol::MAX_IMAGES;
use harness_workspace::checkpoint::BlobStore;

use crate::conversation::record::TaskRecord;
use crate::error::{Error, Result};

#[derive(Debug, Default)]
pub struct Prompt {
    pub text: String,
    pub images: Vec<Attachment>,
}

#[derive(Debug)]
pub struct Attachment {
    /// Names it in an error.
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Attachment {
    /// Says why this cannot be attached: it is no PNG, JPEG, GIF or WebP, or it is too large.
    pub fn check(&self) -> Result<()> {
        Image::from_bytes(&self.bytes)
            .map(drop)
            .map_err(|cause| Error::new(format!("{} cannot be attached. {cause}", self.name)))
    }
}

impl Prompt {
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
        self.images.iter().try_for_each(Attachment::check)
    }

    pub(crate) fn store(self, blobs: &BlobStore) -> Result<TaskRecord> {
        self.check()?;
        let images = self.images.iter().map(|image| blobs.put(&image.bytes)).collect::<Result<_, _>>()?;
        Ok(TaskRecord { text: self.text, images, imported: false })
    }
}
