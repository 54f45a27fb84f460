//! Reads a URL into libpq's parameters, also as other tools write it.

use percent_encoding::percent_decode_str;

use super::settings::{Settings, unusable};
use crate::{Error, Result};

/// What only tunes another tool's driver or pool, or tells it of a pooler.
const OF_OTHER_TOOLS: [&str; 16] = [
    "pgbouncer",
    "supa",
    "workaround",
    "connection_limit",
    "pool_mode",
    "pool_timeout",
    "pool_max_conns",
    "pool_min_conns",
    "socket_timeout",
    "statement_cache_size",
    "prepared_statement_cache_size",
    "prepare_threshold",
    "prepareThreshold",
    "default_query_exec_mode",
    "uselibpqcompat",
    "reWriteBatchedInserts",
];

/// The rest of a text that starts as `postgresql://`, `postgres+driver://` or `jdbc:postgresql://` do.
pub(in crate::store::backend) fn after_scheme(text: &str) -> Option<&str> {
    let (scheme, rest) = text.strip_prefix("jdbc:").unwrap_or(text).split_once("://")?;
    matches!(scheme.split('+').next()?, "postgresql" | "postgres").then_some(rest)
}

/// `url` is what follows the scheme.
pub(super) fn parse(url: &str) -> Result<Settings> {
    // A password may hold `?`, so the query starts after the credentials.
    let has_credentials = |(before, _): &(&str, &str)| !before.contains('=') || !before.contains('?');
    let (credentials, rest) = url.split_once('@').filter(has_credentials).unwrap_or(("", url));
    let (address, query) = rest.split_once('?').unwrap_or((rest, ""));
    if address.contains('@') {
        return Err(Error::invalid(
            "The PostgreSQL URL has more than one `@`. Write `@` in a password as %40.",
        ));
    }
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let (authority, database) = address.split_once('/').unwrap_or((address, ""));
    let mut settings = Settings::default();
    for (key, value) in [("user", user), ("password", password), ("dbname", database)] {
        if !value.is_empty() {
            settings.set(key, percent_decode_str(value).collect::<Vec<_>>());
        }
    }
    let decoded = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
    let (mut hosts, mut ports, mut addresses, mut implied) =
        (Vec::new(), Vec::new(), Vec::new(), Settings::default());
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (key, value) = pair.split_once('=').ok_or_else(|| unusable("a parameter has no `=`"))?;
        let list = || decoded(value).split(',').map(str::to_owned).collect::<Vec<_>>();
        match (&*decoded(key), value) {
            ("host", _) => hosts.extend(list().iter().map(|host| host_and_port(host))),
            ("port", _) => ports.extend(list()),
            ("hostaddr", _) => addresses.extend(list()),
            ("ssl" | "requiressl", "true" | "1") => implied.set("sslmode", "require"),
            ("ssl", "false" | "0") => implied.set("sslmode", "disable"),
            ("requiressl", "0") => {}
            ("ssl", mode) => implied.set("sslmode", mode),
            ("currentSchema", _) => implied.set("schema", decoded(value)),
            ("keepalives_retries", _) => implied.set("keepalives_count", value),
            (key, _) if OF_OTHER_TOOLS.contains(&key) => {}
            (key, _) => settings.set(key, percent_decode_str(value).collect::<Vec<_>>()),
        }
    }
    let in_authority = authority.split(',').map(host_and_port).map(|(host, port)| (decoded(&host), port));
    let (hosts, ports) = joined(in_authority.collect(), hosts, ports);
    for (key, list) in [("host", hosts), ("port", ports), ("hostaddr", addresses)] {
        if list.iter().any(|item| !item.is_empty()) {
            settings.set(key, list.join(","));
        }
    }
    Ok(settings.or(implied))
}

/// A host and its port, either of which may be empty.
type Place = (String, String);

fn host_and_port(text: &str) -> Place {
    let is_plain = !text.starts_with(['/', '[']) && text.matches(':').count() == 1;
    let (host, port) = match text.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((host, rest)) => (host, rest.strip_prefix(':').unwrap_or(rest)),
        None => text.split_once(':').filter(|_| is_plain).unwrap_or((text, "")),
    };
    (host.to_owned(), port.to_owned())
}

/// The hosts and the ports. The query's come first, as in libpq; the other hosts are still tried after them.
fn joined(in_authority: Vec<Place>, in_query: Vec<Place>, ports: Vec<String>) -> (Vec<String>, Vec<String>) {
    let (own_hosts, own_ports): (Vec<_>, Vec<_>) = in_authority.iter().cloned().unzip();
    let ports = if ports.is_empty() { own_ports } else { ports };
    if in_query.is_empty() {
        return (own_hosts, ports);
    }
    let port_of = |index: usize| ports.get(index).or(ports.first()).cloned().unwrap_or_default();
    let with_port =
        |(index, (host, port)): (usize, Place)| (host, if port.is_empty() { port_of(index) } else { port });
    let others = in_authority.into_iter().filter(|(host, _)| !host.is_empty());
    in_query.into_iter().enumerate().map(with_port).chain(others).unzip()
}
