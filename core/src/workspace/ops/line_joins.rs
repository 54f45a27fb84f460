//! Catches a line break that a model dropped at the edge of an edit, which looks just like a deliberate join.

use crate::change::ChangeSet;
use crate::text::quote::quote;
use crate::{Error, Result};

/// Refuses a change that would join two lines, unless that is clearly its purpose.
pub(super) fn expect_no_join(text: &str, change: &ChangeSet) -> Result<()> {
    for splice in change.splices() {
        let (old, new) = (&text[splice.old.clone()], splice.new);
        let (has_start, has_end) = (old.starts_with(['\r', '\n']), old.ends_with('\n'));
        if !(has_start || has_end) || old.trim() == new.trim() || old.trim().is_empty() {
            continue;
        }
        let before = text[..splice.old.start].rsplit('\n').next().unwrap_or_default().trim();
        let after = text[splice.old.end..].split('\n').next().unwrap_or_default().trim();
        let is_joined_at_end = match new.chars().next_back() {
            Some(last) => !last.is_whitespace(),
            None => has_start && !before.is_empty(),
        };
        let (line, edge, [does, both]) = match () {
            () if has_end && !after.is_empty() && is_joined_at_end => (after, "on", ["ends", "End"]),
            () if has_start
                && !before.is_empty()
                && new.starts_with(|first: char| !first.is_whitespace()) =>
            {
                (before, "to the new text", ["starts", "Start"])
            }
            () => continue,
        };
        return Err(Error::invalid(format!(
            "The line {} would be joined {edge}, since the old text {does} with a line break and the new one does not. {both} both with one, or have both take in that line.",
            quote(line)
        )));
    }
    Ok(())
}
