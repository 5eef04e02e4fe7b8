//! A Jupyter notebook's cells and their outputs.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::Value;

use crate::parts::{self, Paginated};
use crate::{Converted, MediaError, PartRange, picture};

const MAX_OUTPUT_BYTES: usize = 4000;
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const HEADING: &str =
    "[A notebook's cells. To edit one, find its lines with search_text: the file holds them as JSON.]\n";

#[derive(Deserialize)]
struct Notebook {
    cells: Vec<Value>,
}

pub(crate) fn convert(bytes: &[u8], selection: Option<PartRange>, budget: usize) -> Result<Converted, MediaError> {
    let notebook: Notebook = serde_json::from_slice(bytes).map_err(MediaError::damaged)?;
    let mut shown = parts::show(&notebook, selection, budget.saturating_sub(HEADING.len()))?;
    shown.text.insert_str(0, HEADING);
    Ok(shown)
}

impl Paginated for Notebook {
    const NOUN: &str = "cell";

    fn count(&self) -> usize {
        self.cells.len()
    }

    fn text(&self, index: usize) -> String {
        let cell = &self.cells[index];
        let source = without_base64(&joined(&cell["source"], ""));
        let mut text = format!("[{}]\n{}", cell["cell_type"].as_str().unwrap_or("raw"), source.trim_end());
        for output in outputs(cell) {
            let plain = without_base64(&anstream::adapter::strip_str(&describe(output)).to_string());
            text += &format!("\n[output]\n{}", cut_short(plain.trim_end()));
        }
        if encoded_images(cell).next().is_some() {
            text += &format!("\n[pages=\"{}\" shows this cell's images]", index + 1);
        }
        text
    }

    fn images(&self, index: usize, _: &str, is_singled_out: bool) -> Vec<Vec<u8>> {
        let decode = |encoded: &Value| {
            let encoded: String = joined(encoded, "").split_whitespace().collect();
            Some(picture::fit(BASE64_STANDARD.decode(encoded).ok()?).ok()?.file)
        };
        encoded_images(&self.cells[index]).filter(|_| is_singled_out).filter_map(decode).collect()
    }
}

fn outputs(cell: &Value) -> impl Iterator<Item = &Value> {
    cell["outputs"].as_array().into_iter().flatten()
}

fn encoded_images(cell: &Value) -> impl Iterator<Item = &Value> {
    let attachments = cell["attachments"].as_object().into_iter().flat_map(|named| named.values());
    let bundles = outputs(cell).map(|output| &output["data"]).chain(attachments);
    bundles.filter_map(|bundle| IMAGE_TYPES.iter().find_map(|kind| bundle.get(kind)))
}

fn describe(output: &Value) -> String {
    let data = &output["data"];
    match output["output_type"].as_str() {
        Some("stream") => joined(&output["text"], ""),
        // The cause comes first, because a long traceback is cut.
        Some("error") => {
            let [name, value, trace] = ["ename", "evalue", "traceback"].map(|key| joined(&output[key], "\n"));
            format!("{name}: {value}\n{trace}")
        }
        _ => match ["text/markdown", "text/plain"].iter().find_map(|kind| data.get(kind)) {
            Some(text) => joined(text, ""),
            None => data.as_object().into_iter().flatten().map(|(kind, _)| format!("({kind})")).collect(),
        },
    }
}

/// Cuts between words, because half a secret could not be masked.
fn cut_short(output: &str) -> String {
    if output.len() <= MAX_OUTPUT_BYTES {
        return output.to_owned();
    }
    let start = output[..output.floor_char_boundary(MAX_OUTPUT_BYTES)].trim_end_matches(|c: char| !c.is_whitespace());
    format!("{start}[… {} more bytes; search_text finds them]", output.len() - start.len())
}

/// A text is stored as one string, or as a list of them.
fn joined(text: &Value, separator: &str) -> String {
    match text {
        Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(separator),
        text => text.as_str().unwrap_or_default().to_owned(),
    }
}

/// Empties the `data:` URLs that a pasted image leaves in a cell.
fn without_base64(text: &str) -> String {
    let mut pieces = text.split(";base64,");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "+/=".contains(c));
        text + ";base64," + if rest.len() < piece.len() { "…" } else { "" } + rest
    })
}
