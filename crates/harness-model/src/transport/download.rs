//! Fetching one address, for a caller that decides about each redirect itself.

use std::time::Duration;

use reqwest::Url;
use reqwest::header::{ACCEPT, CONTENT_TYPE, LOCATION};

use super::failure::root_cause;
use super::proxy::Proxy;

const MAX_BYTES: usize = 16 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(30);
const PREFERRED_TYPES: &str = "text/markdown, text/html;q=0.9, */*;q=0.8";

pub enum Download {
    Redirect(Url),
    /// With any other status, since an error's body may say what to do.
    Answer {
        url: Url,
        status: u16,
        content_type: String,
        body: Vec<u8>,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum DownloadError {
    #[error("it is larger than the limit of {} MiB.", MAX_BYTES >> 20)]
    TooLarge,
    #[error("it did not arrive within {} seconds.", TIME_LIMIT.as_secs())]
    TooSlow,
    #[error("{0}")]
    Failed(String),
}

impl From<reqwest::Error> for DownloadError {
    fn from(error: reqwest::Error) -> Self {
        Self::Failed(format!("{}.", root_cause(&error.without_url())))
    }
}

impl Proxy {
    /// Sends no key and no cookie, and contacts no other origin.
    pub async fn download(&self, url: &Url) -> Result<Download, DownloadError> {
        let get = async {
            let client = self.client_for(url).await.map_err(|cause| DownloadError::Failed(cause.to_string()))?;
            read(client.get(url.clone()).header(ACCEPT, PREFERRED_TYPES).send().await?).await
        };
        tokio::time::timeout(TIME_LIMIT, get).await.unwrap_or(Err(DownloadError::TooSlow))
    }
}

async fn read(mut response: reqwest::Response) -> Result<Download, DownloadError> {
    let header =
        |name| response.headers().get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned());
    let (url, status, content_type) = (response.url().clone(), response.status(), header(CONTENT_TYPE));
    if let Some(target) = header(LOCATION).filter(|_| status.is_redirection()) {
        let no_address = |cause| DownloadError::Failed(format!("it redirects to no valid address ({cause})."));
        return url.join(&target).map(Download::Redirect).map_err(no_address);
    }
    if response.content_length().is_some_and(|length| length > MAX_BYTES as u64) {
        return Err(DownloadError::TooLarge);
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_BYTES {
            return Err(DownloadError::TooLarge);
        }
    }
    Ok(Download::Answer { url, status: status.as_u16(), content_type: content_type.unwrap_or_default(), body })
}
