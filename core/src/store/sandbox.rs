//! An app as the page of a sandboxed frame, for a notebook or an MCP host.

/// Keeps an app from fetching anything. The frame's own `sandbox` keeps it from the page around it.
const POLICY: &str = "default-src data: blob: 'unsafe-inline' 'unsafe-eval'; form-action 'none'";

/// The `srcdoc` for a frame with `sandbox="allow-scripts allow-forms"`.
pub fn sandboxed(ui: &str) -> String {
    let (script, ui) = (include_str!("sandbox.js"), ui.trim_start_matches('\u{FEFF}'));
    format!(
        r#"<!doctype html><meta http-equiv="Content-Security-Policy" content="{POLICY}"><base href="about:srcdoc"><script>{script}</script>{ui}"#
    )
}
