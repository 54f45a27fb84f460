//! Wraps an app as the page of a sandboxed iframe, for a notebook or an MCP host.

/// Stops an app from fetching anything. The iframe's `sandbox` attribute isolates it from the parent page.
const POLICY: &str = "default-src data: blob: 'unsafe-inline' 'unsafe-eval'; form-action 'none'";

/// The `srcdoc` for a frame with `sandbox="allow-scripts allow-forms"`.
pub(crate) fn sandboxed(ui: &str) -> String {
    let (script, ui) = (include_str!("sandbox.js"), ui.trim_start_matches('\u{FEFF}'));
    format!(
        r#"<!doctype html><meta http-equiv="Content-Security-Policy" content="{POLICY}"><base href="about:srcdoc"><script>{script}</script>{ui}"#
    )
}
