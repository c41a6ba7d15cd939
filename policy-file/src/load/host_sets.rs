//! The names that stand for several entries of a host list.

use std::env;

use gofence_policy_core::HostPattern;

const REGISTRIES: &str = include_str!("../../presets/registries.txt");

/// Each may hold a list of URLs. The mirrors count, since a package manager goes nowhere else.
const PROXY_VARIABLES: &str = "http_proxy https_proxy all_proxy goproxy npm_config_proxy npm_config_https_proxy
    npm_config_registry yarn_npm_registry_server pip_proxy pip_index_url pip_extra_index_url uv_index_url
    uv_default_index cargo_http_proxy";

/// `name` starts with `@`.
pub(super) fn members(name: &str) -> Result<Vec<String>, String> {
    match name {
        "@registries" => {
            let lines = REGISTRIES.lines().filter(|line| !line.starts_with('#'));
            Ok(lines
                .flat_map(str::split_ascii_whitespace)
                .map(str::to_owned)
                .collect())
        }
        "@proxies" => Ok(proxies()),
        _ => Err("the sets of hosts are @registries and @proxies".into()),
    }
}

fn proxies() -> Vec<String> {
    let mut found = Vec::new();
    for name in PROXY_VARIABLES.split_ascii_whitespace() {
        for value in [env::var(name), env::var(name.to_ascii_uppercase())]
            .into_iter()
            .flatten()
        {
            found.extend(value.split([',', '|', ' ']).filter_map(host_and_port));
        }
    }
    found.sort();
    found.dedup();
    found
}

/// Leaves out the URL's credentials, and what is no address, such as GOPROXY's `direct`.
fn host_and_port(url: &str) -> Option<String> {
    let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
    let host = rest.split('/').next()?.rsplit('@').next()?;
    let has_port = host
        .rsplit_once(':')
        .is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    let entry = match scheme {
        _ if host.is_empty() || host.starts_with(':') || host.contains(['*', '?']) => return None,
        _ if has_port => host.to_owned(),
        "http" => format!("{host}:80"),
        "https" => format!("{host}:443"),
        _ if scheme.starts_with("socks") => format!("{host}:1080"),
        _ => return None,
    };
    HostPattern::parse(&entry).is_ok().then_some(entry)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proxy_is_one_host_and_one_port() {
        for (url, entry) in [
            ("http://me:p@ss@proxy.corp:3128/", Some("proxy.corp:3128")),
            ("proxy.corp:8080", Some("proxy.corp:8080")),
            ("https://mirror.corp/simple", Some("mirror.corp:443")),
            ("socks5h://[fd00::1]", Some("[fd00::1]:1080")),
            ("direct", None),
            ("file:///srv/modules", None),
            ("http://*:5432", None),
            (":5432", None),
        ] {
            assert_eq!(host_and_port(url).as_deref(), entry, "{url}");
        }
    }

    #[test]
    fn each_registry_is_a_name_with_a_port() {
        for entry in members("@registries").unwrap() {
            let pattern = HostPattern::parse(&entry).unwrap();
            assert!(pattern.is_name() && pattern.ports == (443, 443), "{entry}");
        }
    }
}
