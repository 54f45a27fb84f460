//! Shortens a unified diff for reading. The result is no longer a patch.

use super::text_diff::by_lines;
use super::unified::unified;
use crate::DiffOptions;
use crate::text::offsets::floor_boundary;
use crate::text::quote::cut;
use crate::text::search::common_prefix;

const LINE_BYTES: usize = 300;

/// The most bytes of diff in a conflict error.
const CONFLICT_BYTES: usize = 2000;

/// The abridged diff that a conflict error shows.
pub(crate) fn short_diff(old: &str, new: &str, path: &str) -> String {
    let options = DiffOptions { path: path.to_owned(), context: 1 };
    abridge(&unified(old, &by_lines(old, new), &options), CONFLICT_BYTES)
}

/// At most about `bytes` of the diff. If it is longer, long lines are first cut down to where they
/// differ, so that a change far into a minified page still shows.
pub(crate) fn abridge(diff: &str, bytes: usize) -> String {
    if diff.len() <= bytes {
        return diff.to_owned();
    }
    let lines: Vec<&str> = diff.split_terminator('\n').filter(|line| !line.starts_with('\\')).collect();
    let mut short = String::new();
    for block in lines.chunk_by(|a, b| {
        a.starts_with(['-', '+']) && b.starts_with('+') || a.starts_with('-') && b.starts_with('-')
    }) {
        let removed = block.iter().take_while(|line| line.starts_with('-')).count();
        for (index, line) in block.iter().enumerate().take(bytes) {
            let (sign, text) = line.split_at(1);
            let partner = if index < removed {
                block.get(removed + index)
            } else {
                block[..removed].get(index - removed)
            };
            let same = partner
                .filter(|_| text.len() > LINE_BYTES)
                .map_or(0, |other| common_prefix(text, &other[1..]));
            let from = floor_boundary(text, same.saturating_sub(LINE_BYTES / 3));
            short.extend([sign, if from > 0 { "…" } else { "" }, &cut(&text[from..], LINE_BYTES), "\n"]);
        }
        if short.len() > bytes {
            break;
        }
    }
    cut(&short, bytes).into_owned()
}
