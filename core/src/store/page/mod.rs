//! Wraps an app as the page of a sandboxed iframe, with the runtime that gives it its data.

use std::sync::LazyLock;

use regex::RegexSet;
use serde_json::json;
use serde_json::value::RawValue;

use super::data::declarations::declared;
use super::{App, Fields, Manifest};

/// Stops an app from fetching anything. The iframe's `sandbox` attribute isolates it from the parent page.
const POLICY: &str = "default-src data: blob: 'unsafe-inline' 'unsafe-eval'; form-action 'none'";
const SCRIPTS: &str =
    concat!(include_str!("sandbox.js"), include_str!("presenting.js"), include_str!("runtime.js"));

/// The class `View`, for a page around the frame.
pub(crate) const VIEW: &str = concat!(include_str!("storage.mjs"), include_str!("view.mjs"));
/// Stops an app from navigating its own frame. The app inherits the policy, so it restricts nothing else.
pub(crate) const VIEW_HEAD: &str = concat!(
    r#"<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="frame-src 'none'">"#,
    r#"<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">"#,
    "<style>body{margin:0;font:14px system-ui}[role=status]{margin:0;padding:12px}iframe{display:block;width:100%;border:0}</style>",
);

/// Whether an app was written for our style sheet. Any other is left as a browser would show it.
pub(crate) fn uses_runtime(ui: &str) -> bool {
    static SIGNS: LazyLock<RegexSet> = LazyLock::new(|| {
        let patterns = [
            r"(?-u)\boma\??\.[a-z]|\bwindow\.oma\b|\bk-(btn|card|field|row|stage)\b",
            r"var\(--color-(background|text|border)-[a-z]+[,)]",
            r"--color-(background|text|border)-[a-z]+ ?:",
        ];
        RegexSet::new(patterns).expect("the patterns are valid")
    });
    // Variables that an app defines are its own, whatever their names.
    let signs = SIGNS.matches(ui);
    signs.matched(0) || signs.matched(1) && !signs.matched(2)
}

/// The collections that an app reaches. The first is the one that it starts with.
pub(crate) fn collections(app: &App) -> Vec<String> {
    let mut names = Vec::from_iter(
        declared(app.manifest.as_ref().map(Manifest::as_json)).into_iter().map(|(name, _)| name),
    );
    if app.name != super::SETTINGS {
        let starts_with_declared = names.len() == 1 && names[0] != app.name;
        names.retain(|name| *name != app.name);
        names.insert(usize::from(starts_with_declared), app.name.clone());
    }
    names
}

/// The `srcdoc` for a frame with `sandbox="allow-scripts allow-forms"`. With a `snapshot` of its data, it needs no server.
pub(crate) fn sandboxed(app: &App, collection: Option<&str>, snapshot: Option<&RawValue>) -> String {
    let manifest =
        app.manifest.as_ref().map(|manifest| Fields::of_compact(manifest.0.clone())).unwrap_or_default();
    let style = if uses_runtime(&app.ui) { include_str!("kit.css") } else { "" };
    // An error's line in the source is its line in the page less these.
    let lines = 1 + style.matches('\n').count() + SCRIPTS.matches('\n').count();
    let settings = json!({
        "app": app.name,
        "collection": collection,
        "stage": manifest.entries().value("stage")["width"],
        "lines": lines,
    });
    let [settings, snapshot] = [settings.to_string(), snapshot.map(RawValue::to_string).unwrap_or_default()];
    let [settings, snapshot] = [&settings, &snapshot].map(html_escape::encode_single_quoted_attribute);
    format!(
        "<!doctype html><html data-plain='{}'><meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\"><base href=\"about:srcdoc\">\
         <style>{style}</style><script data-settings='{settings}' data-snapshot='{snapshot}'>{SCRIPTS}</script>\n{}",
        style.is_empty(),
        app.ui.trim_start_matches('\u{FEFF}'),
    )
}

/// A whole page that runs an app in its frame. `opened` is the JSON that a `View` starts from.
#[cfg(feature = "host")]
pub(crate) fn for_site(name: &str, opened: &str, endpoint: Option<&str>) -> String {
    let [opened, endpoint] =
        [opened, endpoint.unwrap_or_default()].map(html_escape::encode_single_quoted_attribute);
    format!(
        "<!doctype html><html lang='en'>{VIEW_HEAD}<title>{name}</title><main data-opened='{opened}' data-endpoint='{endpoint}'></main>\
         <script type='module'>{VIEW}{}</script></html>",
        include_str!("site.js")
    )
}
