//! Parses a URL into libpq's parameters, accepting other tools' spellings too.

use percent_encoding::percent_decode_str;

use super::settings::{Settings, has_variable, unusable};
use crate::Result;

/// Parameters that only configure another tool's driver or pooling, and are ignored.
const OTHER_TOOLS_PARAMETERS: [&str; 16] = [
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

/// What follows a scheme such as `postgresql://`, `postgres+driver://` or `jdbc:postgresql://`.
pub(in crate::store::backend) fn after_scheme(text: &str) -> Option<&str> {
    let (scheme, rest) = text.strip_prefix("jdbc:").unwrap_or(text).split_once("://")?;
    matches!(scheme.split('+').next()?, "postgresql" | "postgres").then_some(rest)
}

/// `url` is what follows the scheme.
pub(super) fn parse(url: &str) -> Result<Settings> {
    let (credentials, rest) = credentials_and_rest(url)?;
    let (address, query) = rest.split_once('?').unwrap_or((rest, ""));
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
            ("port", _) if hosts.len() > 1 => ports.extend(list()),
            ("port", _) => ports = list(),
            ("hostaddr", _) => addresses.extend(list()),
            ("ssl" | "requiressl", "true" | "1") => implied.set("sslmode", "require"),
            ("ssl", "false" | "0") => implied.set("sslmode", "disable"),
            ("requiressl", "0") => {}
            ("ssl", mode) => implied.set("sslmode", mode),
            ("currentSchema", _) => implied.set("search_path", decoded(value)),
            ("ApplicationName", _) => implied.set("application_name", decoded(value)),
            ("connectTimeout", _) => implied.set("connect_timeout", value),
            ("keepalives_retries", _) => implied.set("keepalives_count", value),
            (key, _) if OTHER_TOOLS_PARAMETERS.contains(&key) => {}
            (key, _) => settings.set(key, percent_decode_str(value).collect::<Vec<_>>()),
        }
    }
    let in_authority = authority.split(',').map(host_and_port).map(|(host, port)| (decoded(&host), port));
    let (hosts, ports) = merge_hosts(in_authority.collect(), hosts, ports);
    for (key, list) in [("host", hosts), ("port", ports), ("hostaddr", addresses)] {
        if list.iter().any(|item| !item.is_empty()) {
            settings.set(key, list.join(","));
        }
    }
    Ok(settings.or(implied))
}

/// Splits at the `@` that ends the credentials. A password may contain `?`, `=` or `/`, and a database or a
/// parameter `@`. An ambiguous URL is refused: a wrong split would send a password to another host, or show it.
fn credentials_and_rest(url: &str) -> Result<(&str, &str)> {
    let Some((before, after)) = url.split_once('@') else { return Ok(("", url)) };
    let key = before.split_once('?').and_then(|(_, query)| query.rsplit('&').next()?.split_once('='));
    let is_port = |text: &str| text.parse::<u16>().is_ok();
    let is_ambiguous = match before.split_once('/').map(|(start, _)| start.rsplit_once(':')) {
        _ if key.is_some_and(|(key, _)| has_variable(key)) => return Ok(("", url)),
        Some(None) => return Ok(("", url)),
        Some(Some((_, end))) if is_port(end) => true,
        _ => after.split('?').next().is_some_and(|address| address.contains('@')),
    };
    if is_ambiguous {
        return Err(unusable(
            "it is not clear where its password ends. In a password or a name, write `@` as %40 and `/` as %2F",
        ));
    }
    Ok((before, after))
}

/// A host and its port, either of which may be empty.
type HostPort = (String, String);

fn host_and_port(text: &str) -> HostPort {
    let is_plain = !text.starts_with(['/', '[']) && text.matches(':').count() == 1;
    let (host, port) = match text.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((host, rest)) => (host, rest.strip_prefix(':').unwrap_or(rest)),
        None => text.split_once(':').filter(|_| is_plain).unwrap_or((text, "")),
    };
    (host.to_owned(), port.to_owned())
}

/// Lists the hosts and their ports. The query's come first, as in libpq; the authority's are tried after them.
fn merge_hosts(
    in_authority: Vec<HostPort>,
    in_query: Vec<HostPort>,
    ports: Vec<String>,
) -> (Vec<String>, Vec<String>) {
    let (own_hosts, own_ports): (Vec<_>, Vec<_>) = in_authority.iter().cloned().unzip();
    let ports = if ports.is_empty() { own_ports } else { ports };
    if in_query.is_empty() {
        return (own_hosts, ports);
    }
    let port_of = |index: usize| ports.get(index).or(ports.first()).cloned().unwrap_or_default();
    let with_port = |(index, (host, port)): (usize, HostPort)| {
        (host, if port.is_empty() { port_of(index) } else { port })
    };
    let others = in_authority.into_iter().filter(|(host, _)| !host.is_empty());
    in_query.into_iter().enumerate().map(with_port).chain(others).unzip()
}
