//! A node's window starts at a tag, and can be replaced.
#![no_main]

use guarded_edits::{WindowOptions, edit_text, read_window};

libfuzzer_sys::fuzz_target!(|html: &str| {
    if let Ok(window) = read_window(html, &WindowOptions { node: Some("x".into()), ..Default::default() }) {
        assert!(
            window.text.starts_with('<') && window.text[1..].starts_with(|c: char| c.is_ascii_alphabetic())
        );
        assert!(window.text.contains('>'));
        edit_text(html, &[window.replace_with("").into()], &Default::default()).unwrap();
    }
});
