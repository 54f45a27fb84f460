//! The edit functions against simple references, in every encoding and unit.

use std::process::Command;

use fastrand::Rng;
use guarded_edits::host::{self, plan_edits, plan_guarded};
use guarded_edits::*;
use serde_json::json;

use crate::support::*;

/// Sound edits in a shuffled order, with the text and the `applied` that they should give.
fn sound_edits(rng: &mut Rng, original: &str, unit: Unit) -> (Vec<TextEdit>, String, serde_json::Value) {
    let count = rng.usize(..8);
    let mut spans: Vec<_> = cuts(rng, original, 2 * count).chunks(2).map(|ends| ends[0]..ends[1]).collect();
    spans.dedup_by_key(|span| span.start);
    let mut order: Vec<usize> = (0..spans.len()).collect();
    rng.shuffle(&mut order);
    let (mut edits, mut result, mut applied, mut from) = (Vec::new(), String::new(), Vec::new(), 0);
    for (span, index) in spans.into_iter().zip(order) {
        let replacement = text(rng, 3);
        result += &original[from..span.start];
        applied.push(json!({"index": index, "result_start": size(&result, unit), "result_end": size(&result, unit) + size(&replacement, unit)}));
        result += &replacement;
        from = span.end;
        let (start, end) = (size(&original[..span.start], unit), size(&original[..span.end], unit));
        edits.push((index, TextEdit { start, end, expected: original[span].to_owned(), replacement }));
    }
    edits.sort_by_key(|edit| edit.0);
    (edits.into_iter().map(|edit| edit.1).collect(), result + &original[from..], applied.into())
}

fn guard(unit: Unit) -> GuardOptions {
    GuardOptions { unit, expected_sha256: None }
}

fn inverse(original: host::Text<'_>, change: &host::ChangeSet, unit: Unit) -> Vec<TextEdit> {
    serde_json::from_str(&host::inverse(original, change, unit)).unwrap()
}

#[test]
fn guarded_edits_agree_with_the_reference_and_invert() {
    each_seed(1500, |rng| {
        let most = [6, 40, 700, 20_000][rng.usize(..4)];
        let original = text(rng, most);
        for unit in UNITS {
            let (edits, result, applied) = sound_edits(rng, &original, unit);
            in_each_encoding(&original, |encoded| {
                let options = GuardOptions { unit, expected_sha256: Some(sha256(&original)) };
                let change = plan_guarded(encoded, &edits, &options).unwrap();
                assert_eq!(edited(encoded, &change), result);
                assert_eq!(json!(change.applied(encoded, unit)), applied);
                assert_eq!(change.hashes(encoded), [sha256(&original), sha256(&result)]);
                assert_eq!(
                    apply_guarded_text_edits(&result, &inverse(encoded, &change, unit), &guard(unit))
                        .unwrap()
                        .text(),
                    original
                );
            });
        }
    });
}

#[test]
fn random_spans_are_refused_for_the_reference_reason() {
    each_seed(6000, |rng| {
        let (original, unit) = (text(rng, 6), UNITS[rng.usize(..3)]);
        let position = |offset| {
            (0..=original.len())
                .find(|&at| original.is_char_boundary(at) && size(&original[..at], unit) == offset)
        };
        let slice = |start, end| original.get(position(start)?..position(end)?);
        let mut draw = || {
            let (start, length) = (rng.usize(..=size(&original, unit) + 1), rng.usize(..4));
            let end = if rng.u8(..20) == 0 { 0 } else { start + length };
            let expected = slice(start, end).filter(|_| rng.u8(..8) > 0).unwrap_or("?").to_owned();
            TextEdit { start, end, expected, replacement: "x".to_owned() }
        };
        let (a, b) = (draw(), draw());
        let expected = match () {
            _ if slice(a.start, a.end).and(slice(b.start, b.end)).is_none() => Some(Reason::InvalidRange),
            _ if a.start == b.start => Some(Reason::SharedStart),
            _ if a.start < b.end && b.start < a.end => Some(Reason::Overlap),
            _ => (a.expected == "?" || b.expected == "?").then_some(Reason::GuardMismatch),
        };
        in_each_encoding(&original, |encoded| {
            assert_eq!(
                plan_guarded(encoded, &[a.clone(), b.clone()], &guard(unit))
                    .err()
                    .map(|error| error.reason()),
                expected
            );
        });
    });
}

