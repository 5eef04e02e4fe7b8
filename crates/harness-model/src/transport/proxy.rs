//! Whether requests go through a proxy, and which.

use reqwest::Url;

use super::loopback::is_loopback;
use crate::error::ModelError;

/// The editor's proxy settings.
#[derive(Default, Clone, PartialEq, Eq)]
pub struct Proxy {
    /// Empty means the proxy variables, and then the system's settings.
    pub url: String,
    /// Hosts to reach directly, each with its subdomains and an optional port. `*` is every host.
    pub no_proxy: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum ProxyRoute {
    Direct,
    System,
    Via(Url),
}

impl Proxy {
    pub(crate) fn route(&self, target: &Url) -> Result<ProxyRoute, ModelError> {
        if is_loopback(target) || self.no_proxy.iter().any(|entry| covers(entry, target)) {
            return Ok(ProxyRoute::Direct);
        }
        let typed = self.url.trim();
        if typed.is_empty() {
            return Ok(ProxyRoute::System);
        }
        // The URL may hold a password, so errors do not repeat it.
        match Url::parse(&if typed.contains("://") { typed.to_owned() } else { format!("http://{typed}") }) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(ProxyRoute::Via(url)),
            Ok(url) => Err(ModelError::BadProxy { cause: format!("{} proxies are not supported", url.scheme()) }),
            Err(error) => Err(ModelError::BadProxy { cause: error.to_string() }),
        }
    }
}

fn covers(entry: &str, target: &Url) -> bool {
    let entry = entry.trim().to_ascii_lowercase();
    let port = format!(":{}", target.port_or_known_default().unwrap_or_default());
    let domain = entry.strip_suffix(&port).unwrap_or(&entry).trim_start_matches(['*', '.']);
    let subdomain = target.host_str().and_then(|host| host.strip_suffix(domain));
    entry == "*" || subdomain.is_some_and(|subdomain| subdomain.is_empty() || subdomain.ends_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loopback_and_listed_hosts_are_reached_directly() {
        let no_proxy = ["*.corp.example", "Models.example:8443", ""].map(str::to_owned).into();
        let proxy = Proxy { url: "proxy.example:3128".to_owned(), no_proxy };
        let route = |target| proxy.route(&Url::parse(target).unwrap()).unwrap();
        for direct in ["http://localhost", "http://[::1]", "https://a.corp.example", "https://models.example:8443"] {
            assert_eq!(route(direct), ProxyRoute::Direct, "{direct}");
        }
        for proxied in ["https://notcorp.example", "https://models.example", "http://localhost.example"] {
            assert_eq!(route(proxied), ProxyRoute::Via(Url::parse("http://proxy.example:3128").unwrap()), "{proxied}");
        }
    }

    #[test]
    fn an_empty_setting_defers_to_the_system_and_a_bad_one_keeps_its_password() {
        let target = Url::parse("https://models.example").unwrap();
        assert_eq!(Proxy::default().route(&target), Ok(ProxyRoute::System));
        let socks = Proxy { url: "socks5://user:hunter2@proxy.example".to_owned(), no_proxy: Vec::new() };
        let text = socks.route(&target).unwrap_err().to_string();
        assert!(text.contains("socks5") && !text.contains("hunter2"), "{text}");
    }
}
