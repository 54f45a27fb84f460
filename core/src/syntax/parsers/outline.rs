//! Turns any parser's declarations into symbols: whole lines, with dotted names.

use std::ops::Range;

use super::declarations::{Declaration, Parsed, Prefix};
use super::grammars::GRAMMARS;
use super::html::{is_page, scripts};
use super::language::Language;
use super::markdown;
use crate::change::endings::without_cr_endings;
use crate::change::token_diff::place;
use crate::syntax::symbols::{Located, Symbols};
use crate::text::lines::{line_ends, line_starts};
use crate::text::quote::cut;
use crate::{Error, Reason, Result};

/// These keep the names of a hostile text from taking quadratic space.
const MOST_PARTS: usize = 24;
const PART_BYTES: usize = 200;
/// The kinds whose functions are methods.
const TYPES: [&str; 9] =
    ["class", "enum", "impl", "interface", "record", "struct", "trait", "union", "object"];

const SHARES_A_LINE: &str =
    "shares a line or a statement with other code. Use `old_string`, or its lines with that code.";
const IN_DOUBT: &str =
    "lies in a part that does not parse, so its end is in doubt. Use `old_string` or line numbers.";

/// The symbols of a text whose language `path` gives.
pub(crate) fn symbols(path: &str, text: &str) -> Result<Symbols> {
    let (path, text) = (path.to_ascii_lowercase(), &*without_cr_endings(text));
    let parsed = match Language::of_path(&path).iter().filter(|own| own.has_symbols()).collect::<Vec<_>>() {
        _ if is_page(&path) => in_scripts(text),
        _ if markdown::is_markdown(&path) => Some(markdown::sections(text)),
        languages if languages.is_empty() => return Err(unknown()),
        languages => {
            let mut attempts = Vec::new();
            for language in languages {
                attempts.extend(language.parse(text));
                if attempts.last().is_some_and(|parsed| parsed.errors.is_empty()) {
                    break;
                }
            }
            attempts.into_iter().min_by_key(|parsed| parsed.errors.len())
        }
    };
    let advice = "It is too large or too deeply nested to parse. Use line numbers.";
    parsed.map(|parsed| located(text, parsed)).ok_or_else(|| Error::unchanged(Reason::LimitExceeded, advice))
}

fn unknown() -> Error {
    let names: Vec<_> = GRAMMARS.iter().map(|grammar| grammar.name).collect();
    Error::invalid(format!(
        "Only Python, JavaScript, TypeScript, {}, Markdown, notebooks and a page's scripts have symbols, by the file's extension. Use line numbers.",
        names.join(", ")
    ))
}

fn in_scripts(html: &str) -> Option<Parsed> {
    let mut all = Parsed::default();
    for script in scripts(html).into_iter().filter(|script| script.language.has_symbols()) {
        all.include(script.language.parse(script.code)?, place(html, script.code).start);
    }
    Some(all)
}

fn located(text: &str, mut parsed: Parsed) -> Symbols {
    parsed.declarations.sort_by_key(|own| (own.span.start, std::cmp::Reverse(own.span.end)));
    parsed.prefixes.sort_by_key(|(span, prefix)| (span.start, *prefix));
    parsed.prefixes.dedup_by(|next, last| next.0.start < last.0.end);
    parsed.bodies.sort_by_key(|body| body.start);
    parsed.errors.retain(|error| !error.is_local);
    parsed.errors.sort_by_key(|error| error.span.start);
    let layout = Layout { text, parsed: &parsed, starts: line_starts(text).collect() };
    let line_of = |position: usize| layout.starts.partition_point(|&start| start <= position);
    // How far the errors reach, up to each one.
    let furthest = |reach: &mut usize, end| {
        *reach = (*reach).max(end);
        Some(*reach)
    };
    let reaches: Vec<_> = parsed.errors.iter().map(|error| error.span.end).scan(0, furthest).collect();
    let (mut all, mut open) = (Vec::new(), Vec::<(&Declaration, Vec<String>)>::new());
    for own in parsed.declarations.iter().filter(|own| !own.span.is_empty()) {
        // Names that one statement declares may have one start.
        let is_around = |outer: &Declaration| {
            outer.span.end > own.span.start && !(own.is_shared && outer.span.start == own.span.start)
        };
        open.truncate(open.partition_point(|(outer, _)| is_around(outer)));
        let under = |name: &[String]| -> Vec<String> {
            let outer = open.last().map_or(&[][..], |(_, scope)| scope);
            outer
                .iter()
                .chain(name)
                .take(MOST_PARTS + 1)
                .map(|part| cut(part, PART_BYTES).into_owned())
                .collect()
        };
        let (parts, scope) = (under(&own.name), under(own.scope.as_ref().unwrap_or(&own.name)));
        if parts.len() <= MOST_PARTS {
            let (span, lines) = layout.extent(&own.span);
            // An error just after a declaration may be the rest of it, cut off by a stray bracket.
            let later = parsed.declarations.partition_point(|other| other.span.start < own.span.end);
            let next = parsed.declarations.get(later).map_or(usize::MAX, |next| next.span.start);
            let errors = parsed.errors.partition_point(|error| error.span.start < next);
            let is_method =
                own.kind == "function" && open.last().is_some_and(|(outer, _)| TYPES.contains(&outer.kind));
            all.push(Located {
                parts,
                kind: if is_method { "method" } else { own.kind },
                lines: line_of(lines.start)..line_of(layout.with_bodies(span.end, lines.end) - 1) + 1,
                depth: open.len(),
                flaw: match reaches[..errors].last() {
                    Some(&reach) if reach >= span.start => Some(IN_DOUBT),
                    _ => (own.is_shared || !layout.is_alone(&span, &lines)).then_some(SHARES_A_LINE),
                },
            });
        }
        open.push((own, scope));
    }
    let last = text.len().saturating_sub(1);
    Symbols { all, error_line: parsed.errors.first().map(|error| line_of(error.span.start.min(last))) }
}