#[test]
fn range_and_string_edits_agree_with_the_reference_and_invert() {
    each_seed(6000, |rng| {
        let (original, unit) = (text(rng, 30), UNITS[rng.usize(..3)]);
        let (ranges, mut result, _) = sound_edits(rng, &original, unit);
        let range = |edit: TextEdit| RangeEdit {
            offset: edit.start,
            length: edit.end - edit.start,
            expect_hash: sha256(&edit.expected),
            new_string: edit.replacement,
        };
        let (mut edits, mut applies) = (Vec::<Edit>::new(), true);
        for _ in 0..rng.usize(..5) {
            let ends = cuts(rng, &result, 2);
            let edit = StringEdit {
                replace_all: rng.bool(),
                ..StringEdit::new(&result[ends[0]..ends[1]], text(rng, 3))
            };
            if !edit.old_string.is_empty() {
                applies &=
                    edit.replace_all || result.find(&edit.old_string) == result.rfind(&edit.old_string);
                result = result.replace(&edit.old_string, &edit.new_string);
                edits.push(edit.into());
            }
        }
        ranges.into_iter().for_each(|edit| edits.insert(rng.usize(..=edits.len()), range(edit).into()));
        let options = EditOptions { unit, ..EditOptions::default() };
        in_each_encoding(&original, |encoded| match plan_edits(encoded, &edits, &options) {
            Ok(change) => {
                assert!(applies);
                assert_eq!(edited(encoded, &change), result);
                assert_eq!(
                    apply_guarded_text_edits(&result, &inverse(encoded, &change, unit), &guard(unit))
                        .unwrap()
                        .text(),
                    original
                );
            }
            Err(error) => assert_eq!((applies, error.reason()), (false, Reason::MultiMatch)),
        });
    });
}

#[test]
fn edits_between_yields_the_new_text() {
    each_seed(2000, |rng| {
        let (most, unit) = ([10, 300, 30_000][rng.usize(..3)], UNITS[rng.usize(..3)]);
        let mut old = text(rng, most);
        if rng.u8(..4) == 0 {
            old = old.replace('\n', " ");
        }
        let new = if rng.u8(..8) == 0 { text(rng, most) } else { sound_edits(rng, &old, unit).1 };
        let edits = edits_between(&old, &new, unit).unwrap();
        assert_eq!(apply_guarded_text_edits(&old, &edits, &guard(unit)).unwrap().text(), new);
    });
}

/// In another unit, or with text added above, they are refused or still make the change meant.
#[test]
fn generated_edits_hold_nowhere_else() {
    each_seed(4000, |rng| {
        let lines = ["🐙 ink tank\n", "<li>item</li>\n", "\n", "}\n", "é\n"];
        let draw = |rng: &mut Rng| (0..rng.usize(1..30)).map(|_| lines[rng.usize(..5)]).collect::<String>();
        let (original, unit) = (format!("top\n{}end\n", draw(rng)), UNITS[rng.usize(..3)]);
        let (edits, result, _) = sound_edits(rng, &original, unit);
        let generated = [
            (
                &result,
                apply_guarded_text_edits(&original, &edits, &guard(unit)).unwrap().inverse(),
                &original,
            ),
            (&original, edits_between(&original, &result, unit).unwrap(), &result),
        ];
        for (text, edits, meant) in generated.into_iter().filter(|(text, ..)| !text.is_empty()) {
            assert!(edits.iter().all(|edit| !edit.expected.is_empty()));
            for other in UNITS {
                let outcome = apply_guarded_text_edits(text, &edits, &guard(other));
                assert!(outcome.ok().is_none_or(|result| result.text() == meant));
            }
            let above = "+\n".repeat(rng.usize(1..20));
            let moved = format!("{above}{text}");
            let outcome = apply_guarded_text_edits(&moved, &edits, &guard(unit));
            let is_weak = |edit: &TextEdit| above.contains(&edit.expected);
            assert!(outcome.is_err() || edits.iter().all(is_weak), "{edits:?}");
        }
    });
}

#[test]
fn the_inverse_of_one_character_is_not_fooled_by_a_like_line() {
    let result =
        edit_text("width = 1\n", &[StringEdit::new("1", "2").into()], &EditOptions::default()).unwrap();
    let later = format!("depth = 2\n{}", result.text());
    assert!(apply_guarded_text_edits(&later, &result.inverse(), &GuardOptions::default()).is_err());
}

#[test]
fn a_suggested_insertion_has_a_guard() {
    let edit = |start, end, expected: &str| TextEdit {
        start,
        end,
        expected: expected.to_owned(),
        replacement: "+".into(),
    };
    let edits = [edit(5, 8, "abc"), edit(8, 8, "")];
    let refusal = apply_guarded_text_edits("😀😀 abc def", &edits, &guard(Unit::Codepoint)).unwrap_err();
    let expected = json!({"start": 6, "end": 10, "expected": " def", "replacement": "+ def"});
    assert_eq!(json!(refusal.problems()[1].suggestion), expected);
}

#[test]
fn long_texts_keep_their_small_differences() {
    each_seed(20, |rng| {
        let has_names = rng.bool();
        let old: Vec<String> = (0..30_000)
            .map(|line| format!("{}\n", if has_names && line % 9 == 0 { line } else { line % 2 }))
            .collect();
        let changed = |line: &String| if rng.u8(..20) == 0 { "new\n".to_owned() } else { line.clone() };
        let (new, old): (String, _) = (old.iter().map(changed).collect(), old.concat());
        let edits = edits_between(&old, &new, Unit::Codepoint).unwrap();
        let result = apply_guarded_text_edits(&old, &edits, &GuardOptions::default()).unwrap();
        assert_eq!(result.text(), new);
        let added = result.diff(&DiffOptions::default()).lines().filter(|line| line.starts_with('+')).count();
        assert!(added < 2 * new.matches("new").count());
    });
}

