//! One patch format, through `patches::check`.
#![no_main]

mod patches;

libfuzzer_sys::fuzz_target!(|input: &str| patches::check(guarded_edits::PatchFormat::SearchReplace, input));
