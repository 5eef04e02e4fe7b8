//! Makes one message of a prompt's content blocks.

use agent_client_protocol_schema::v1::{ContentBlock, EmbeddedResource, EmbeddedResourceResource as Contents};
use base64::prelude::{BASE64_STANDARD, Engine};
use harness_agent::{Prompt, PromptImage};
use harness_workspace::text::fenced;
use url::Url;

/// Clients split a sentence into blocks at each mention, so the blocks are joined in order. Embedded text goes last.
pub fn read(blocks: Vec<ContentBlock>) -> Result<Prompt, String> {
    let (mut prompt, mut embedded) = (Prompt::default(), String::new());
    for block in blocks {
        match block {
            ContentBlock::Text(block) => prompt.text += &block.text,
            ContentBlock::Image(image) => {
                prompt.images.push(decode(format!("Image {}", prompt.images.len() + 1), &image.data)?)
            }
            // As a mention, the file is attached under the same rules as any other.
            ContentBlock::ResourceLink(link) => {
                add_word(&mut prompt.text, &name(&link.uri, |path| format!("@\"{path}\"")))
            }
            ContentBlock::Resource(EmbeddedResource { resource: Contents::TextResourceContents(file), .. }) => {
                let name = name(&file.uri, |path| path);
                add_word(&mut prompt.text, &name);
                embedded += &format!("\n\n{name}\n{}", fenced(&file.text));
            }
            ContentBlock::Resource(EmbeddedResource { resource: Contents::BlobResourceContents(file), .. }) => {
                prompt.images.push(decode(file.uri, &file.blob)?);
            }
            _ => return Err("A prompt can hold text, images and files, but not audio.".to_owned()),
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

fn decode(name: String, base64: &str) -> Result<PromptImage, String> {
    let bytes = BASE64_STANDARD.decode(base64).map_err(|cause| format!("{name} is not valid base64: {cause}"))?;
    Ok(PromptImage { name, bytes })
}
