//! Moves edits from the text that they were made against to a later one. The store, the workspace
//! and [`rebase_edits`] differ only in what they know of the writes between the two.

use std::fmt::Display;

use super::execute::{ExecuteError, ExecuteOptions, execute};
use super::explain::{RefusalContext, refuse};
use super::functions::check_any_edits;
use super::spans;
use crate::change::ChangeSet;
use crate::change::abridge::short_diff;
use crate::change::rebase::Rebaser;
use crate::edit::intent::Intents;
use crate::text::Text;
use crate::text::offsets::Offset;
use crate::{AnyEdit, DiffOptions, Edit, Error, Reason, Result, Unit, limits};

/// Rebases `whole`, the change set that `intents` make to `then`, onto `now`; or says why it cannot. `over_writes`
/// rebases change sets over the writes between. The spans in `intents` are updated to byte offsets in `now`.
pub(crate) fn rebase(
    [then, now]: [&str; 2],
    whole: ChangeSet,
    intents: &mut Intents<'_>,
    rules: ExecuteOptions,
    over_writes: impl FnOnce(Vec<ChangeSet>) -> Result<Result<Vec<ChangeSet>, String>>,
) -> Result<Result<ChangeSet, String>> {
    // The spans are also rebased separately, since a search may have widened their splices in `whole`.
    let (spans, _) = spans::place(Text::Utf8(then), &intents.spans, rules.unit);
    let rebased = match over_writes(vec![whole, spans])? {
        Ok(rebased) => rebased,
        Err(why) => return Ok(Err(why)),
    };
    for splice in rebased[1].splices() {
        let number = intents.spans.partition_point(|intent| intent.index < splice.edit);
        intents.spans[number].locator.offsets = Offset(splice.old.start)..Offset(splice.old.end);
    }
    match execute(Text::Utf8(now), intents, ExecuteOptions { unit: Unit::Utf8, ..rules }) {
        Ok(again) if again == rebased[0] => Ok(Ok(again)),
        Err(ExecuteError::TooLarge(error)) => Err(error),
        _ => Ok(Err("what was written since alters which places an `old_string` matches".to_owned())),
    }
}

/// Rebases change sets over one whole-text save. `what` names that save in the error.
pub(crate) fn over_one_save(
    [then, now]: [&str; 2],
    changes: Vec<ChangeSet>,
    what: impl Display,
) -> Result<Vec<ChangeSet>, String> {
    let mut rebased = Rebaser::new(changes);
    rebased.over_save(then, now).map_err(|obstacle| format!("{what} {obstacle}"))?;
    Ok(rebased.changes)
}

/// The edits that do to `current` what `edits` do to `base`, in the same forms and order.
///
/// # Errors
/// Edits that `base` refuses. [`Reason::FileChanged`] if `current` differs in a span that they guard,
/// or leaves their place in doubt.
pub fn rebase_edits(base: &str, current: &str, edits: &[AnyEdit], unit: Unit) -> Result<Vec<AnyEdit>> {
    limits::check_text("`base`", Text::Utf8(base))?;
    limits::check_text("`current`", Text::Utf8(current))?;
    check_any_edits(edits)?;
    let (texts, mut intents, rules) = ([base, current], Intents::of(edits), ExecuteOptions::of_text(unit));
    let whole = execute(Text::Utf8(base), &intents, rules)
        .map_err(|halt| refuse(Text::Utf8(base), &intents, halt, rules, &RefusalContext::PLAIN))?;
    let over_writes = |changes| Ok(over_one_save(texts, changes, "what was written since `base`"));
    if let Err(why) = rebase(texts, whole, &mut intents, rules, over_writes)? {
        let message = format!("The edits cannot be merged: {why}. Make them again against `current`.");
        let diff = short_diff(base, current, &DiffOptions::default().path);
        return Err(Error::unchanged(Reason::FileChanged, message).with_diff(diff));
    }
    intents.spans.sort_by_key(|span| span.locator.offsets.start);
    let (mut moved, mut from, mut start) = (edits.to_vec(), 0, 0);
    for span in &intents.spans {
        let position = span.locator.offsets.start.0;
        start += Text::Utf8(&current[std::mem::replace(&mut from, position)..position]).measure(unit);
        match &mut moved[span.index] {
            AnyEdit::Guarded(edit) => (edit.start, edit.end) = (start, start + edit.end - edit.start),
            AnyEdit::Edit(Edit::Range(edit)) => edit.offset = start,
            _ => {}
        }
    }
    Ok(moved)
}
