//! A tool's result, as the text and images that a model can take.

use base64::prelude::{BASE64_STANDARD, Engine};
use harness_model::Image;
use serde_json::Value;

const MAX_IMAGES: usize = 8;

pub struct McpResult {
    pub text: String,
    /// Each is a file that [`Image::from_bytes`] accepts.
    pub images: Vec<Vec<u8>>,
    pub is_error: bool,
}

impl McpResult {
    pub(crate) fn read(result: &Value) -> Self {
        let (mut texts, mut images) = (Vec::new(), Vec::new());
        let blocks = result["content"].as_array().map_or(&[][..], Vec::as_slice);
        for block in blocks {
            let block = block.get("resource").unwrap_or(block);
            let field = |name: &str| block[name].as_str();
            let (uri, media_type) = (field("uri"), field("mimeType").unwrap_or("binary"));
            texts.push(match (field("text"), field("data").or(field("blob"))) {
                (Some(text), _) => uri.map_or_else(|| text.to_owned(), |uri| format!("[Resource {uri}]\n{text}")),
                (None, Some(_)) if !media_type.starts_with("image/") => {
                    format!("[{} of type {media_type} cannot be shown.]", uri.unwrap_or("Data"))
                }
                (None, Some(_)) if images.len() == MAX_IMAGES => "[A further image is left out.]".to_owned(),
                (None, Some(data)) => match decode_image(data) {
                    Ok(image) => {
                        images.push(image);
                        format!("[Image {}]", images.len())
                    }
                    Err(cause) => format!("[An image is left out. {cause}]"),
                },
                (None, None) => {
                    let parts: Vec<_> = [uri, field("name"), field("description")].into_iter().flatten().collect();
                    format!("[Link: {}]", parts.join(", "))
                }
            });
        }
        let structured = &result["structuredContent"];
        if !structured.is_null() && !repeats(structured, blocks) {
            texts.push(structured.to_string());
        }
        let text = if texts.is_empty() { "The tool returned nothing.".to_owned() } else { texts.join("\n") };
        Self { text, images, is_error: result["isError"] == true }
    }
}

fn decode_image(data: &str) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let bytes = BASE64_STANDARD.decode(data)?;
    Image::from_bytes(&bytes)?;
    Ok(bytes)
}

/// Most servers send their result twice, for older clients, and the model need not pay for both.
fn repeats(structured: &Value, blocks: &[Value]) -> bool {
    let [block] = blocks else { return false };
    let only_field = structured.as_object().filter(|fields| fields.len() == 1).and_then(|it| it.values().next());
    let parsed = block["text"].as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
    [Some(structured), only_field].into_iter().flatten().any(|value| {
        *value == block["text"] || Some(value) == parsed.as_ref() || value.as_array().is_some_and(|it| it == blocks)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn structured_content_is_sent_unless_the_text_has_it() {
        let text = |text: &str, structured: Value| {
            McpResult::read(&json!({"content": [{"type": "text", "text": text}], "structuredContent": structured})).text
        };
        assert_eq!(text("{ \"a\": 1 }", json!({"a": 1})), "{ \"a\": 1 }");
        assert_eq!(text("one\ntwo", json!({"content": "one\ntwo"})), "one\ntwo");
        assert_eq!(text("Found 1.", json!({"rows": [7]})), "Found 1.\n{\"rows\":[7]}");
        assert_eq!(McpResult::read(&json!({"structuredContent": [1]})).text, "[1]");
    }

    #[test]
    fn what_a_model_cannot_take_is_named() {
        let result = McpResult::read(&json!({"content": [
            {"type": "audio", "mimeType": "audio/wav", "data": "AAAA"},
            {"type": "image", "mimeType": "image/png", "data": "AAAA"},
            {"type": "resource", "resource": {"uri": "a://b", "text": "body"}},
            {"type": "resource_link", "uri": "a://c", "name": "C"}]}));
        assert!(result.images.is_empty());
        for piece in ["audio/wav cannot", "not a PNG", "[Resource a://b]\nbody", "[Link: a://c, C]"] {
            assert!(result.text.contains(piece), "{}", result.text);
        }
    }
}