#[test]
fn more_matches_than_edits_in_a_call_are_joined() {
    let original = "é,".repeat(limits::EDITS + 7);
    let all = |old, new| Edit::from(StringEdit { replace_all: true, ..StringEdit::new(old, new) });
    for (edits, piece) in
        [(vec![all(",", "; ")], "é; "), (vec![all(",", ""), all("é", "ab"), all("b", "🐙")], "a🐙")]
    {
        let result = edit_text(&original, &edits, &EditOptions::default()).unwrap();
        assert!(result.text() == piece.repeat(limits::EDITS + 7) && result.applied().len() <= limits::EDITS);
        let undone = apply_guarded_text_edits(result.text(), &result.inverse(), &GuardOptions::default());
        assert!(undone.unwrap().text() == original);
    }
}

#[test]
fn edits_between_stays_small_on_one_long_line() {
    let old: String = (0..20_000).map(|number| format!("w{number} ")).collect();
    let edits = edits_between(
        &old,
        &old.replace(" w100 ", " first ").replace(" w19000 ", " second "),
        Unit::Codepoint,
    )
    .unwrap();
    assert_eq!(
        edits.iter().map(|edit| (&*edit.expected, &*edit.replacement)).collect::<Vec<_>>(),
        [("w100", "first"), ("w19000", "second")]
    );
}

#[test]
fn git_and_patch_accept_every_diff() {
    let folder = tempfile::tempdir().unwrap();
    each_seed(300, |rng| {
        let most = [4, 30, 200][rng.usize(..3)];
        let original = text(rng, most).replace('\0', "\r\n");
        let (edits, result, _) = sound_edits(rng, &original, Unit::Codepoint);
        let name = ["text", "with space.txt", "quote\"d\n.txt"][rng.usize(..3)];
        let options = DiffOptions {
            path: format!("{}{name}", ["", "./", "/", ".//./", "up/../"][rng.usize(..5)]),
            context: rng.usize(1..5),
        };
        let diff =
            apply_guarded_text_edits(&original, &edits, &GuardOptions::default()).unwrap().diff(&options);
        in_each_encoding(&original, |encoded| {
            assert_eq!(
                host::diff(
                    encoded,
                    &plan_guarded(encoded, &edits, &GuardOptions::default()).unwrap(),
                    &options
                ),
                diff
            )
        });
        assert_eq!(diff.is_empty(), result == original);
        std::fs::write(folder.path().join("change.diff"), &diff).unwrap();
        for command in
            ["git apply --whitespace=nowarn change.diff", "patch -s -p1 -F0 --binary -i change.diff"]
                .iter()
                .filter(|_| !diff.is_empty())
        {
            let (file, mut words) = (folder.path().join(name), command.split(' '));
            std::fs::write(&file, &original).unwrap();
            assert!(
                Command::new(words.next().unwrap())
                    .args(words)
                    .current_dir(&folder)
                    .status()
                    .unwrap()
                    .success(),
                "{command}: {diff:?}"
            );
            assert_eq!(std::fs::read_to_string(file).unwrap(), result);
        }
    });
}

#[test]
fn windows_and_offsets_agree_with_the_reference() {
    each_seed(2000, |rng| {
        let (original, source, target) = (text(rng, 1500), UNITS[rng.usize(..3)], UNITS[rng.usize(..3)]);
        let ends = cuts(rng, &original, 2);
        let offsets = |unit| [ends[1], ends[0]].map(|at| size(&original[..at], unit));
        assert_eq!(convert_offsets(&original, &offsets(source), source, target).unwrap(), offsets(target));

        let [end, start] = offsets(source);
        let window = read_window(
            &original,
            &WindowOptions {
                offset: Some(start),
                length: Some(end - start),
                unit: source,
                ..Default::default()
            },
        )
        .unwrap();
        assert_eq!(
            (&*window.text, &*window.hash),
            (&original[ends[0]..ends[1]], &sha256(&window.text)[..12])
        );
        let before = &original.replace("\r\n", " \n")[..ends[0]];
        assert_eq!(window.start_line, 1 + before.matches(['\r', '\n']).count());
    });
}

#[test]
fn lone_surrogates_are_found_wherever_they_stand() {
    each_seed(3000, |rng| {
        let mut units: Vec<u16> = text(rng, 900).encode_utf16().collect();
        units.insert(rng.usize(..=units.len()), [0xD83D, 0xDC19, 0x41][rng.usize(..3)]);
        assert_eq!(host::utf16(&units).is_some(), String::from_utf16(&units).is_ok());
        let is_plain = units.iter().all(|&unit| char::from_u32(unit.into()).is_some());
        assert_eq!(host::ucs2(&units).is_some(), is_plain);
        assert_eq!(
            host::utf32(&units.iter().map(|&unit| unit.into()).collect::<Vec<_>>()).is_some(),
            is_plain
        );
    });
}
