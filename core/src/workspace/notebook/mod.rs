//! Changes a notebook's cells by splicing its JSON, so that every other byte stays.

pub(super) mod view;

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::ops::CellType;
use super::query::requests::Cell;
use crate::change::ChangeSet;
use crate::change::endings::with_lf;
use crate::change::token_diff::place;
use crate::json::with_finite_numbers;
use crate::syntax::{Located, Symbols};
use crate::text::hash::span_hash;
use crate::text::lines::LineCursor;
use crate::text::quote::{cut, quote};
use crate::{Error, Reason, Result, Unit};

/// The first minor version of format 4 whose cells have ids.
const WITH_IDS: u32 = 5;

#[derive(Deserialize)]
struct Top<'a> {
    #[serde(borrow)]
    cells: &'a RawValue,
    #[serde(default)]
    nbformat_minor: u32,
}

#[derive(Deserialize)]
struct Fields<'a> {
    id: Option<String>,
    #[serde(default)]
    cell_type: String,
    #[serde(borrow)]
    source: &'a RawValue,
    outputs: Option<&'a RawValue>,
    execution_count: Option<&'a RawValue>,
}

/// A cell, with the byte ranges of its parts in the JSON.
pub(super) struct CellJson {
    pub(super) id: Option<String>,
    pub(super) kind: String,
    whole: Range<usize>,
    source: Range<usize>,
    outputs: Option<Range<usize>>,
    execution_count: Option<Range<usize>>,
}

pub(super) struct Notebook<'a> {
    /// The file's text with non-finite numbers replaced, at the same offsets.
    text: Cow<'a, str>,
    list: Range<usize>,
    has_ids: bool,
    pub(super) cells: Vec<CellJson>,
}

pub(crate) fn is_notebook(path: &str) -> bool {
    path.ends_with(".ipynb")
}

fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| {
        Error::invalid(format!(
            "It is not a notebook of format 4, so it has no cells: {}.",
            cut(&error.to_string(), 200)
        ))
    })
}

