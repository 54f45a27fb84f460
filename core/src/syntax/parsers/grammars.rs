//! The languages that tree-sitter parses. Each is a row here, and a query in `queries/`.
//!
//! | Capture | Marks |
//! | --- | --- |
//! | `@definition.KIND` | a symbol. If several patterns find one name, the widest counts |
//! | `@name` | its name; of several nodes, all the text from the first to the last |
//! | `@receiver` | a type that it is named under |
//! | `@scope` | a type that the symbols inside it are named under, in place of its own name |
//! | `@attribute`, `@doc`, `@comment` | what may come before a symbol, as [`Prefix`](super::declarations::Prefix) says |
//! | `@shared` | with `@name`: that symbol has more in it than itself, so it is not edited by name |
//! | `@body` | text that follows the line of its statement, as a heredoc's does |
//! | `@error` | what the grammar takes and the language does not, with `(#set! message "...")` |
//! | `@error.local` | the same, where it leaves the symbols around it whole |

use std::borrow::Cow;

use tree_sitter::Language;

use super::heredocs::with_short_heredoc_names;

pub(super) struct Grammar {
    pub(super) name: &'static str,
    pub(super) extensions: &'static [&'static str],
    pub(super) language: fn() -> Language,
    pub(super) query: &'static str,
    /// Whether the grammar rejects so much valid code that an error must never refuse a change.
    pub(super) only_warns: bool,
    /// Gives the text to parse, which has the same length.
    pub(super) prepare: fn(&str) -> Cow<'_, str>,
}

const fn row(
    name: &'static str,
    extensions: &'static [&'static str],
    language: fn() -> Language,
    query: &'static str,
) -> Grammar {
    Grammar { name, extensions, language, query, only_warns: false, prepare: |text| text.into() }
}

#[rustfmt::skip]
pub(super) static GRAMMARS: [Grammar; 8] = [
    row("Go", &["go"], || tree_sitter_go::LANGUAGE.into(), include_str!("queries/go.scm")),
    row("Rust", &["rs"], || tree_sitter_rust::LANGUAGE.into(), include_str!("queries/rust.scm")),
    row("Java", &["java"], || tree_sitter_java::LANGUAGE.into(), include_str!("queries/java.scm")),
    Grammar { only_warns: true, ..row("C", &["c", "h"], || tree_sitter_c::LANGUAGE.into(), include_str!("queries/c.scm")) },
    Grammar {
        only_warns: true,
        ..row("C++", &["cc", "cpp", "cxx", "h", "hh", "hpp", "hxx"], || tree_sitter_cpp::LANGUAGE.into(), include_str!("queries/cpp.scm"))
    },
    row("C#", &["cs"], || tree_sitter_c_sharp::LANGUAGE.into(), include_str!("queries/c_sharp.scm")),
    Grammar {
        prepare: with_short_heredoc_names,
        ..row("Ruby", &["rb", "rake", "gemspec"], || tree_sitter_ruby::LANGUAGE.into(), include_str!("queries/ruby.scm"))
    },
    row("PHP", &["php"], || tree_sitter_php::LANGUAGE_PHP.into(), include_str!("queries/php.scm")),
];
