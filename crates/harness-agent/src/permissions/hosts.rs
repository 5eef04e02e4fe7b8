//! The hosts that rules, settings and cards name.

use url::{Host, Url};

/// The narrowest usual name for where `url` leads. A machine that goes by an address or by `localhost` runs unrelated
/// services on its ports, so its name always has one.
pub(crate) fn host_of(url: &Url) -> String {
    let name = name_of(url);
    let is_site = url.domain().is_some() && name.contains('.');
    match url.port().or(url.port_or_known_default().filter(|_| !is_site)) {
        Some(port) => format!("{name}:{port}"),
        None => name.to_owned(),
    }
}

fn name_of(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_end_matches('.')
}

/// `example.com`, with an optional `*.` before it for its subdomains, and an optional port after it.
#[derive(Debug, Clone)]
pub(super) struct HostPattern {
    name: String,
    is_for_subdomains: bool,
    port: Option<u16>,
}

impl HostPattern {
    pub fn parse(written: &str) -> Option<Self> {
        let (name, port) = match written.rsplit_once(':').filter(|_| !written.ends_with(']')) {
            Some((name, port)) => (name, Some(port.parse().ok()?)),
            None => (written, None),
        };
        let parent = name.strip_prefix("*.");
        let name = Host::parse(parent.unwrap_or(name).trim_end_matches('.')).ok()?.to_string();
        (!name.contains('*')).then_some(Self { name, is_for_subdomains: parent.is_some(), port })
    }

    pub fn covers(&self, url: &Url) -> bool {
        let prefix = name_of(url).strip_suffix(&self.name);
        prefix.is_some_and(|prefix| if self.is_for_subdomains { prefix.ends_with('.') } else { prefix.is_empty() })
            && self.port.is_none_or(|port| Some(port) == url.port_or_known_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(pattern: &str, url: &str) -> bool {
        HostPattern::parse(pattern).unwrap().covers(&url.parse().unwrap())
    }

    #[test]
    fn a_pattern_covers_its_host_however_that_is_spelt_and_no_other() {
        for (pattern, url, expected) in [
            ("Docs.Example", "http://DOCS.example.:8080/a", true),
            ("docs.example", "https://notdocs.example", false),
            ("docs.example", "https://a.docs.example", false),
            ("docs.example", "https://docs.example.other.example", false),
            ("*.docs.example", "https://a.b.docs.example", true),
            ("*.docs.example", "https://notdocs.example", false),
            ("docs.example:443", "https://docs.example", true),
            ("docs.example:443", "http://docs.example", false),
            ("bücher.example", "https://xn--bcher-kva.example", true),
            ("127.0.0.1", "http://0x7f.1", true),
            ("[::1]", "http://[0::1]:3000", true),
        ] {
            assert_eq!(covers(pattern, url), expected, "{pattern} {url}");
        }
        for wrong in ["", "*", "https://docs.example", "docs.example/guide", "docs.example:x", "a*.example"] {
            assert!(HostPattern::parse(wrong).is_none(), "{wrong}");
        }
    }

    #[test]
    fn a_cards_host_covers_its_address() {
        for (url, host) in [
            ("https://docs.example./a", "docs.example"),
            ("https://docs.example:8443", "docs.example:8443"),
            ("http://localhost", "localhost:80"),
            ("https://[::1]", "[::1]:443"),
        ] {
            assert_eq!(host_of(&url.parse().unwrap()), host);
            assert!(covers(host, url));
        }
    }
}
