//! The forms in which an edit is sent.

use serde::{Deserialize, Serialize};

use crate::text::hash::{SPAN_DIGITS, is_hex};
use crate::text::quote::quote;

/// Replaces `start..end` of the original text, if that span is exactly `expected`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema), schemars(description = ""))]
#[serde(deny_unknown_fields)]
pub struct TextEdit<S = String> {
    /// Offset in the original text, from 0.
    pub start: usize,
    /// Offset after the span; `start` to insert.
    pub end: usize,
    /// The span's exact text; empty to insert.
    pub expected: S,
    /// The literal new text.
    pub replacement: S,
}

/// Replaces a span of the original text, if its hash matches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
pub struct RangeEdit {
    /// Where the span starts.
    pub offset: usize,
    /// Its size.
    pub length: usize,
    /// The first 12 to 64 hex digits of its SHA-256.
    pub expect_hash: String,
    /// The literal new text.
    pub new_string: String,
}

/// Replaces the one exact match of a string, or all of them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
pub struct StringEdit {
    /// The text to replace; not empty.
    pub old_string: String,
    /// The literal new text.
    pub new_string: String,
    /// Replace every match, from left to right.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub replace_all: bool,
}

impl StringEdit {
    /// An edit of the one occurrence of `old`.
    pub fn new(old: impl Into<String>, new: impl Into<String>) -> Self {
        Self { old_string: old.into(), new_string: new.into(), replace_all: false }
    }
}

/// Replaces whole lines of a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
pub struct LineEdit {
    /// The first line, from 1.
    pub start_line: usize,
    /// The last line, included.
    pub end_line: usize,
    /// The new lines; empty to delete.
    pub new_string: String,
}

/// Replaces the lines of a file's symbol.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
pub struct SymbolEdit {
    /// Its name in the outline, or the last parts of that.
    pub symbol: String,
    /// The new lines; empty to delete.
    pub new_string: String,
}

/// An edit that [`edit_text`](crate::edit_text) takes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, try_from = "EditFields")]
pub enum Edit {
    /// A RANGE edit.
    Range(RangeEdit),
    /// A STRING edit.
    String(StringEdit),
}

/// An edit of any form, as a refusal hands it back and a workspace takes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, try_from = "AnyEditFields")]
pub enum AnyEdit {
    /// For [`apply_guarded_text_edits`](crate::apply_guarded_text_edits).
    Guarded(TextEdit),
    /// For [`edit_text`](crate::edit_text) or `edit_app`.
    Edit(Edit),
    /// For a workspace's files.
    Lines(LineEdit),
    /// For a workspace's files.
    Symbol(SymbolEdit),
}

impl AnyEdit {
    /// Whether it names whole lines, which a workspace turns into a RANGE edit.
    pub(crate) fn is_of_lines(&self) -> bool {
        matches!(self, Self::Lines(_) | Self::Symbol(_))
    }
}

impl From<LineEdit> for AnyEdit {
    fn from(edit: LineEdit) -> Self {
        Self::Lines(edit)
    }
}

impl From<SymbolEdit> for AnyEdit {
    fn from(edit: SymbolEdit) -> Self {
        Self::Symbol(edit)
    }
}

impl From<RangeEdit> for Edit {
    fn from(edit: RangeEdit) -> Self {
        Self::Range(edit)
    }
}

impl From<StringEdit> for Edit {
    fn from(edit: StringEdit) -> Self {
        Self::String(edit)
    }
}

impl From<TextEdit> for AnyEdit {
    fn from(edit: TextEdit) -> Self {
        Self::Guarded(edit)
    }
}

impl From<RangeEdit> for AnyEdit {
    fn from(edit: RangeEdit) -> Self {
        Self::Edit(edit.into())
    }
}

impl From<StringEdit> for AnyEdit {
    fn from(edit: StringEdit) -> Self {
        Self::Edit(edit.into())
    }
}

impl Edit {
    /// Why this edit is invalid regardless of the text, if it is.
    pub(crate) fn flaw(&self) -> Option<String> {
        match self {
            Self::Range(RangeEdit { expect_hash, .. })
                if !(SPAN_DIGITS..=64).contains(&expect_hash.len()) || !is_hex(expect_hash) =>
            {
                let sent = quote(expect_hash);
                Some(format!("`expect_hash` must be 12 to 64 hex digits, not {sent}. Send the `hash` that a read gave."))
            }
            Self::String(edit) if edit.old_string.is_empty() => Some(
                "`old_string` is empty. To insert, send the text beside the place as `old_string`, and that text \
                 with the addition as `new_string`."
                    .to_owned(),
            ),
            _ => None,
        }
    }
}

