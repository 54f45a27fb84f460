//! Where the HTTP server listens, and whom it answers.

use std::net::{IpAddr, Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::str::FromStr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

/// `[HOST:]PORT`; without a host, loopback.
#[derive(Clone, Debug)]
pub(crate) struct Address(pub(crate) SocketAddr);

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Ok(port) = text.parse() {
            return Ok(Self((Ipv4Addr::LOCALHOST, port).into()));
        }
        let found =
            text.to_socket_addrs().ok().and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
        found.map(Self).ok_or_else(|| "expected PORT or HOST:PORT, such as 8080 or 127.0.0.1:8080".to_owned())
    }
}

pub(crate) struct Access {
    pub(crate) token: Option<String>,
    /// Names, besides loopback's, by which clients may reach the server.
    pub(crate) hosts: Vec<String>,
    /// Web pages, besides its own and those on loopback, that may call it.
    pub(crate) origins: Vec<String>,
    /// Whether it listens beyond loopback, so that clients may name it by any IP address.
    pub(crate) is_exposed: bool,
}

impl Access {
    /// A browser sends any page's requests to loopback, so the Host and Origin are checked even there.
    pub(super) fn check(&self, headers: &HeaderMap) -> Result<(), (StatusCode, &'static str)> {
        let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let host = text(header::HOST)
            .filter(|host| !host.contains('@'))
            .and_then(|host| Authority::from_str(host).ok());
        if !host.as_ref().is_some_and(|host| self.allows_host(host.host())) {
            return Err((
                StatusCode::FORBIDDEN,
                "This server does not answer to that Host. Start it with --allow-host NAME.",
            ));
        }
        let is_own = |origin: &str| {
            origin.parse::<Uri>().is_ok_and(|uri| uri.scheme().is_some() && uri.authority() == host.as_ref())
        };
        if !text(header::ORIGIN).is_none_or(|origin| is_own(origin) || self.allows_origin(origin)) {
            return Err((
                StatusCode::FORBIDDEN,
                "This server does not answer that Origin. Start it with --allow-origin URL.",
            ));
        }
        let Some(token) = &self.token else { return Ok(()) };
        let credentials = text(header::AUTHORIZATION).and_then(|value| value.split_once(' '));
        let sent = credentials
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map_or("", |(_, sent)| sent);
        // Comparing digests hides the token's length too.
        let is_right = Sha256::digest(sent)[..].ct_eq(&Sha256::digest(token)[..]);
        if is_right.into() {
            Ok(())
        } else {
            Err((StatusCode::UNAUTHORIZED, "Send the server's token as `Authorization: Bearer TOKEN`."))
        }
    }

    fn allows_host(&self, host: &str) -> bool {
        is_loopback(host)
            || self.is_exposed && ip_address(host).is_some()
            || self.hosts.iter().any(|name| name.eq_ignore_ascii_case(host))
    }

    fn allows_origin(&self, origin: &str) -> bool {
        let is_local = origin
            .parse::<Uri>()
            .is_ok_and(|uri| uri.scheme().is_some() && uri.host().is_some_and(is_loopback));
        is_local
            || self.origins.iter().any(|allowed| allowed.trim_end_matches('/').eq_ignore_ascii_case(origin))
    }
}

fn ip_address(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok()
}

fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost") || ip_address(host).is_some_and(|address| address.is_loopback())
}