/// The lines and the comments around declarations.
struct Layout<'a> {
    text: &'a str,
    parsed: &'a Parsed,
    starts: Vec<usize>,
}

impl Layout<'_> {
    /// What is between two positions, which a parser may have left inside a character.
    fn between(&self, start: usize, end: usize) -> &str {
        self.text.get(start..end).unwrap_or("?")
    }

    fn line_at(&self, position: usize) -> Range<usize> {
        let next = self.starts.partition_point(|&start| start <= position);
        self.starts[next - 1]..self.starts.get(next).copied().unwrap_or(self.text.len())
    }

    fn starts_a_line(&self, position: usize) -> bool {
        let before = self.between(self.line_at(position).start, position);
        before.chars().rev().all(|own| own.is_whitespace() || own == '\u{FEFF}')
    }

    /// A declaration's span with what belongs before it, and the whole lines of that.
    fn extent(&self, own: &Range<usize>) -> (Range<usize>, Range<usize>) {
        let earlier =
            &self.parsed.prefixes[..self.parsed.prefixes.partition_point(|(span, _)| span.start < own.start)];
        let (mut start, mut reached, mut is_parted) = (own.start, own.start, false);
        for (span, prefix) in earlier.iter().rev() {
            if !self.between(span.end, reached).chars().all(char::is_whitespace) {
                break;
            }
            let end = span.start + self.between(span.start, span.end).trim_end().len();
            is_parted |= line_ends(self.between(end, reached)).nth(1).is_some();
            match prefix {
                Prefix::Attribute => (start, is_parted) = (span.start, false),
                Prefix::Doc if !is_parted && self.starts_a_line(span.start) => start = span.start,
                _ => {}
            }
            reached = span.start;
        }
        let end = own.start + self.between(own.start, own.end).trim_end().len().max(1);
        (start..end, self.line_at(start).start..self.line_at(end - 1).end)
    }

    /// Where a declaration's lines end with the bodies that follow them.
    fn with_bodies(&self, own_end: usize, mut end: usize) -> usize {
        for body in &self.parsed.bodies[self.parsed.bodies.partition_point(|body| body.start < own_end)..] {
            if body.start > end {
                break;
            }
            end = end.max(self.line_at(body.end.max(1) - 1).end);
        }
        end
    }

    /// Whether a span has its lines to itself, but for a final separator and comments.
    fn is_alone(&self, span: &Range<usize>, lines: &Range<usize>) -> bool {
        let is_blank =
            |from, to| self.between(from, to).chars().all(|own| own.is_whitespace() || ",;".contains(own));
        let (prefixes, mut reached) = (&self.parsed.prefixes, span.end);
        let later = &prefixes[prefixes.partition_point(|(own, _)| own.start < span.end)..];
        for (comment, _) in
            later.iter().take_while(|(own, prefix)| own.end <= lines.end && *prefix != Prefix::Attribute)
        {
            if !is_blank(reached, comment.start) {
                return false;
            }
            reached = comment.end;
        }
        self.starts_a_line(span.start) && is_blank(reached, lines.end)
    }
}
