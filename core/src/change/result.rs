//! What a successful edit returns.

use std::sync::OnceLock;

use serde::Serialize;
use serde::ser::SerializeStruct;

use super::context::guarded_edits;
use super::splices::{AppliedEdit, ChangeSet};
use super::text_diff::between;
use super::unified::{DiffOptions, unified};
use crate::text::Text;
use crate::text::offsets::{Offset, size};
use crate::{Error, Result, TextEdit, Unit};

/// The edited text, and what can be worked out from it and the original.
///
/// It serializes as `text`, `applied`, `original_sha256` and `result_sha256`.
#[derive(Clone, Debug)]
pub struct EditResult<'a> {
    original: &'a str,
    change: ChangeSet,
    unit: Unit,
    text: String,
    hashes: OnceLock<[String; 2]>,
}

impl<'a> EditResult<'a> {
    pub(crate) fn new(original: &'a str, change: ChangeSet, unit: Unit) -> Self {
        Self { original, text: change.apply(original), change, unit, hashes: OnceLock::new() }
    }

    /// The new text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The new text, owned.
    pub fn into_text(self) -> String {
        self.text
    }

    /// Each changed span of the new text, in order.
    pub fn applied(&self) -> Vec<AppliedEdit> {
        self.change.applied(Text::Utf8(self.original), self.unit)
    }

    /// The SHA-256 of the original's UTF-8, in lower-case hex. Both hashes are made on first use.
    pub fn original_sha256(&self) -> &str {
        &self.hashes()[0]
    }

    /// The SHA-256 of the new text's UTF-8, in lower-case hex.
    pub fn result_sha256(&self) -> &str {
        &self.hashes()[1]
    }

    /// A unified diff that `git apply` and `patch` accept; empty if nothing changed.
    pub fn diff(&self, options: &DiffOptions) -> String {
        unified(self.original, &self.change, options)
    }

    /// Guarded edits, in the call's unit, that turn the new text back into the original. Each includes enough context
    /// to be refused at any other place nearby.
    pub fn inverse(&self) -> Vec<TextEdit> {
        guarded_edits(&self.text, &self.change.invert(self.original), self.unit)
    }

    /// Maps an offset of the original, such as a cursor, to the new text. It stays before text that is inserted at it,
    /// and an offset inside replaced words moves to the end of the new ones.
    ///
    /// # Errors
    /// An offset past the end, or inside a character.
    pub fn map_offset(&self, offset: usize) -> Result<usize> {
        map_offset(Text::Utf8(self.original), &self.change, offset, self.unit)
    }

    fn hashes(&self) -> &[String; 2] {
        self.hashes.get_or_init(|| self.change.hashes(Text::Utf8(self.original)))
    }
}

pub(crate) fn map_offset(original: Text<'_>, change: &ChangeSet, offset: usize, unit: Unit) -> Result<usize> {
    let position = original
        .position(Offset(offset), unit)
        .map_err(|bad| Error::bad_offset(bad, offset, original, unit))?;
    let mut mapped = offset;
    for splice in change.splices().take_while(|splice| splice.old.start < position) {
        let passed = original.slice(splice.old.start..splice.old.end.min(position));
        // A span often includes context that its replacement repeats. A cursor in that context keeps its place.
        let kept = match position < splice.old.end {
            true => between(&original.slice(splice.old).to_str(), splice.new)
                .map_position(passed.measure(Unit::Utf8)),
            false => splice.new.len(),
        };
        mapped = mapped + size(&splice.new[..kept], unit) - passed.measure(unit);
    }
    Ok(mapped)
}

impl Serialize for EditResult<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("EditResult", 4)?;
        fields.serialize_field("text", self.text())?;
        fields.serialize_field("applied", &self.applied())?;
        fields.serialize_field("original_sha256", self.original_sha256())?;
        fields.serialize_field("result_sha256", self.result_sha256())?;
        fields.end()
    }
}
