//! A text's symbols, and finding one by its name.

use std::ops::Range;

use serde::Serialize;

use crate::text::quote::{listed, nearest, quote};
use crate::{Error, Reason, Result, WindowOptions};

/// Bytes of choices in a refusal.
const CHOICES_BYTES: usize = 220;

/// A function, a class, a section, a cell or the like. It is whole lines, with its decorators and its doc comment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct OutlineSymbol {
    /// With the names of those around it, as in `Parser.parse`.
    pub name: String,
    /// Such as `function`, `method`, `class` or `section`.
    pub kind: String,
    /// Its first line, from 1.
    pub start_line: usize,
    /// Its last line.
    pub end_line: usize,
}

/// The symbols of a text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Outline {
    /// In order. Each comes before those inside it.
    pub symbols: Vec<OutlineSymbol>,
    /// Why some may be missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// A symbol with what editing it needs.
pub(crate) struct Located {
    /// The parts of its name.
    pub(crate) parts: Vec<String>,
    pub(crate) kind: &'static str,
    /// Its line numbers, without the end.
    pub(crate) lines: Range<usize>,
    /// How many symbols it is inside.
    #[cfg_attr(not(feature = "tools"), allow(dead_code, reason = "only the tools shorten an outline"))]
    pub(crate) depth: usize,
    /// Why it cannot be replaced or moved by its name, as the end of a sentence.
    pub(crate) flaw: Option<&'static str>,
}

#[derive(Default)]
pub(crate) struct Symbols {
    pub(crate) all: Vec<Located>,
    /// The line of the first syntax error.
    pub(crate) error_line: Option<usize>,
}

impl Located {
    pub(crate) fn name(&self) -> String {
        self.parts.join(".")
    }

    pub(crate) fn symbol(&self) -> OutlineSymbol {
        let (start_line, end_line) = (self.lines.start, self.lines.end - 1);
        OutlineSymbol { name: self.name(), kind: self.kind.to_owned(), start_line, end_line }
    }

    fn choice(&self) -> String {
        format!("{} (lines {}-{})", quote(&self.name()), self.lines.start, self.lines.end - 1)
    }

    /// Its name from each part on, the longest first.
    fn endings(&self) -> impl Iterator<Item = String> {
        (0..self.parts.len()).map(|first| self.parts[first..].join("."))
    }
}

impl Symbols {
    pub(crate) fn outline(&self) -> Outline {
        Outline { symbols: self.all.iter().map(Located::symbol).collect(), note: self.note() }
    }

    pub(crate) fn note(&self) -> Option<String> {
        self.error_line.map(|line| format!("Line {line} does not parse, so symbols may be missing or cut."))
    }

    /// The one symbol with this whole name, or else with a name that ends in these parts.
    pub(crate) fn find(&self, name: &str) -> Result<&Located> {
        let spellings = [name.trim().to_owned(), name.trim().replace("::", ".")];
        let named = |endings: usize| -> Vec<_> {
            let is_it =
                |symbol: &&Located| symbol.endings().take(endings).any(|own| spellings.contains(&own));
            self.all.iter().filter(is_it).collect()
        };
        match &Some(named(1)).filter(|whole| !whole.is_empty()).unwrap_or_else(|| named(usize::MAX))[..] {
            [] => Err(self.not_found(name)),
            [only] => Ok(only),
            several => {
                let is_doubled = several.iter().all(|symbol| symbol.parts == several[0].parts);
                let message = format!(
                    "{} symbols are named {}: {}. Send {}`start_line` and `end_line`.",
                    several.len(),
                    quote(name),
                    listed(several.iter().map(|symbol| symbol.choice()), CHOICES_BYTES),
                    if is_doubled { "" } else { "one's whole name, or " }
                );
                Err(Error::unchanged(Reason::NodeAmbiguous, message))
            }
        }
    }

    /// The same, for a symbol that is to be replaced or moved.
    pub(crate) fn find_to_edit(&self, name: &str) -> Result<&Located> {
        let symbol = self.find(name)?;
        let refusal = |flaw| Error::unchanged(Reason::NodeAmbiguous, format!("{} {flaw}", symbol.choice()));
        symbol.flaw.map(refusal).map_or(Ok(symbol), Err)
    }

    /// Turns the choice of a symbol into that of its lines.
    pub(crate) fn window(&self, name: &str, options: WindowOptions) -> Result<WindowOptions> {
        if options != (WindowOptions { unit: options.unit, ..WindowOptions::default() }) {
            return Err(Error::invalid("Send `symbol` without offsets, lines or `node`."));
        }
        let lines = &self.find(name)?.lines;
        Ok(WindowOptions { start_line: Some(lines.start), end_line: Some(lines.end - 1), ..options })
    }

    fn not_found(&self, name: &str) -> Error {
        let last = name.rsplit(['.', ':', '#']).next().unwrap_or(name);
        let near = nearest(last, self.all.iter().filter_map(|symbol| Some(&**symbol.parts.last()?)));
        let mut choices: Vec<_> = self.all.iter().collect();
        choices.sort_by_key(|symbol| (symbol.parts.last().map(String::as_str) != near, symbol.depth));
        let advice = match choices.is_empty() {
            true => "Use line numbers, since there are no symbols at all.".to_owned(),
            false => format!(
                "The outline has {}.",
                listed(choices.iter().map(|symbol| quote(&symbol.name())), CHOICES_BYTES)
            ),
        };
        let note = self.note().map(|note| note + " ").unwrap_or_default();
        Error::unchanged(Reason::NodeNotFound, format!("No symbol is named {}. {note}{advice}", quote(name)))
    }
}
