//! Any bytes are either no stored change or snapshot, or one that is written and read back alike.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    guarded_edits::store::fuzz_stored_forms("<p>one é 語 🐙</p>\r\n<p>two</p>\n<p>two</p>", bytes);
});
