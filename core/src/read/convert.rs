//! Converts offsets between units.

use crate::text::Text;
use crate::text::offsets::Offset;
use crate::{Error, Result, Unit, limits};

/// Converts offsets into `text` from one unit to another, keeping their order.
///
/// # Errors
/// [`Reason::InvalidRange`](crate::Reason::InvalidRange) for an offset past the end or inside a character.
pub fn convert_offsets(text: &str, offsets: &[usize], source: Unit, target: Unit) -> Result<Vec<usize>> {
    let text = Text::Utf8(text);
    limits::check_text("The text", text)?;
    let located = text
        .positions(&offsets.iter().copied().map(Offset).collect::<Vec<_>>(), source)
        .into_iter()
        .zip(offsets);
    let mut converted = located
        .map(|(position, &offset)| position.map_err(|bad| Error::bad_offset(bad, offset, text, source)))
        .collect::<Result<Vec<_>>>()?;
    let mut order: Vec<usize> = (0..offsets.len()).collect();
    order.sort_unstable_by_key(|&index| offsets[index]);
    let (mut from, mut offset) = (0, 0);
    for index in order {
        offset += text.slice(from..converted[index]).measure(target);
        from = std::mem::replace(&mut converted[index], offset);
    }
    Ok(converted)
}
