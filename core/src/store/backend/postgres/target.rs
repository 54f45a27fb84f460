//! Resolves a URL and the environment into the hosts to try and the settings for each.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio_postgres::Config;
use tokio_postgres::config::{LoadBalanceHosts, SslMode, TargetSessionAttrs};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::links::Login;
use super::settings::{Settings, unusable, user_file};
use super::{passwords, service, tls, url};
use crate::Result;
use crate::idempotency::fingerprint;

/// Where Debian's build and PostgreSQL's own put the server's socket.
const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];
/// libpq's parameters that have no effect here, since text is sent as bytes and there is no GSSAPI.
const IGNORED_PARAMETERS: [&str; 6] =
    ["client_encoding", "sslcompression", "sslsni", "krbsrvname", "gsslib", "gssdelegation"];

pub(crate) struct Target {
    hosts: Vec<Host>,
    /// The settings common to all hosts. The TLS mode and a `.pgpass` password are added per host.
    shared: Config,
    modes: &'static [SslMode],
    /// The kinds of server to look for, in order of preference.
    kinds: &'static [TargetSessionAttrs],
    passfile: Option<PathBuf>,
    pub(super) tls: MakeRustlsConnect,
    pub(super) search_path: Option<String>,
    pub(super) login: Login,
    /// The URL to display, rebuilt without any secret.
    pub(super) location: String,
}

struct Host {
    /// A name, or the folder of a socket.
    name: String,
    address: Option<IpAddr>,
    port: u16,
}

impl Target {
    /// `text` is what follows a URL's scheme.
    pub(in crate::store::backend) fn parse(text: &str) -> Result<Self> {
        let (mut settings, mut environment) = (url::parse(text)?, Settings::from_environment());
        let service = settings.take("service").or(environment.take("service"));
        let from_service = service.as_deref().map(service::settings_of).transpose()?;
        let mut settings = settings.or(from_service.unwrap_or_default()).or(environment);
        // The server would cut a longer name, and an empty one means the default. Either may be another tenant's.
        if settings.0.get("schema").is_some_and(|name| !(1..=63).contains(&name.len())) {
            return Err(unusable("`schema` must have 1 to 63 bytes"));
        }
        let schema = settings.take("schema").map(|name| format!(r#""{}""#, name.replace('"', r#""""#)));
        let search_path = schema.or(settings.take("search_path")).or(take_search_path_option(&mut settings));
        let all = fingerprint(&settings.0);
        let (hosts, (modes, tls)) = (hosts(&mut settings)?, tls::set_up(&mut settings)?);
        let server =
            fingerprint(&Vec::from_iter(hosts.iter().map(|host| (&host.name, host.address, host.port))));
        let kinds = kinds(settings.take("target_session_attrs").as_deref())?;
        let passfile =
            settings.take("passfile").map(PathBuf::from).or_else(|| user_file(".pgpass", "pgpass.conf"));
        let passfile = passfile.and_then(|path| std::path::absolute(path).ok());
        let shared = config(settings)?;
        let [user, database] = [shared.get_user(), shared.get_dbname()].map(Option::unwrap_or_default);
        let host = if hosts[0].is_socket() { "" } else { &hosts[0].name };
        let mut location = format!("postgresql://{user}@{host}:{}/{database}", hosts[0].port);
        location.extend(search_path.as_ref().map(|path| format!("?search_path={path}")));
        Ok(Self {
            hosts,
            shared,
            modes,
            kinds,
            passfile,
            tls,
            search_path,
            login: Login { server, settings: all },
            location,
        })
    }

    /// The configurations to try, in order, each with the reason why the password file was unusable, if it was.
    pub(super) fn attempts(&self, prefers_writable: bool) -> Vec<(Config, Option<String>)> {
        let mut hosts: Vec<_> = self.hosts.iter().collect();
        if self.shared.get_load_balance_hosts() == LoadBalanceHosts::Random {
            fastrand::shuffle(&mut hosts);
        }
        let first = (prefers_writable && self.kinds == [TargetSessionAttrs::Any])
            .then_some(&TargetSessionAttrs::ReadWrite);
        let mut attempts = Vec::new();
        for &kind in first.into_iter().chain(self.kinds) {
            for host in &hosts {
                let (mut config, hint) = self.config_of(host);
                for &mode in if host.is_socket() { &[SslMode::Disable] } else { self.modes } {
                    attempts.push((config.target_session_attrs(kind).ssl_mode(mode).clone(), hint.clone()));
                }
            }
        }
        attempts
    }

    /// The password file is read for each connection, since a token in it may be renewed.
    fn config_of(&self, host: &Host) -> (Config, Option<String>) {
        let mut config = self.shared.clone();
        config.port(host.port);
        match host.address {
            Some(address) => config.host(&host.name).hostaddr(address),
            None => config.host(&host.name),
        };
        let Some(file) = self.passfile.as_ref().filter(|_| config.get_password().is_none()) else {
            return (config, None);
        };
        let name = if SOCKET_FOLDERS.contains(&&*host.name) { "localhost" } else { &host.name };
        let [database, user] =
            [self.shared.get_dbname(), self.shared.get_user()].map(Option::unwrap_or_default);
        let found = passwords::look_up(file, [name, &host.port.to_string(), database, user]);
        if let Ok(Some(password)) = &found {
            config.password(password);
        }
        (config, found.err())
    }
}

impl Host {
    fn is_socket(&self) -> bool {
        self.name.starts_with('/')
    }
}

/// Set for each transaction instead, it does not tie a connection to one schema.
fn take_search_path_option(settings: &mut Settings) -> Option<String> {
    let options = settings.get("options").filter(|options| !options.contains('\\'))?.into_owned();
    let pattern = regex::Regex::new(r"(?:^|\s)(?:-c\s*|--)search_path=(\S+)").ok()?;
    let path = pattern.captures_iter(&options).last()?[1].to_owned();
    settings.set("options", pattern.replace_all(&options, "").trim());
    Some(path)
}

fn hosts(settings: &mut Settings) -> Result<Vec<Host>> {
    let lists = ["host", "hostaddr", "port"].map(|key| settings.take(key));
    let [names, addresses, ports] =
        lists.each_ref().map(|list| list.iter().flat_map(|list| list.split(',')).collect::<Vec<_>>());
    let count = names.len().max(addresses.len()).max(1);
    if [names.len(), addresses.len()].iter().any(|given| ![0, count].contains(given))
        || ![0, 1, count].contains(&ports.len())
    {
        return Err(unusable("it needs as many ports, and as many of `hostaddr`, as hosts"));
    }
    let host = |index: usize| {
        let given =
            |item: Option<&&str>| item.map(|item| item.trim().to_owned()).filter(|item| !item.is_empty());
        let port = given(ports.get(index).or(ports.first())).map_or(Ok(5432), |port| port.parse());
        let port = port.map_err(|_| unusable("a port is no number up to 65535"))?;
        let address = given(addresses.get(index)).map(|address| address.parse::<IpAddr>()).transpose();
        let address = address.map_err(|_| unusable("a `hostaddr` is no IP address"))?;
        // A `hostaddr` always means TCP, even if `host` names a socket folder.
        let name = given(names.get(index)).filter(|name| address.is_none() || !name.starts_with('/'));
        let name = name
            .or(address.map(|address| address.to_string()))
            .unwrap_or_else(|| local_host(port).to_owned());
        Ok(Host { name, address, port })
    };
    (0..count).map(host).collect()
}

fn local_host(port: u16) -> &'static str {
    let has_socket = |folder: &&str| Path::new(folder).join(format!(".s.PGSQL.{port}")).exists();
    if cfg!(unix) {
        SOCKET_FOLDERS.into_iter().find(has_socket).unwrap_or(SOCKET_FOLDERS[0])
    } else {
        "localhost"
    }
}

fn kinds(wanted: Option<&str>) -> Result<&'static [TargetSessionAttrs]> {
    use TargetSessionAttrs::{Any, ReadOnly, ReadWrite};
    Ok(match wanted.unwrap_or("any") {
        "any" => &[Any],
        "read-write" | "primary" => &[ReadWrite],
        "read-only" | "standby" => &[ReadOnly],
        "prefer-standby" => &[ReadOnly, Any],
        _ => {
            return Err(unusable(
                "`target_session_attrs` must be any, read-write, read-only, primary, standby or prefer-standby",
            ));
        }
    })
}

