//! Shows the model what is not plain text: an image, a PDF, a notebook or a web page.

use std::sync::Arc;

use harness_media::{Conversion, Converted, MediaError, MediaFormat};
use harness_workspace::checkpoint::BlobStore;
use harness_workspace::text::{self, PageRequest};
use harness_workspace::{Masker, Workspace, WorkspacePath};

use super::call::{Call, Output};
use crate::error::{Error, Result};
use crate::runtime::blocking;

/// Room for what a page of text has around it.
const FRAME_BYTES: usize = 200;

/// Which part of something to show, and within what limits.
pub(crate) struct Viewer {
    pub masker: Masker,
    pub blobs: Arc<BlobStore>,
    pub budget: usize,
    pub lines: PageRequest,
    /// A PDF's pages or a notebook's cells, as the model wrote them.
    pub pages: Option<String>,
}

impl Viewer {
    pub(super) fn for_call(call: &Call<'_>, lines: PageRequest, pages: Option<String>) -> Self {
        let (blobs, budget) = (call.context.memory.blobs(), call.result_budget());
        // Models fill in an optional field that they do not need.
        let pages = pages.filter(|pages| !matches!(pages.trim(), "" | "0"));
        Self { masker: call.masker(), blobs, budget, lines, pages }
    }

    /// `None` for a file that is to be read as text.
    pub async fn file(&self, workspace: &Workspace, path: &WorkspacePath, max_bytes: u64) -> Result<Option<Output>> {
        let (workspace, file) = (workspace.clone(), path.clone());
        let read = move || {
            let format = MediaFormat::of(file.absolute(), &workspace.read_start(&file, MediaFormat::SIGNATURE_BYTES)?);
            format.map(|format| Ok::<_, Error>((format, workspace.read(&file, max_bytes)?))).transpose()
        };
        let Some((format, bytes)) = blocking(read).await? else { return Ok(None) };
        match harness_media::convert(self.conversion(format.clone(), bytes)?).await {
            // A merge conflict, say, can only be mended in the text.
            Err(MediaError::Damaged(_)) if format == MediaFormat::Notebook => Ok(None),
            Err(cause) => Err(unreadable(path, &cause)),
            Ok(converted) => self.show(&format, converted).await.map(Some),
        }
    }

    pub(super) fn conversion(&self, format: MediaFormat, bytes: Vec<u8>) -> Result<Conversion> {
        let pages = self.pages.as_ref().filter(|_| format.has_parts());
        let selection = pages.map(|pages| pages.parse()).transpose().map_err(|cause: String| Error::new(cause))?;
        Ok(Conversion { format, bytes, selection, budget_bytes: self.budget.saturating_sub(FRAME_BYTES) })
    }

    pub(super) async fn show(&self, format: &MediaFormat, Converted { text, mut images }: Converted) -> Result<Output> {
        let masked = self.masker.mask(&text);
        let is_whole = masked.len() <= self.budget && self.lines.start_line.is_none_or(|line| line <= 1);
        let mut shown = match *format == MediaFormat::Image || is_whole {
            true => masked.to_string(),
            false => text::page(&masked, self.lines, self.budget)?,
        };
        if masked != text && !images.is_empty() {
            images.clear();
            shown += "\n[The images are left out, because they could show the secret that is masked here.]";
        }
        let blobs = self.blobs.clone();
        let images = blocking(move || images.iter().map(|image| blobs.put(image)).collect::<Result<_, _>>()).await?;
        Ok(Output { images, ..shown.into() })
    }
}

pub(super) fn unreadable(name: impl std::fmt::Display, cause: &MediaError) -> Error {
    Error::new(format!("{name} cannot be read: {cause}"))
}