/// STRING edit: old_string, new_string. RANGE edit: offset, length, expect_hash, new_string.
#[derive(Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct EditFields {
    /// Exact text to replace, with enough around it to match once.
    old_string: Option<String>,
    /// The literal new text.
    new_string: String,
    /// Replace every match of old_string.
    replace_all: Option<bool>,
    /// The `offset` that a read or search gave.
    offset: Option<usize>,
    /// Its `returned` or `length`.
    length: Option<usize>,
    /// Its `hash`.
    expect_hash: Option<String>,
}

impl TryFrom<EditFields> for Edit {
    type Error = String;

    fn try_from(fields: EditFields) -> Result<Self, String> {
        const FORMS: &str =
            "Send `old_string` and `new_string`, or `offset`, `length`, `expect_hash` and `new_string`.";
        let EditFields { old_string, new_string, replace_all, offset, length, expect_hash } = fields;
        let replace_all = replace_all.unwrap_or(false);
        let is_range = offset.is_some() || length.is_some() || expect_hash.is_some();
        let missing = |field| format!("`{field}` is missing. {FORMS}");
        let edit = match (old_string, is_range) {
            (Some(old_string), false) => Self::String(StringEdit { old_string, new_string, replace_all }),
            (None, false) => return Err(missing("old_string")),
            (None, true) if !replace_all => Self::Range(RangeEdit {
                offset: offset.ok_or_else(|| missing("offset"))?,
                length: length.ok_or_else(|| missing("length"))?,
                expect_hash: expect_hash.ok_or_else(|| missing("expect_hash"))?.to_ascii_lowercase(),
                new_string,
            }),
            _ => return Err(format!("it has fields of both a STRING and a RANGE edit. {FORMS}")),
        };
        edit.flaw().map_or(Ok(edit), Err)
    }
}

/// The fields of all forms.
#[derive(Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct AnyEditFields {
    old_string: Option<String>,
    new_string: Option<String>,
    replace_all: Option<bool>,
    offset: Option<usize>,
    length: Option<usize>,
    expect_hash: Option<String>,
    start: Option<usize>,
    end: Option<usize>,
    expected: Option<String>,
    replacement: Option<String>,
    symbol: Option<String>,
    start_line: Option<usize>,
    end_line: Option<usize>,
}

impl AnyEditFields {
    /// None if it names no lines. A model that must fill in every field sends "" or 0 for one that it does not use.
    fn of_lines(&mut self) -> Option<Result<AnyEdit, String>> {
        let symbol = self.symbol.take().filter(|symbol| !symbol.is_empty());
        let lines = [self.start_line, self.end_line].map(|line| line.filter(|&line| line > 0));
        if symbol.is_none() && lines == [None; 2] {
            return None;
        }
        let is_mixed = [&self.old_string, &self.expect_hash, &self.expected, &self.replacement]
            .iter()
            .any(|text| text.as_ref().is_some_and(|text| !text.is_empty()))
            || self.offset.or(self.length).or(self.start).or(self.end).is_some()
            || self.replace_all == Some(true);
        Some(match (symbol, lines, self.new_string.take().filter(|_| !is_mixed)) {
            (Some(symbol), [None, None], Some(new_string)) => Ok(SymbolEdit { symbol, new_string }.into()),
            (None, [Some(start_line), Some(end_line)], Some(new_string)) => {
                Ok(LineEdit { start_line, end_line, new_string }.into())
            }
            _ => Err("it must name its place in one way. Send `new_string` with only `old_string`, only `symbol`, or only \
                `start_line` and `end_line`, which count from 1."
                .to_owned()),
        })
    }
}

impl TryFrom<AnyEditFields> for AnyEdit {
    type Error = String;

    fn try_from(mut fields: AnyEditFields) -> Result<Self, String> {
        if let Some(edit) = fields.of_lines() {
            return edit;
        }
        let AnyEditFields { old_string, new_string, replace_all, offset, length, expect_hash, .. } = fields;
        let missing = |field| format!("`{field}` is missing or null, and is required.");
        if fields.start.or(fields.end).is_none() && fields.expected.is_none() && fields.replacement.is_none()
        {
            let new_string = new_string.ok_or_else(|| missing("new_string"))?;
            let fields = EditFields { old_string, new_string, replace_all, offset, length, expect_hash };
            return Edit::try_from(fields).map(Self::Edit);
        } else if old_string.or(new_string).or(expect_hash).is_some()
            || offset.or(length).is_some()
            || replace_all == Some(true)
        {
            return Err(
                "it has fields of two forms. A guarded edit has only `start`, `end`, `expected` and \
                `replacement`."
                    .to_owned(),
            );
        }
        Ok(Self::Guarded(TextEdit {
            start: fields.start.ok_or_else(|| missing("start"))?,
            end: fields.end.ok_or_else(|| missing("end"))?,
            expected: fields.expected.ok_or_else(|| missing("expected"))?,
            replacement: fields.replacement.ok_or_else(|| missing("replacement"))?,
        }))
    }
}
