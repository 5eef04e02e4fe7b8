//! The loopback page to which the browser returns after a sign-in.

use std::io;
use std::net::Ipv4Addr;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use reqwest::Url;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

const MAX_REQUEST_BYTES: u64 = 64 << 10;
const PAGE: &str = "HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n\
    You can close this page and go back to Coding Harness.\n";
const NOT_FOUND: &str = "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";

pub(crate) struct Redirect {
    listener: TcpListener,
    pub url: String,
}

impl Redirect {
    /// Port 0 is any free one.
    pub async fn listen(port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        Ok(Self { url: format!("http://{}/callback", listener.local_addr()?), listener })
    }

    /// The URL of the first visit that carries `state`. Browsers also open spare connections and ask for icons.
    pub async fn visit(&self, state: &str) -> io::Result<Url> {
        let mut visits = FuturesUnordered::new();
        loop {
            tokio::select! {
                accepted = self.listener.accept() => visits.push(self.serve(accepted?.0, state)),
                Some(visit) = visits.next() => if let Some(url) = visit { return Ok(url) },
            }
        }
    }

    async fn serve(&self, mut stream: TcpStream, state: &str) -> Option<Url> {
        let mut lines = BufReader::new((&mut stream).take(MAX_REQUEST_BYTES)).lines();
        let first = lines.next_line().await.ok()??;
        while !lines.next_line().await.ok()??.is_empty() {}
        let url = Url::parse(&self.url).ok()?.join(first.split(' ').nth(1)?).ok();
        let url = url.filter(|url| parameter(url, "state").as_deref() == Some(state));
        let _ = stream.write_all(if url.is_some() { PAGE } else { NOT_FOUND }.as_bytes()).await;
        url
    }
}

pub(crate) fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}
