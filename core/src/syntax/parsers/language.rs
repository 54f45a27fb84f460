//! The languages that are known, each with its parser.

use oxc_span::SourceType;
use serde::de::IgnoredAny;

use super::declarations::{Parsed, SyntaxError};
use super::grammars::GRAMMARS;
use super::nesting::{is_tangled, with_room_for};
use super::statements::Checked;
use super::{javascript, python, tree_sitter};

/// JSON files whose tools allow comments and trailing commas.
const LOOSE_JSON: [&str; 10] = [
    "tsconfig",
    "jsconfig",
    ".eslintrc",
    ".babelrc",
    "devcontainer",
    ".vscode/",
    "deno.json",
    "typedoc",
    "api-extractor",
    "turbo.json",
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Language {
    Python,
    /// These two may have JSX.
    AnyModule,
    AnyCommonJs,
    Module,
    CommonJs,
    /// A page's classic script.
    Script,
    TypeScript,
    Declarations,
    Tsx,
    Json,
    Toml,
    Yaml,
    /// A row of [`GRAMMARS`].
    Grammar(usize),
}

impl Language {
    /// The languages that a file may be in. `path` is in lower case.
    pub(super) fn of_path(path: &str) -> Vec<Self> {
        let (stem, extension) = path.rsplit_once('.').unwrap_or_default();
        match extension {
            "py" | "pyi" | "pyw" => vec![Self::Python],
            "js" | "jsx" => vec![Self::AnyModule, Self::AnyCommonJs],
            "mjs" => vec![Self::Module],
            "cjs" => vec![Self::CommonJs],
            "ts" | "mts" | "cts" if stem.ends_with(".d") => vec![Self::Declarations],
            "ts" | "mts" | "cts" => vec![Self::TypeScript],
            "tsx" => vec![Self::Tsx],
            "json" if LOOSE_JSON.iter().any(|name| path.contains(name)) => Vec::new(),
            "json" | "ipynb" | "webmanifest" => vec![Self::Json],
            "toml" => vec![Self::Toml],
            "yaml" | "yml" => vec![Self::Yaml],
            _ => (0..GRAMMARS.len())
                .filter(|&row| GRAMMARS[row].extensions.contains(&extension))
                .map(Self::Grammar)
                .collect(),
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Python => "Python",
            Self::AnyModule | Self::AnyCommonJs | Self::Module | Self::CommonJs | Self::Script => {
                "JavaScript"
            }
            Self::TypeScript | Self::Declarations | Self::Tsx => "TypeScript",
            Self::Json => "JSON",
            Self::Toml => "TOML",
            Self::Yaml => "YAML",
            Self::Grammar(row) => GRAMMARS[row].name,
        }
    }

    fn source_type(self) -> Option<SourceType> {
        Some(match self {
            Self::AnyModule => SourceType::mjs().with_jsx(true),
            Self::AnyCommonJs => SourceType::cjs().with_jsx(true),
            Self::Module => SourceType::mjs(),
            Self::CommonJs => SourceType::cjs(),
            Self::Script => SourceType::script(),
            Self::TypeScript => SourceType::ts(),
            Self::Declarations => SourceType::d_ts(),
            Self::Tsx => SourceType::tsx(),
            _ => return None,
        })
    }

    pub(super) fn has_symbols(self) -> bool {
        !matches!(self, Self::Json | Self::Toml | Self::Yaml)
    }

    /// Whether [`Self::check`] reports a text's statements.
    pub(super) fn has_statements(self) -> bool {
        self == Self::Python || self.source_type().is_some()
    }

    /// All of a grammar's errors, or another parser's first. None if the text is too large or too deep to check.
    pub(super) fn errors(self, text: &str) -> Option<Vec<SyntaxError>> {
        let first = match self {
            Self::Grammar(_) => return self.parse(text).map(|parsed| parsed.errors),
            // It skips over values without recursion.
            Self::Json => Some(json(text)),
            Self::Toml => with_room_for(text, || toml(text)),
            Self::Yaml => with_room_for(text, || yaml(text)),
            _ => self.check(text).map(Result::err),
        };
        first.map(Vec::from_iter)
    }

    /// None if the text is too large or too deep, or the language has no statements.
    pub(super) fn check(self, text: &str) -> Option<Checked> {
        match self {
            Self::Python => with_room_for(text, || python::check(text)),
            _ => self
                .source_type()
                .filter(|_| !is_tangled(text))
                .and_then(|kind| with_room_for(text, || javascript::check(text, kind))),
        }
    }

    /// What an outline needs. None if the text is too large or too deep, or the language has no symbols.
    pub(super) fn parse(self, text: &str) -> Option<Parsed> {
        match self {
            Self::Grammar(row) => with_room_for(text, || tree_sitter::parse(row, text))?,
            Self::Python => with_room_for(text, || python::parse(text)),
            _ => self
                .source_type()
                .filter(|_| !is_tangled(text))
                .and_then(|kind| with_room_for(text, || javascript::parse(text, kind))),
        }
    }
}

fn json(text: &str) -> Option<SyntaxError> {
    let error = serde_json::from_str::<IgnoredAny>(text).err()?;
    let line_start: usize =
        text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let message = error.to_string();
    let message = message.rsplit_once(" at line ").map_or(&*message, |(what, _)| what).to_owned();
    Some(SyntaxError::at(line_start + error.column().saturating_sub(1), message))
}

fn toml(text: &str) -> Option<SyntaxError> {
    let error = toml::de::DeTable::parse(text).err()?;
    Some(SyntaxError::at(error.span().map_or(0, |span| span.start), error.message()))
}

fn yaml(text: &str) -> Option<SyntaxError> {
    let error = saphyr_parser::Parser::new_from_str(text).find_map(Result::err)?;
    let position = text.char_indices().nth(error.marker().index()).map_or(text.len(), |(at, _)| at);
    Some(SyntaxError::at(position, error.info()))
}
