//! The two pages that show an app: the one that a chat loads, and the one for a browser.

use crate::store::page::{VIEW, VIEW_HEAD};

fn page(body: &str, script: &str) -> String {
    let version = env!("CARGO_PKG_VERSION");
    format!(
        "<!doctype html><html lang='en' data-version='{version}'>{VIEW_HEAD}{body}<script type='module'>{VIEW}{script}</script></html>"
    )
}

pub(super) fn loader() -> String {
    page("<title>App</title><main></main>", include_str!("loader.js"))
}

/// It holds nothing of the store, and asks for that with the token.
pub(super) fn index() -> String {
    page(include_str!("index.html"), include_str!("index.js"))
}
