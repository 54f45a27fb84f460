//! Searches a text and gives each match with what a RANGE edit needs to replace it.

use std::ops::Range;
use std::time::Duration;

use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use crate::text::Text;
use crate::text::hash::span_hash;
use crate::text::lines::{LineCursor, line_around};
use crate::text::offsets::size;
use crate::text::quote::{cut, quote};
use crate::text::search::Needle;
use crate::{Error, RangeEdit, Reason, Result, Unit, limits};

/// Bytes of context on each side of a match, within its line.
const CONTEXT_REACH: usize = 80;

/// The time limit for a regex search: far more than a single pass over the text takes.
const PATIENCE: Duration = Duration::from_secs(2);
const PATIENCE_PER_BYTE: Duration = Duration::from_micros(2);

/// How to search.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct FindOptions {
    /// Read the query as a regular expression, in which `^` and `$` match at each line.
    pub regex: bool,
    /// Match letters in either case.
    pub ignore_case: bool,
    /// How many matches to return; 100 by default.
    pub limit: usize,
    /// What offsets and columns count.
    pub unit: Unit,
}

impl Default for FindOptions {
    fn default() -> Self {
        Self { regex: false, ignore_case: false, limit: 100, unit: Unit::default() }
    }
}

/// One match.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TextMatch {
    /// Where it starts.
    pub offset: usize,
    /// Its size.
    pub length: usize,
    /// Where it ends.
    pub end: usize,
    /// The matched text.
    pub text: String,
    /// The first 12 hex digits of its SHA-256.
    pub hash: String,
    /// Its line, from 1.
    pub line: usize,
    /// Its column, from 1.
    pub column: usize,
    /// The match within its line, cut where that is long.
    pub context: String,
}

impl TextMatch {
    /// The edit that replaces this match.
    pub fn replace_with(&self, new: impl Into<String>) -> RangeEdit {
        RangeEdit {
            offset: self.offset,
            length: self.length,
            expect_hash: self.hash.clone(),
            new_string: new.into(),
        }
    }
}

/// What a search found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FindResult {
    /// How many matches there are, also beyond the limit.
    pub total: usize,
    /// The first of them.
    pub matches: Vec<TextMatch>,
}

/// Finds `query` in `text`, from left to right without overlap.
///
/// # Errors
/// An empty query, or a regular expression that does not compile or would take quadratic time.
pub fn find_text(text: &str, query: &str, options: &FindOptions) -> Result<FindResult> {
    limits::check_text("The text", Text::Utf8(text))?;
    Query::new(query, options)?.find(text, options)
}

/// A regular expression for the matches of `query` that have no letter, digit or `_` on either side, as in `grep -w`.
#[cfg(feature = "workspace")]
pub(crate) fn as_whole_word(query: &str, is_regex: bool) -> String {
    let pattern = if is_regex { query.to_owned() } else { regex::escape(query) };
    format!(r"\b{{start-half}}(?:{pattern})\b{{end-half}}")
}

/// A compiled query, reusable across texts.
pub(crate) enum Query<'a> {
    Plain(&'a str),
    Pattern(Regex),
}

impl<'a> Query<'a> {
    pub(crate) fn new(query: &'a str, options: &FindOptions) -> Result<Self> {
        limits::check_text("`query`", Text::Utf8(query))?;
        if query.is_empty() {
            return Err(Error::invalid("`query` is empty. Send the text to look for."));
        } else if !options.regex && !options.ignore_case {
            return Ok(Self::Plain(query));
        }
        let pattern = if options.regex { query.to_owned() } else { regex::escape(query) };
        Self::compile(&pattern, options.ignore_case, query).map(Self::Pattern)
    }

    /// `query` is what the pattern was made from.
    pub(crate) fn compile(pattern: &str, ignore_case: bool, query: &str) -> Result<Regex> {
        limits::check_bytes("A `query` with `regex` or `ignore_case`", query.len(), 1 << 20)?;
        let built =
            RegexBuilder::new(pattern).case_insensitive(ignore_case).multi_line(true).crlf(true).build();
        built.map_err(|error| {
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            Error::invalid(format!(
                "`query` {} cannot be used as a regular expression: {}.",
                quote(query),
                cut(cause, 200)
            ))
        })
    }

    /// As a regular expression.
    #[cfg(feature = "workspace")]
    pub(crate) fn pattern(&self) -> String {
        match self {
            Self::Plain(text) => regex::escape(text),
            Self::Pattern(regex) => regex.as_str().to_owned(),
        }
    }

    pub(crate) fn find(&self, text: &str, options: &FindOptions) -> Result<FindResult> {
        match self {
            Self::Pattern(regex) => Self::find_pattern(regex, text, options),
            Self::Plain(query) => {
                let needle = Needle::new(query.as_bytes(), text.as_bytes());
                Ok(collect(text, needle.disjoint(text.as_bytes()).map(|at| at..at + query.len()), options))
            }
        }
    }

    pub(crate) fn find_pattern(regex: &Regex, text: &str, options: &FindOptions) -> Result<FindResult> {
        // Each match takes linear time, but a pattern that reads to the end for every one is quadratic in all.
        let (elapsed, allowed) =
            (crate::clock::stopwatch(), PATIENCE + PATIENCE_PER_BYTE * text.len() as u32);
        let mut is_late = false;
        let in_time = regex.find_iter(text).enumerate().take_while(|(count, _)| {
            is_late = count % 64 == 63 && elapsed() > allowed;
            !is_late
        });
        let found = collect(text, in_time.map(|(_, found)| found.range()), options);
        if is_late {
            let advice = "`query` reads far ahead for each of many matches. Bound its repeats, as in `.{0,200}` for `.*`.";
            return Err(Error::unchanged(Reason::LimitExceeded, advice));
        }
        Ok(found)
    }
}

fn collect(text: &str, spans: impl Iterator<Item = Range<usize>>, options: &FindOptions) -> FindResult {
    let mut lines = LineCursor::new(text, options.unit);
    let (mut position, mut offset) = (0, 0);
    let describe = |span: Range<usize>| {
        offset += size(&text[position..span.start], options.unit);
        position = span.start;
        let matched = &text[span.clone()];
        let length = size(matched, options.unit);
        lines.advance(span.start);
        TextMatch {
            offset,
            length,
            end: offset + length,
            text: matched.to_owned(),
            hash: span_hash(matched),
            line: lines.line,
            column: lines.column,
            context: cut(&text[line_around(text, span, CONTEXT_REACH)], 4 * CONTEXT_REACH).into_owned(),
        }
    };
    let mut spans = spans.fuse();
    let matches: Vec<_> = spans.by_ref().take(options.limit).map(describe).collect();
    FindResult { total: matches.len() + spans.count(), matches }
}
