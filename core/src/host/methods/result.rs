//! The two edit functions and their result, for JavaScript. It keeps the change itself and sends it back with the
//! original text, so that no native object holds a text: finalizers do not run in a loop that never yields.

use super::row::Kind::Quick;
use super::row::{Method, internal};
use super::text::UnitOptions;
use crate::change::ChangeSet;
use crate::host::arguments::Arguments;
use crate::host::handle::Returned;
use crate::host::{edits, packed};
use crate::plan::{plan_edits, plan_guarded};
use crate::text::Text;
use crate::{Result, Unit};

pub(super) static METHODS: &[Method] = &[
    internal("plan_guarded", Quick, |arguments| {
        let (text, options) = (arguments.text(0, "text")?, arguments.read(2)?);
        plan_guarded(text, &edits::guarded_edits(arguments.value(1)?.into_owned())?, &options).map(planned)
    }),
    internal("plan_edits", Quick, |arguments| {
        let (text, options) = (arguments.text(0, "text")?, arguments.read(2)?);
        plan_edits(text, &edits::mixed_edits(arguments.value(1)?.into_owned())?, &options).map(planned)
    }),
    internal("hashes", Quick, |arguments| {
        result(arguments).map(|(text, change)| Returned::json(change.hashes(text).concat()))
    }),
    internal("diff", Quick, |arguments| {
        let (text, change) = result(arguments)?;
        Ok(Returned::json(edits::diff(text, &change, &arguments.read(2)?)))
    }),
    internal("applied", Quick, |arguments| in_unit(arguments, edits::applied)),
    internal("inverse", Quick, |arguments| in_unit(arguments, edits::inverse)),
    internal("map_offset", Quick, |arguments| {
        let (text, change) = result(arguments)?;
        edits::map_offset(text, &change, &*arguments.value(2)?).map(Returned::json)
    }),
];

fn planned(change: ChangeSet) -> Returned {
    Returned::json((packed::spans(&change), change.inserted()))
}

/// The original text, and the change in the form that [`planned`] gave it.
fn result(arguments: Arguments<'_>) -> Result<(Text<'_>, ChangeSet)> {
    let (spans, inserted): (Vec<usize>, String) = arguments.trusted(1)?;
    Ok((arguments.text(0, "text")?, packed::change(spans.as_chunks().0.iter().copied(), &inserted)))
}

fn in_unit(arguments: Arguments<'_>, json: fn(Text<'_>, &ChangeSet, Unit) -> String) -> Result<Returned> {
    let ((text, change), UnitOptions { unit }) = (result(arguments)?, arguments.read(2)?);
    Ok(Returned::Json(json(text, &change, unit)))
}