impl<'a> Notebook<'a> {
    pub(super) fn parse(text: &'a str) -> Result<Self> {
        let text = with_finite_numbers(text);
        let (top, span) = (parse::<Top<'_>>(&text)?, |raw: &RawValue| place(&text, raw.get()));
        let cell = |whole: &RawValue| {
            let Fields { id, cell_type: kind, source, outputs, execution_count } = parse(whole.get())?;
            let (outputs, execution_count) = (outputs.map(span), execution_count.map(span));
            Ok(CellJson { id, kind, whole: span(whole), source: span(source), outputs, execution_count })
        };
        let cells = parse::<Vec<&RawValue>>(top.cells.get())?.into_iter().map(cell).collect::<Result<_>>()?;
        let (list, has_ids) = (span(top.cells), top.nbformat_minor >= WITH_IDS);
        Ok(Self { text, list, has_ids, cells })
    }

    pub(super) fn find(&self, cell: &Cell) -> Result<usize> {
        let is_it = |&index: &usize| match cell {
            Cell::Id(id) => self.cells[index].id.as_ref() == Some(id),
            Cell::Index(wanted) => index == *wanted,
        };
        let name = match cell {
            Cell::Id(id) => quote(id),
            Cell::Index(index) => index.to_string(),
        };
        // A tool's schema gives `cell` one type, so an index may come as a string.
        let spelled = if let Cell::Id(id) = cell {
            id.parse().ok().filter(|&index| index < self.cells.len())
        } else {
            None
        };
        let (reason, message) = match (0..self.cells.len()).filter(is_it).collect::<Vec<_>>()[..] {
            [index] => return Ok(index),
            [] if spelled.is_some() => return Ok(spelled.unwrap_or_default()),
            [] => (Reason::NodeNotFound, format!("It has no cell {name}. {}", self.overview())),
            ref all => {
                (Reason::NodeAmbiguous, format!("Cells {all:?} all have the id {name}. Send an index."))
            }
        };
        Err(Error::unchanged(reason, message))
    }

    /// Its cells, with their lines in the JSON.
    pub(super) fn symbols(&self) -> Symbols {
        self.symbols_at(&self.text, self.cells.iter().map(|cell| cell.whole.clone()))
    }

    /// Its cells, given the span of each in some `text`.
    fn symbols_at(&self, text: &str, spans: impl Iterator<Item = Range<usize>>) -> Symbols {
        let mut lines = LineCursor::new(text, Unit::Utf8);
        let symbol = |(index, (cell, span)): (usize, (&CellJson, Range<usize>))| Located {
            parts: vec![cell.id.clone().unwrap_or_else(|| index.to_string())],
            kind: match &*cell.kind {
                "code" => "code cell",
                "markdown" => "markdown cell",
                _ => "cell",
            },
            lines: lines.advance(span.start).line..lines.advance(span.end - 1).line + 1,
            depth: 0,
            flaw: None,
        };
        Symbols { all: self.cells.iter().zip(spans).enumerate().map(symbol).collect(), error_line: None }
    }

    fn overview(&self) -> String {
        let ids: Vec<_> = self.cells.iter().filter_map(|cell| cell.id.as_deref().map(quote)).collect();
        match self.cells.len() {
            0 => "It has none at all.".to_owned(),
            count if ids.is_empty() => format!("Send an index from 0 to {}.", count - 1),
            count => {
                format!("Send an index from 0 to {}, or an id: {}.", count - 1, cut(&ids.join(", "), 600))
            }
        }
    }

    /// The current index of cell `index` of an earlier version: by its id, or else by a unique source.
    pub(super) fn follow(&self, earlier: &Self, index: usize) -> Option<usize> {
        if let Some(id) = earlier.cells[index].id.clone() {
            return self.find(&Cell::Id(id)).ok();
        }
        let source = earlier.source(index).ok()?;
        let only = |notebook: &Self| {
            let mut same =
                (0..notebook.cells.len()).filter(|&at| notebook.source(at).is_ok_and(|own| own == source));
            same.next().filter(|_| same.next().is_none())
        };
        only(earlier).and(only(self))
    }

    pub(super) fn cells_with(&self, text: &str) -> impl Iterator<Item = usize> {
        (0..self.cells.len()).filter(move |&index| {
            self.source(index).is_ok_and(|source| with_lf(&source).contains(&*with_lf(text)))
        })
    }

    /// Empty if they do not parse.
    pub(super) fn outputs(&self, index: usize) -> Vec<Value> {
        self.cells[index].outputs.clone().and_then(|span| parse(&self.text[span]).ok()).unwrap_or_default()
    }

    pub(super) fn source(&self, index: usize) -> Result<String> {
        let raw = &self.text[self.cells[index].source.clone()];
        if raw.starts_with('[') { parse::<Vec<String>>(raw).map(|lines| lines.concat()) } else { parse(raw) }
    }

    /// The change that sets a cell's source, and clears its outputs.
    pub(super) fn with_source(&self, index: usize, source: &str) -> Result<ChangeSet> {
        let cell = &self.cells[index];
        let spelled = self.spelled(&cell.source, source)?;
        let parts = [
            (Some(&cell.source), &*spelled),
            (cell.outputs.as_ref(), "[]"),
            (cell.execution_count.as_ref(), "null"),
        ];
        let mut parts: Vec<_> =
            parts.into_iter().filter_map(|(span, new)| Some((span?.clone(), new))).collect();
        parts.sort_by_key(|(span, _)| span.start);
        Ok(splices(parts))
    }

    /// A source in the form of `old`: one string, or a list in which kept lines keep their escapes.
    fn spelled(&self, old: &Range<usize>, source: &str) -> Result<String> {
        let json = &self.text[old.clone()];
        if !json.starts_with('[') {
            return Ok(json!(source).to_string());
        }
        let kept =
            parse::<Vec<&RawValue>>(json)?.into_iter().map(|line| Ok((parse(line.get())?, line.get())));
        let kept: HashMap<String, &str> = kept.collect::<Result<_>>()?;
        let spell =
            |line: &str| kept.get(line).map_or_else(|| json!(line).to_string(), |&raw| raw.to_owned());
        Ok(self.listed(old, &source.split_inclusive('\n').map(spell).collect::<Vec<_>>()))
    }

    /// `items` as a list that is laid out like `old`.
    fn listed(&self, old: &Range<usize>, items: &[String]) -> String {
        let inside = &self.text[old.start + 1..old.end - 1];
        let (opening, closing) = match inside.trim() {
            _ if items.is_empty() => return "[]".to_owned(),
            "" => {
                let margin = self.margin(old.start);
                (format!("{margin}{}", self.indent()), margin)
            }
            body => (inside[..place(inside, body).start].to_owned(), &inside[place(inside, body).end..]),
        };
        format!("[{opening}{}{closing}]", items.join(&format!(",{opening}")))
    }

    /// The change that adds a cell before another, or last.
    pub(super) fn with_cell(&self, before: Option<&Cell>, kind: CellType, source: &str) -> Result<ChangeSet> {
        let index = match before {
            Some(cell) if *cell != Cell::Index(self.cells.len()) => self.find(cell)?,
            _ => self.cells.len(),
        };
        let margin = match self.cells.first() {
            Some(first) => self.margin(first.whole.start).to_owned(),
            None => format!("{}{}", self.margin(self.list.start), self.indent()),
        };
        let cell = self.laid_out(&self.new_cell(kind, source), &margin);
        let point = |at: usize| at..at;
        let (span, new) = match (self.cells.get(index), self.cells.last()) {
            (Some(next), _) => (point(next.whole.start), format!("{cell},{margin}")),
            (None, Some(last)) => (point(last.whole.end), format!(",{margin}{cell}")),
            (None, None) => (self.list.clone(), self.listed(&self.list, &[cell])),
        };
        Ok(splices([(span, &*new)]))
    }

    fn new_cell(&self, kind: CellType, source: &str) -> Value {
        let mut cell = json!({"cell_type": kind, "metadata": {}, "source": source.split_inclusive('\n').collect::<Vec<_>>()});
        if kind == CellType::Code {
            (cell["execution_count"], cell["outputs"]) = (Value::Null, json!([]));
        }
        if self.has_ids {
            // Not random, so that a dry run shows what the write will do.
            let mut ids = (0u64..).map(|salt| span_hash(&format!("{salt} {source}"))[..8].to_owned());
            cell["id"] = ids.find(|id| self.cells.iter().all(|cell| cell.id.as_ref() != Some(id))).into();
        }
        cell.sort_all_objects();
        cell
    }

    fn laid_out(&self, cell: &Value, margin: &str) -> String {
        if margin.is_empty() {
            return cell.to_string();
        }
        let indented =
            |line: &str| self.indent().repeat((line.len() - line.trim_start().len()) / 2) + line.trim_start();
        format!("{cell:#}").lines().map(indented).collect::<Vec<_>>().join(margin)
    }

    pub(super) fn without_cell(&self, index: usize) -> ChangeSet {
        let span = |index: usize| self.cells[index].whole.clone();
        splices([match self.cells.len() {
            1 => (self.list.clone(), "[]"),
            count if index + 1 == count => (span(index - 1).end..span(index).end, ""),
            _ => (span(index).start..span(index + 1).start, ""),
        }])
    }

    /// The line break and indentation before the line that holds `at`; empty in compact JSON.
    fn margin(&self, at: usize) -> &str {
        let Some(end) = self.text[..at].rfind('\n') else { return "" };
        let start = end - usize::from(self.text[..end].ends_with('\r'));
        &self.text[start..self.text.len() - self.text[end..].trim_start().len()]
    }

    /// One level of indentation.
    fn indent(&self) -> &str {
        self.margin(self.list.start).trim_start_matches(['\r', '\n'])
    }
}

fn splices<'a>(parts: impl IntoIterator<Item = (Range<usize>, &'a str)>) -> ChangeSet {
    let mut change = ChangeSet::default();
    parts.into_iter().for_each(|(span, new)| change.push(span, new, 0));
    change
}
