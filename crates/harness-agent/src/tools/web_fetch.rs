use std::sync::LazyLock;

use harness_media::{Converted, MediaFormat, WebContent};
use harness_model::Download;
use harness_protocol::ToolStatus;
use harness_workspace::text::{self, PageRequest, shorten};
use harness_workspace::{Masker, masks_in, private};
use percent_encoding::percent_decode_str;
use regex::Regex;
use url::Url;

use super::call::{Call, Output, Prepared};
use super::media::{Viewer, unreadable};
use super::{Tool, kept_output};
use crate::catalog;
use crate::effect::Effect;
use crate::error::{Error, Result};
use crate::runtime::blocking;

const MAX_URL_BYTES: usize = 8192;
const MAX_REDIRECTS: usize = 10;
const MAX_ERROR_BYTES: usize = 1000;

pub(super) const TOOL: Tool = Tool {
    kind: &catalog::WEB_FETCH,
    description: "Fetch a web page as Markdown, or a PDF or image.",
    schema: super::arguments::schema::<Arguments>,
    available: |context| context.settings.sandbox_network,
    prepare: |call| Box::pin(prepare(call)),
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    url: String,
    start_line: Option<usize>,
    start_column: Option<usize>,
    pages: Option<String>,
}

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { url, start_line, start_column, pages } = call.arguments()?;
    let mut redirects = call.redirects();
    if redirects.len() > MAX_REDIRECTS {
        return Err(Error::new(format!("{url} redirects more than {MAX_REDIRECTS} times.")));
    }
    let redirect = redirects.pop();
    let is_redirect = redirect.is_some();
    let url = redirect.map_or_else(|| parse(url.trim(), &call.masker()), Ok)?;
    check(&url)?;
    let viewer = Viewer::for_call(call, PageRequest { start_line, end_line: None, start_column }, pages);
    Prepared::new(Effect::Network { url: url.clone(), is_redirect }, async move {
        let download = call.context.proxy.download(&url).await;
        match download.map_err(|cause| Error::new(format!("{url} could not be fetched: {cause}")))? {
            Download::Redirect(target) => Ok(Output { redirect: Some(target), ..String::new().into() }),
            Download::Answer { url: last, status, content_type, body } => {
                let mut output = show(call, viewer, &last, status, content_type, body).await?;
                if is_redirect || last.path() != url.path() {
                    output.text.insert_str(
                        0,
                        &format!("[Redirected to {}]\n", shorten(&call.masker().mask(last.as_str()), 500)),
                    );
                }
                Ok(output)
            }
        }
    })
}

/// The host learns the whole address. One that a server chose needs no such check, and is often signed.
fn parse(written: &str, masker: &Masker) -> Result<Url> {
    let holds_secret = |text: &str| masks_in(text).next().is_some() || masker.mask(text) != text;
    if holds_secret(written) || holds_secret(&percent_decode_str(written).decode_utf8_lossy()) {
        return Err(Error::new("Not fetched: the URL holds a secret, or a mask for one. Leave that part out."));
    }
    Url::parse(written).map_err(|cause| Error::new(format!("That is no URL ({cause}). Give all of it, from https://.")))
}

fn check(url: &Url) -> Result<()> {
    let flaw = if !matches!(url.scheme(), "http" | "https") {
        "only http and https addresses are fetched".to_owned()
    } else if !url.username().is_empty() || url.password().is_some() {
        // On a card, the name would pass for the host.
        "the address has a user name or a password".to_owned()
    } else if url.as_str().len() > MAX_URL_BYTES {
        format!("the address is longer than {MAX_URL_BYTES} bytes")
    } else {
        return Ok(());
    };
    Err(Error::new(format!("Not fetched: {flaw}.")))
}

async fn show(call: &Call<'_>, viewer: Viewer, url: &Url, status: u16, kind: String, body: Vec<u8>) -> Result<Output> {
    let not_text =
        format!("{url} is binary ({}, {} bytes). Download it with a command.", shorten(&kind, 100), body.len());
    let address = url.clone();
    let converted = match blocking(move || WebContent::of(&address, &kind, body)).await {
        WebContent::Text(text) => Ok((None, Converted { text, images: Vec::new() })),
        WebContent::Binary => Err(Error::new(not_text)),
        WebContent::ToConvert(format, bytes) => {
            let converted = harness_media::convert(viewer.conversion(format.clone(), bytes)?).await;
            converted.map(|converted| (Some(format), converted)).map_err(|cause| unreadable(url, &cause))
        }
    };
    if status >= 300 {
        let said = converted.map(|(_, converted)| converted.text).unwrap_or_default();
        let text = format!(
            "The server answered with status {status}.\n{}",
            shorten(&mask_markdown(&viewer.masker, &said), MAX_ERROR_BYTES)
        );
        return Ok(Output { status: ToolStatus::Failed, ..text.into() });
    }
    match converted? {
        (None | Some(MediaFormat::Html { .. }), Converted { text, .. }) => {
            page(call, viewer, text).await.map(Output::from)
        }
        (Some(format), converted) => viewer.show(&format, converted).await,
    }
}

/// A long text is kept, so that the model can search it instead of reading it all.
async fn page(call: &Call<'_>, Viewer { masker, lines, budget, .. }: Viewer, text: String) -> Result<String> {
    if text.trim().is_empty() {
        return Ok("[The page has no text. Its scripts are not run.]".to_owned());
    }
    let (path, file) = (kept_output::path_of(call), call.context.memory.output_file(&call.reference.item));
    blocking(move || {
        let text = mask_markdown(&masker, &text);
        let is_kept = text.len() > budget && private::replace_file(&file, text.as_bytes()).is_ok();
        let place = if is_kept { format!("[All of it is at {path}]\n") } else { String::new() };
        Ok(format!("{place}{}", text::page(&text, lines, budget.saturating_sub(place.len()))?))
    })
    .await
}

/// Markdown puts a backslash before `_` and `*`, which would hide a secret that has one. Such a page loses its escapes.
fn mask_markdown(masker: &Masker, text: &str) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\([[:punct:]])").expect("a valid pattern"));
    let masked = masker.mask(text);
    let bare = ESCAPE.replace_all(&masked, "$1");
    let masked_bare = masker.mask(&bare);
    if masked_bare == bare { masked.to_string() } else { masked_bare.into_owned() }
}
