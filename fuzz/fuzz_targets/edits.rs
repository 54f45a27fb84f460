//! An edit applies and inverts, or is refused with edits that apply.
//!
//! The input is a text, an old text, a new text and an offset, with `|` between them.
#![no_main]

use guarded_edits::*;

fn run<'a>(text: &'a str, edit: &AnyEdit, unit: Unit) -> Result<EditResult<'a>> {
    match edit.clone() {
        AnyEdit::Guarded(edit) => {
            apply_guarded_text_edits(text, &[edit], &GuardOptions { unit, expected_sha256: None })
        }
        AnyEdit::Edit(edit) => edit_text(text, &[edit], &EditOptions { unit, ..EditOptions::default() }),
        AnyEdit::Lines(_) | AnyEdit::Symbol(_) => {
            panic!("a text's refusal offered an edit that needs a file")
        }
    }
}

libfuzzer_sys::fuzz_target!(|input: &str| {
    let [text, old, new, offset] = input.splitn(4, '|').collect::<Vec<_>>()[..] else { return };
    let unit = [Unit::Codepoint, Unit::Utf16, Unit::Utf8][offset.len() % 3];
    let (start, options) =
        (offset.trim().parse().unwrap_or(0usize), GuardOptions { unit, expected_sha256: None });
    let range = read_window(old, &WindowOptions { unit, ..Default::default() }).unwrap().replace_with(new);
    let guarded = TextEdit {
        start,
        end: start.saturating_add(range.length),
        expected: old.into(),
        replacement: new.into(),
    };
    let string = StringEdit { replace_all: start % 2 == 1, ..StringEdit::new(old, new) };
    for edit in [
        AnyEdit::Guarded(guarded),
        AnyEdit::Edit(RangeEdit { offset: start, ..range }.into()),
        AnyEdit::Edit(string.into()),
    ] {
        match run(text, &edit, unit) {
            Ok(result) => {
                assert_eq!(
                    apply_guarded_text_edits(result.text(), &result.inverse(), &options).unwrap().text(),
                    text
                );
                assert_eq!(result.diff(&Default::default()).is_empty(), result.text() == text);
            }
            Err(error) => {
                assert!(error.message().len() < 4000);
                for problem in error.problems() {
                    for offered in problem.matches.iter().map(|place| &place.edit).chain(&problem.suggestion)
                    {
                        run(text, offered, unit).unwrap();
                    }
                }
            }
        }
    }
    let between = edits_between(text, old, unit).unwrap();
    assert_eq!(apply_guarded_text_edits(text, &between, &options).unwrap().text(), old);
});
