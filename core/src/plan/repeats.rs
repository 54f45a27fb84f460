//! Notices a range of lines that is too short: its new text has lines that stay just outside it.

use std::ops::Range;

use crate::text::lines::lines;

/// How far a range may be off for that to be noticed.
const MOST_REPEATED: usize = 50;

/// The range that takes in the repeated lines too, and one of those. `old` is the text of the lines with these
/// `numbers`, and `kept` gives any line that no edit replaces.
pub(crate) fn repeated_lines<'t>(
    numbers: &Range<usize>,
    [old, new]: [&str; 2],
    kept: impl Fn(usize) -> Option<&'t str>,
) -> Option<(Range<usize>, &'t str)> {
    let [old, new]: [Vec<_>; 2] = [old, new].map(|text| lines(text).map(str::trim_end).collect());
    let kept = |number| kept(number).map(str::trim_end);
    let mut above: Vec<_> = (1..numbers.start).rev().take(MOST_REPEATED).map_while(kept).collect();
    above.reverse();
    let below: Vec<_> = (numbers.end..).take(MOST_REPEATED).map_while(kept).collect();
    let has_text = |lines: &&[&str]| lines.iter().any(|line| !line.is_empty());
    let mut ends_above = (0..above.len()).map(|from| &above[from..]).filter(has_text);
    let before =
        ends_above.find(|lines| new.starts_with(lines) && !old.starts_with(lines)).unwrap_or_default();
    let mut starts_below = (0..below.len()).rev().map(|last| &below[..=last]).filter(has_text);
    let after = starts_below
        .find(|lines| new[before.len()..].ends_with(lines) && !old.ends_with(lines))
        .unwrap_or_default();
    let repeated = before.iter().chain(after).find(|line| !line.is_empty())?;
    Some((numbers.start - before.len()..numbers.end + after.len(), repeated.trim_start()))
}