/// Passes the remaining settings to the driver, whose errors name a rejected option but never its value.
fn config(mut settings: Settings) -> Result<Config> {
    IGNORED_PARAMETERS.into_iter().for_each(|key| _ = settings.take(key));
    if settings.take("gssencmode").is_some_and(|mode| mode != "disable" && mode != "prefer") {
        return Err(unusable(
            "GSSAPI is not supported. Use `gssencmode=disable`, and `sslmode=require` to encrypt",
        ));
    }
    let password = settings.0.remove("password").filter(|password| !password.is_empty());
    let user = settings
        .take("user")
        .or_else(|| whoami::username().ok())
        .ok_or_else(|| unusable("it names no user"))?;
    let database = settings.take("dbname").unwrap_or_else(|| user.clone());
    let name = settings.take("application_name").or(settings.take("fallback_application_name"));
    settings.set("application_name", name.unwrap_or_default());
    // The driver has another name for `keepalives_count`, and another unit for `tcp_user_timeout`.
    let (retries, milliseconds) = (settings.take("keepalives_count"), settings.take("tcp_user_timeout"));
    settings.set("keepalives_retries", retries.filter(|count| count != "0").unwrap_or_default());
    let milliseconds = milliseconds
        .map_or(Ok(0), |number| number.parse())
        .map_err(|_| unusable("`tcp_user_timeout` is no number"))?;
    let mut pairs = String::new();
    for (key, value) in settings.0.keys().filter_map(|key| Some((key, settings.get(key)?))) {
        if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            return Err(unusable(
                "a parameter's name is malformed. Write `?` and `&` in a password as %3F and %26",
            ));
        }
        pairs += &format!("{key}='{}' ", value.replace('\\', r"\\").replace('\'', r"\'"));
    }
    let mut config: Config = pairs.parse().map_err(|error: tokio_postgres::Error| {
        unusable(std::error::Error::source(&error).map(ToString::to_string).unwrap_or_default())
    })?;
    config.user(user).dbname(database);
    password.into_iter().for_each(|password| _ = config.password(password));
    if milliseconds > 0 {
        config.tcp_user_timeout(Duration::from_millis(milliseconds));
    }
    Ok(config)
}
