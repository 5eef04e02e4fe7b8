//! What a web server's answer holds.

use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

use crate::MediaFormat;

/// A page has to name its encoding this early.
const HEAD_BYTES: usize = 1024;

pub enum WebContent {
    /// The bytes are ready for a [`Conversion`](crate::Conversion).
    ToConvert(MediaFormat, Vec<u8>),
    Text(String),
    Binary,
}

impl WebContent {
    pub fn of(url: &url::Url, content_type: &str, bytes: Vec<u8>) -> Self {
        let content_type = content_type.to_ascii_lowercase();
        let head = String::from_utf8_lossy(&bytes[..bytes.len().min(HEAD_BYTES)]).to_ascii_lowercase();
        let is_html = content_type.contains("html") || (content_type.is_empty() && head.contains("<html"));
        if let Some(format) =
            MediaFormat::of(Path::new(url.path()), &bytes).filter(|it| !is_html || *it != MediaFormat::Notebook)
        {
            return Self::ToConvert(format, bytes);
        }
        // A page that could be read as ASCII up to its label is not in UTF-16, whatever the label says.
        let in_page = || charset_in(&head).filter(|_| is_html).map(Encoding::output_encoding);
        let (text, ..) = charset_in(&content_type).or_else(in_page).unwrap_or(UTF_8).decode(&bytes);
        if is_html {
            Self::ToConvert(MediaFormat::Html { url: url.to_string() }, text.into_owned().into_bytes())
        } else if text.contains('\0') {
            Self::Binary
        } else {
            Self::Text(harness_workspace::text::to_lf(&text).to_string())
        }
    }
}

fn charset_in(text: &str) -> Option<&'static Encoding> {
    let label = text.split_once("charset=")?.1.trim_start_matches(['"', '\'']);
    Encoding::for_label(label.split(['"', '\'', ';', ' ', '/', '>']).next()?.as_bytes())
}
