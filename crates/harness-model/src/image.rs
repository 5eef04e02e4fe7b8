//! Turning a file's bytes into an image that every provider accepts.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Serialize, Serializer};

use crate::message::Image;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ImageError {
    #[error("The image is {:.1} MB, and the limit is 5 MB. Crop it or scale it down.", *.bytes as f64 / 1_048_576.0)]
    TooLarge { bytes: usize },
    #[error("The file is not a PNG, JPEG, GIF or WebP image. Convert it to one of those.")]
    UnknownFormat,
}

impl Image {
    pub const MAX_BYTES: usize = 5 << 20;

    /// The format is read from the content, because providers refuse an image whose stated type is wrong.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ImageError> {
        let media_type = match bytes {
            [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1a, b'\n', ..] => "image/png",
            [0xff, 0xd8, 0xff, ..] => "image/jpeg",
            [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => "image/gif",
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
            _ => return Err(ImageError::UnknownFormat),
        };
        if bytes.len() > Self::MAX_BYTES {
            return Err(ImageError::TooLarge { bytes: bytes.len() });
        }
        Ok(Self { media_type, base64: BASE64_STANDARD.encode(bytes).into() })
    }
}

/// Serialises an image as a `data:` URL without copying it first.
pub(crate) struct DataUrl<'a>(pub &'a Image);

impl Serialize for DataUrl<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("data:{};base64,{}", self.0.media_type, self.0.base64))
    }
}
