//! The PostgreSQL back end, which keeps a store in the tables of one schema.

mod links;
mod passwords;
mod server;
mod service;
mod session;
mod settings;
mod target;
mod tls;
mod url;

pub(super) use server::Server;
pub(crate) use target::Target;
pub(super) use url::after_scheme;
