//! The languages that are known, each with its parser.

use oxc_allocator::Allocator;
use oxc_parser::{ParseOptions, Parser};
use oxc_semantic::SemanticBuilder;
use oxc_span::SourceType;
use serde::de::IgnoredAny;

use super::nesting::{is_tangled, with_room_for};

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

/// Prefixes of the oxc errors that TypeScript's own parser leaves to its type checker.
const LEFT_TO_THE_CHECKER: [&str; 3] =
    ["Missing initializer", "A required parameter", "The only valid property"];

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
}

/// A parser's first error.
pub(super) struct SyntaxError {
    pub(super) position: usize,
    pub(super) message: String,
}

impl Language {
    /// The languages that a file may be in. `path` is in lower case.
    pub(super) fn of_path(path: &str) -> Option<&'static [Self]> {
        let (stem, extension) = path.rsplit_once('.')?;
        Some(match extension {
            "py" | "pyi" | "pyw" => &[Self::Python],
            "js" | "jsx" => &[Self::AnyModule, Self::AnyCommonJs],
            "mjs" => &[Self::Module],
            "cjs" => &[Self::CommonJs],
            "ts" | "mts" | "cts" if stem.ends_with(".d") => &[Self::Declarations],
            "ts" | "mts" | "cts" => &[Self::TypeScript],
            "tsx" => &[Self::Tsx],
            "json" if LOOSE_JSON.iter().any(|name| path.contains(name)) => return None,
            "json" | "ipynb" | "webmanifest" => &[Self::Json],
            "toml" => &[Self::Toml],
            "yaml" | "yml" => &[Self::Yaml],
            _ => return None,
        })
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
        }
    }

    pub(super) fn parses(self, text: &str) -> bool {
        matches!(self.fault(text), Some(None))
    }

    /// The first syntax error, if any. The outer `None` means that the text is too large or too deep to check.
    pub(super) fn fault(self, text: &str) -> Option<Option<SyntaxError>> {
        let script = |kind| with_room_for(text, || javascript(text, kind));
        match self {
            Self::Python => with_room_for(text, || python(text)),
            // It skips over values without recursion.
            Self::Json => Some(json(text)),
            Self::Toml => with_room_for(text, || toml(text)),
            Self::Yaml => with_room_for(text, || yaml(text)),
            _ if is_tangled(text) => None,
            Self::AnyModule => script(SourceType::mjs().with_jsx(true)),
            Self::AnyCommonJs => script(SourceType::cjs().with_jsx(true)),
            Self::Module => script(SourceType::mjs()),
            Self::CommonJs => script(SourceType::cjs()),
            Self::Script => script(SourceType::script()),
            Self::TypeScript => script(SourceType::ts()),
            Self::Declarations => script(SourceType::d_ts()),
            Self::Tsx => script(SourceType::tsx()),
        }
    }
}

fn python(text: &str) -> Option<SyntaxError> {
    let error = ruff_python_parser::parse_module(text).err()?;
    // The parser passes on Rust's own error for a malformed number.
    let message = Some(error.error.to_string()).filter(|message| !message.contains("ParseIntError"));
    Some(SyntaxError {
        position: error.location.start().to_usize(),
        message: message.unwrap_or_else(|| "Invalid number".to_owned()),
    })
}

fn javascript(text: &str, kind: SourceType) -> Option<SyntaxError> {
    let (allocator, is_plain) = (Allocator::default(), kind.is_javascript());
    let options = ParseOptions { parse_regular_expression: is_plain, ..ParseOptions::default() };
    let parsed = Parser::new(&allocator, text, kind).with_options(options).parse();
    let mut diagnostics = parsed.diagnostics;
    // An engine also refuses a name that is declared twice, or a `break` outside a loop. TypeScript's parser does not.
    if diagnostics.is_empty() && is_plain {
        diagnostics = SemanticBuilder::new().with_check_syntax_error(true).build(&parsed.program).diagnostics;
    }
    let is_for_checker =
        |message: &str| !is_plain && LEFT_TO_THE_CHECKER.iter().any(|start| message.starts_with(start));
    let error = diagnostics.errors().find(|error| !is_for_checker(&error.message))?;
    let position = error.labels.iter().map(|label| label.offset() as usize).max().unwrap_or(text.len());
    Some(SyntaxError { position, message: error.message.to_string() })
}

fn json(text: &str) -> Option<SyntaxError> {
    let error = serde_json::from_str::<IgnoredAny>(text).err()?;
    let line_start: usize =
        text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let message = error.to_string();
    let message = message.rsplit_once(" at line ").map_or(&*message, |(what, _)| what).to_owned();
    Some(SyntaxError { position: line_start + error.column().saturating_sub(1), message })
}

fn toml(text: &str) -> Option<SyntaxError> {
    let error = toml::de::DeTable::parse(text).err()?;
    Some(SyntaxError {
        position: error.span().map_or(0, |span| span.start),
        message: error.message().to_owned(),
    })
}

fn yaml(text: &str) -> Option<SyntaxError> {
    let error = saphyr_parser::Parser::new_from_str(text).find_map(Result::err)?;
    let position = text.char_indices().nth(error.marker().index()).map_or(text.len(), |(at, _)| at);
    Some(SyntaxError { position, message: error.info().to_owned() })
}
