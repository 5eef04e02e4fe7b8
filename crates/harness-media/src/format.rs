//! Which kind of file this is.

use std::path::Path;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum MediaFormat {
    Image,
    Pdf,
    Notebook,
    /// In UTF-8. Its links start from `url`.
    Html {
        url: String,
    },
}

impl MediaFormat {
    /// How much of a file [`Self::of`] needs.
    pub const SIGNATURE_BYTES: u64 = 1024;

    /// Goes by the content where it can, since a `.png` may be a JPEG, or a Git LFS pointer. An HTML file is source
    /// code, and so is not converted.
    pub fn of(name: &Path, start: &[u8]) -> Option<Self> {
        let is_image = |format: image::ImageFormat| format.reading_enabled();
        let has_extension = |extension| name.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension));
        // Readers allow a few bytes before a PDF's signature.
        let signature = start.windows(5).take(Self::SIGNATURE_BYTES as usize).position(|bytes| bytes == b"%PDF-");
        if signature.is_some_and(|offset| offset == 0 || has_extension("pdf")) {
            Some(Self::Pdf)
        } else if image::guess_format(start).is_ok_and(is_image) {
            Some(Self::Image)
        } else {
            has_extension("ipynb").then_some(Self::Notebook)
        }
    }

    /// Whether a [`PartRange`](crate::PartRange) applies to it.
    pub fn has_parts(&self) -> bool {
        matches!(self, Self::Pdf | Self::Notebook)
    }
}
