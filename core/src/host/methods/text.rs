//! The functions on a text.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::row::Kind::Read;
use super::row::{Method, Receiver, internal, public};
use crate::change::text_diff::between;
use crate::host::arguments::Arguments;
use crate::host::handle::Returned;
use crate::text::Text;
use crate::{
    AnyEdit, FindOptions, FindResult, GuardedSplices, LspOptions, LspTextEdit, Result, SpliceOptions,
    TextEdit, TextSplice, Unit, input, limits,
};

pub(super) static METHODS: &[Method] = &[
    // A pattern can take long to compile, however short the text.
    public!(find_text, Read),
    public!(convert_offsets, Quick),
    public!(read_window, Quick, |text: &str, options| crate::read_window(text, &options)),
    public!(guard_edits, Quick),
    public!(edits_from_lsp, Quick),
    public!(rebase_edits, Read, rebase_edits, input::read_of::<AnyEdit, _>),
    public!(parse_patch, Quick, |patch: &str, options| crate::parse_patch(patch, &options)),
    internal("edits_between", Read, edits_between),
    internal("outline_text", Read, outline),
    internal("differences", Read, differences),
];

impl Receiver for str {
    fn with<T>(arguments: Arguments<'_>, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let text = arguments.text(0, "text")?;
        limits::check_text("The text", text)?;
        work(&text.to_str())
    }
}

#[derive(Deserialize, JsonSchema)]
struct Find {
    query: String,
    options: Option<FindOptions>,
}

fn find_text(text: &str, Find { query, options }: Find) -> Result<FindResult> {
    crate::find_text(text, &query, &options.unwrap_or_default())
}

#[derive(Deserialize, JsonSchema)]
struct Convert {
    offsets: Vec<usize>,
    source: Unit,
    target: Unit,
}

fn convert_offsets(text: &str, Convert { offsets, source, target }: Convert) -> Result<Vec<usize>> {
    crate::convert_offsets(text, &offsets, source, target)
}

#[derive(Deserialize, JsonSchema)]
struct Guard {
    splices: Vec<TextSplice>,
    options: Option<SpliceOptions>,
}

fn guard_edits(text: &str, Guard { splices, options }: Guard) -> Result<GuardedSplices> {
    crate::guard_edits(text, &splices, &options.unwrap_or_default())
}

#[derive(Deserialize, JsonSchema)]
struct FromLsp {
    text_edits: Vec<LspTextEdit>,
    options: Option<LspOptions>,
}

fn edits_from_lsp(text: &str, FromLsp { text_edits, options }: FromLsp) -> Result<Vec<TextEdit>> {
    crate::edits_from_lsp(text, &text_edits, &options.unwrap_or_default())
}

/// Options that choose only the unit.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct UnitOptions {
    /// What offsets count, in and out.
    pub(super) unit: Unit,
}

#[derive(Deserialize, JsonSchema)]
struct Rebase {
    base: String,
    current: String,
    #[schemars(with = "Vec<crate::edit::forms::AnyEditFields>")]
    edits: Vec<AnyEdit>,
    options: Option<UnitOptions>,
}

#[derive(Serialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
struct Rebased(#[schemars(with = "Vec<serde_json::Value>")] Vec<AnyEdit>);

/// Both of its texts are in the request, so its receiver is empty.
fn rebase_edits(_: &str, Rebase { base, current, edits, options }: Rebase) -> Result<Rebased> {
    crate::rebase_edits(&base, &current, &edits, options.unwrap_or_default().unit).map(Rebased)
}

fn outline(arguments: Arguments<'_>) -> Result<Returned> {
    #[derive(Deserialize)]
    struct Language {
        path: String,
    }
    let Language { path } = arguments.read(1)?;
    str::with(arguments, |text| crate::outline(text, &path)).map(Returned::json)
}

fn edits_between(arguments: Arguments<'_>) -> Result<Returned> {
    let (old, new) = (arguments.text(0, "old")?, arguments.text(1, "new")?);
    let UnitOptions { unit } = arguments.read(2)?;
    limits::check_text("`old`", old).and(limits::check_text("`new`", new))?;
    crate::edits_between(&old.to_str(), &new.to_str(), unit).map(Returned::json)
}

/// Where two texts differ, for a notebook to highlight: the spans of the old one, then those of the new.
fn differences(arguments: Arguments<'_>) -> Result<Returned> {
    let (old, new) = (arguments.text(0, "old")?.to_str(), arguments.text(1, "new")?.to_str());
    let change = between(&old, &new);
    let spans = [(change.invert(&old), &new), (change, &old)].map(|(change, text)| {
        let applied = change.applied(Text::Utf8(text), Unit::Codepoint);
        applied.iter().map(|span| [span.result_start, span.result_end]).collect::<Vec<_>>()
    });
    Ok(Returned::json(spans))
}
