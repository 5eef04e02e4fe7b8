//! Makes one message of a prompt's content blocks.

use base64::prelude::{BASE64_STANDARD, Engine};
use harness_agent::{Attachment, Prompt};
use harness_workspace::text::fenced;
use serde::Deserialize;
use url::Url;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Block {
    Text { text: String },
    Image { data: String },
    ResourceLink { uri: String },
    Resource { resource: Resource },
}

#[derive(Deserialize)]
pub struct Resource {
    uri: String,
    text: Option<String>,
    blob: Option<String>,
}

/// Clients cut a sentence at each mention, so the pieces join as they are, and embedded text follows the sentence.
pub fn read(blocks: Vec<Block>) -> Result<Prompt, String> {
    let (mut prompt, mut embedded) = (Prompt::default(), String::new());
    for block in blocks {
        match block {
            Block::Text { text } => prompt.text += &text,
            Block::Image { data } => prompt.images.push(decode(format!("Image {}", prompt.images.len() + 1), &data)?),
            // As a mention, the file is attached under the same rules as any other.
            Block::ResourceLink { uri } => add_word(&mut prompt.text, &name(&uri, |path| format!("@\"{path}\""))),
            Block::Resource { resource: Resource { uri, text: Some(text), .. } } => {
                let name = name(&uri, |path| path);
                add_word(&mut prompt.text, &name);
                embedded += &format!("\n\n{name}\n{}", fenced(&text));
            }
            Block::Resource { resource: Resource { uri, blob, .. } } => {
                prompt.images.push(decode(uri, &blob.unwrap_or_default())?);
            }
        }
    }
    prompt.text += &embedded;
    prompt.check().map_err(|error| error.to_string())?;
    Ok(prompt)
}

fn add_word(text: &mut String, word: &str) {
    if text.ends_with(|last: char| !last.is_whitespace()) {
        text.push(' ');
    }
    text.push_str(word);
}

/// A file goes by its path, followed by the fragment that names its lines. Anything else goes by its URI.
fn name(uri: &str, write_path: impl FnOnce(String) -> String) -> String {
    let url = Url::parse(uri).ok().filter(|url| url.scheme() == "file");
    let Some((path, url)) = url.and_then(|url| Some((url.to_file_path().ok()?, url))) else { return uri.to_owned() };
    write_path(path.to_string_lossy().into_owned()) + &url.fragment().map(|it| format!("#{it}")).unwrap_or_default()
}

fn decode(name: String, base64: &str) -> Result<Attachment, String> {
    let bytes = BASE64_STANDARD.decode(base64).map_err(|cause| format!("{name} is not valid base64: {cause}"))?;
    Ok(Attachment { name, bytes })
}
