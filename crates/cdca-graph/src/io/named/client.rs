//! The HTTP client, with the proxy and the certificates that the environment names.

use std::env;

use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

use crate::Patience;

/// A client for the files below `url`, or the reason that there can be none.
pub(super) fn client(url: &str, patience: Patience) -> Result<Agent, String> {
    let timeout = Some(patience.timeout);
    let config = Agent::config_builder()
        .proxy(proxy_for(url, |name| env::var(name).ok())?)
        .tls_config(TlsConfig::builder().root_certs(trusted_roots()).build())
        .timeout_resolve(timeout)
        .timeout_connect(timeout)
        .timeout_per_read(timeout)
        .timeout_per_write(timeout);
    Ok(config.build().into())
}

/// Mozilla's roots, and those of the system or of `SSL_CERT_FILE` and `SSL_CERT_DIR`.
fn trusted_roots() -> RootCerts {
    let local = rustls_native_certs::load_native_certs();
    for error in &local.errors {
        tracing::warn!("some certificates were not read: {error}");
    }
    let roots = local.certs.iter().chain(webpki_root_certs::TLS_SERVER_ROOT_CERTS);
    roots.map(|root| Certificate::from_der(root).to_owned()).into()
}

/// The scheme's own variable comes before `all_proxy`, as in curl and pip. ureq would take them the other way round.
fn proxy_for(url: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Option<Proxy>, String> {
    let in_either_case = |name: &str| {
        [name.to_owned(), name.to_uppercase()].iter().filter_map(|name| variable(name)).find(|value| !value.is_empty())
    };
    let mut names = ["http_proxy", "all_proxy", "https_proxy"];
    if url.to_lowercase().starts_with("https:") {
        names.reverse();
    }
    let Some((name, address)) = names.into_iter().find_map(|name| Some((name, in_either_case(name)?))) else {
        return Ok(None);
    };
    // The address stays out of the message, as it may hold a password.
    let proxy = with_exceptions(&address, &in_either_case("no_proxy").unwrap_or_default());
    proxy.map(Some).map_err(|_| format!("{name} is not the address of an HTTP or SOCKS proxy"))
}

fn with_exceptions(address: &str, no_proxy: &str) -> Result<Proxy, ureq::Error> {
    let parsed = Proxy::new(address)?;
    let mut proxy = Proxy::builder(parsed.protocol()).host(parsed.host()).port(parsed.port());
    if let Some(username) = parsed.username() {
        proxy = proxy.username(username).password(parsed.password().unwrap_or_default());
    }
    no_proxy.split(',').fold(proxy, |proxy, host| proxy.no_proxy(host.trim())).build()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The host of the proxy that a request would go to. Nothing is sent.
    fn chosen(url: &str, variables: &[(&str, &str)]) -> Result<Option<String>, String> {
        let variable = |name: &str| variables.iter().find(|set| set.0 == name).map(|set| set.1.to_owned());
        let proxy = proxy_for(url, variable)?.filter(|proxy| !proxy.is_no_proxy(&url.parse().unwrap()));
        Ok(proxy.map(|proxy| proxy.host().to_owned()))
    }

    #[test]
    fn the_most_specific_variable_names_the_proxy() {
        let all = [("all_proxy", "socks5://all:1"), ("http_proxy", "plain:2"), ("HTTPS_PROXY", "http://a:b@secure")];
        assert_eq!(chosen("http://mirror/", &all), Ok(Some("plain".into())));
        assert_eq!(chosen("https://mirror/", &all), Ok(Some("secure".into())));
        assert_eq!(chosen("https://mirror/", &all[..2]), Ok(Some("all".into())));
        assert_eq!(chosen("http://mirror/", &[all[1], ("no_proxy", "other, mirror")]), Ok(None));
        assert_eq!(chosen("http://mirror/", &[("http_proxy", "")]), Ok(None));
    }

    #[test]
    fn a_proxy_that_cannot_be_used_is_not_bypassed() {
        let refusal = chosen("http://mirror/", &[("http_proxy", "gopher://me:secret@proxy")]).unwrap_err();
        assert!(refusal.contains("http_proxy") && !refusal.contains("secret"));
    }
}
