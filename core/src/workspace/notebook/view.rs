//! A notebook as a model is shown it: its cells' sources, with their outputs summed up.

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;

use serde_json::Value;

use super::{Notebook, is_notebook};
use crate::syntax::Symbols;
use crate::text::quote::{cut, quote_within};

const MOST_OUTPUTS: usize = 5;
const OUTPUT_BYTES: usize = 400;

pub(crate) struct Cells {
    pub(crate) text: String,
    /// The range of each cell's source in `text`.
    pub(crate) sources: Vec<Range<usize>>,
    /// The cells, with their lines in `text`.
    #[cfg_attr(not(feature = "tools"), expect(dead_code, reason = "only the tools outline this text"))]
    pub(crate) symbols: Symbols,
}

impl Cells {
    /// None for any other file, and for a notebook that does not parse or has no cells.
    pub(crate) fn of(path: &str, json: &str) -> Option<Self> {
        let notebook = Notebook::parse(Some(json).filter(|_| is_notebook(path))?).ok()?;
        let (mut text, mut sources, mut spans) = (String::new(), Vec::new(), Vec::new());
        for (index, cell) in notebook.cells.iter().enumerate() {
            let first = text.len();
            let id = cell.id.as_ref().map(|id| format!(", id {}", quote_within(id, 80))).unwrap_or_default();
            let _ =
                writeln!(text, "[Cell {index}: {}{id}]", cut(&cell.kind, 20).replace(char::is_control, " "));
            let (start, source) = (text.len(), notebook.source(index).ok()?);
            text.extend([&*source, if source.is_empty() || source.ends_with('\n') { "" } else { "\n" }]);
            sources.push(start..text.len());
            let outputs = notebook.outputs(index);
            for output in outputs.iter().take(MOST_OUTPUTS) {
                let _ = writeln!(text, "[Output: {}]", summed_up(output));
            }
            text.extend(
                outputs
                    .len()
                    .checked_sub(MOST_OUTPUTS + 1)
                    .map(|more| format!("[Output: {} more]\n", more + 1)),
            );
            spans.push(first..text.len());
        }
        let symbols = notebook.symbols_at(&text, spans.into_iter());
        (!sources.is_empty()).then_some(Self { text, sources, symbols })
    }

    /// If cells were added or removed, where the first source that differs from the earlier one at its index starts.
    #[cfg(feature = "tools")]
    pub(crate) fn renumbered_since(&self, earlier: &Self) -> Option<usize> {
        let mut pairs =
            self.sources.iter().zip(&earlier.sources).filter(|_| self.sources.len() != earlier.sources.len());
        pairs
            .find(|&(own, then)| self.text[own.clone()] != earlier.text[then.clone()])
            .map(|(own, _)| own.start)
    }
}

/// A file's text as a model is shown it.
pub(crate) fn as_shown<'a>(path: &str, text: Cow<'a, str>) -> Cow<'a, str> {
    Cells::of(path, &text).map_or(text, |cells| cells.text.into())
}

/// The part of a file that a model writes: for a notebook, its cells' sources.
#[cfg(feature = "tools")]
pub(crate) fn sources<'a>(path: &str, text: Cow<'a, str>) -> Cow<'a, str> {
    let joined = |Cells { text, sources, .. }| {
        sources.into_iter().map(|source| &text[source]).collect::<String>().into()
    };
    Cells::of(path, &text).map_or(text, joined)
}

/// The start of an output's text, and the types of what else it has.
fn summed_up(output: &Value) -> String {
    let joined = |value: &Value| match value {
        Value::Array(lines) => Some(lines.iter().filter_map(Value::as_str).collect::<String>()),
        other => other.as_str().map(str::to_owned),
    };
    let error = || Some(format!("{}: {}", output["ename"].as_str()?, output["evalue"].as_str()?));
    let text = joined(&output["text"]).or_else(|| joined(&output["data"]["text/plain"])).or_else(error);
    let others = output["data"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(kind, _)| kind)
        .filter(|kind| *kind != "text/plain");
    let others = others.take(MOST_OUTPUTS).map(|kind| cut(kind, 80).replace(char::is_control, " "));
    text.map(|text| quote_within(text.trim_end(), OUTPUT_BYTES))
        .into_iter()
        .chain(others)
        .collect::<Vec<_>>()
        .join(", ")
}
