//! The functions that keep nothing. node/lib/engine.ts has the order of their arguments.

use guarded_edits::host;
use guarded_edits::{EditOptions, Result};

use crate::arguments::Arguments;
use crate::handles;

pub(crate) fn call(sent: &Arguments) -> Result<String> {
    let text = || sent.text(1, "text");
    match &*sent.string(0) {
        "plan" => {
            let change = sent.with_value(2, |edits| match sent.flag(4) {
                true => sent
                    .options(3)
                    .and_then(|options| host::plan_guarded(text()?, &host::guarded_edits(edits)?, &options)),
                false => sent
                    .options(3)
                    .and_then(|options| host::plan_edits(text()?, &host::mixed_edits(edits)?, &options)),
            })?;
            let spans = host::packed::spans(&change);
            Ok(format!(
                "{}:{}{}",
                spans.len(),
                spans.iter().map(|&byte| char::from(byte)).collect::<String>(),
                change.inserted()
            ))
        }
        "hashes" => Ok(sent.change(2).hashes(text()?).concat()),
        "diff" => Ok(host::diff(text()?, &sent.change(2), &sent.options(4)?)),
        "applied" => Ok(host::applied(text()?, &sent.change(2), sent.options::<EditOptions>(4)?.unit)),
        "inverse" => Ok(host::inverse(text()?, &sent.change(2), sent.options::<EditOptions>(4)?.unit)),
        "map_offset" => {
            sent.with_value(4, |place| Ok(host::map_offset(text()?, &sent.change(2), &place)?.to_string()))
        }
        "read_text" => sent.with_value(3, |arguments| host::read_text(&sent.string(2), text()?, &arguments)),
        "edits_between" => sent.with_value(3, |options| {
            host::edits_between(sent.text(1, "old")?, sent.text(2, "new")?, &options)
        }),
        "parse_edits" => sent.with_value(1, |raw| host::parse_edits(&raw)),
        "edit_schema" => sent.with_value(1, |arguments| host::edit_schema(&arguments)),
        "speaks_text" => Ok(host::speaks_text(&sent.string(1)).to_string()),
        "writes" => Ok(host::writes(&sent.string(1)).to_string()),
        "not_text" => sent.with_value(2, |value| Err(host::not_text(&sent.string(1), &value))),
        "not_a_store" => Err(host::not_a_store()),
        "not_a_workspace" => Err(host::not_a_workspace()),
        "no_disk" => Err(host::no_disk(&sent.string(1))),
        name => handles::call(name, sent),
    }
}
