//! Parses a text with a grammar, and reads its tree with that grammar's query.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{ControlFlow, Range};
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use regex::Regex;
use tree_sitter::{
    Node, ParseOptions, Parser, Query, QueryCursor, QueryCursorOptions, QueryMatch, StreamingIterator, Tree,
};

use super::declarations::{Declaration, Parsed, Prefix, SyntaxError};
use super::grammars::GRAMMARS;
use crate::text::quote::cut;

/// Recovery from errors can take quadratic time.
const DEADLINE: Duration = Duration::from_secs(2);

/// Each is compiled on first use, so that loading the library costs nothing.
static QUERIES: [OnceLock<Query>; GRAMMARS.len()] = [const { OnceLock::new() }; GRAMMARS.len()];

/// None if it is past the deadline.
pub(super) fn parse(grammar: usize, text: &str) -> Option<Parsed> {
    let (row, mut parser) = (&GRAMMARS[grammar], Parser::new());
    let query = QUERIES[grammar]
        .get_or_init(|| Query::new(&(row.language)(), row.query).expect("the query is valid"));
    let (code, elapsed) = ((row.prepare)(text), crate::clock::stopwatch());
    let in_time = || if elapsed() < DEADLINE { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    parser.set_language(&(row.language)()).ok()?;
    // Some grammars need a final line break.
    let bytes = [code.as_bytes(), b"\n"].concat();
    let tree = parser.parse_with_options(
        &mut |at, _| bytes.get(at..).unwrap_or_default(),
        None,
        Some(ParseOptions::new().progress_callback(&mut |_| in_time())),
    )?;
    let mut reader = Reader {
        code: &code,
        query,
        parsed: Parsed::default(),
        named: BTreeMap::new(),
        shared: BTreeSet::new(),
    };
    reader.read_errors(&tree);
    QueryCursor::new()
        .matches_with_options(
            query,
            tree.root_node(),
            &bytes[..],
            QueryCursorOptions::new().progress_callback(&mut |_| in_time()),
        )
        .for_each(|found| reader.read(found));
    let Reader { mut parsed, named, shared, .. } = reader;
    parsed.declarations = named
        .into_iter()
        .map(|(start, own)| Declaration { is_shared: shared.contains(&start), ..own })
        .collect();
    parsed.errors.sort_by_key(|error| error.span.start);
    in_time().is_continue().then_some(parsed)
}

struct Reader<'a> {
    code: &'a str,
    query: &'static Query,
    parsed: Parsed,
    /// By where the name starts.
    named: BTreeMap<usize, Declaration>,
    shared: BTreeSet<usize>,
}

impl<'a> Reader<'a> {
    /// Without the line break that was added.
    fn span(&self, node: Node<'_>) -> Range<usize> {
        node.start_byte().min(self.code.len())..node.end_byte().min(self.code.len())
    }

    fn text(&self, node: Node<'_>) -> &'a str {
        self.code.get(self.span(node)).unwrap_or_default()
    }

    fn read_errors(&mut self, tree: &Tree) {
        let (mut waiting, mut cursor) = (vec![tree.root_node()], tree.walk());
        while let Some(node) = waiting.pop() {
            let others = waiting.len();
            waiting.extend(
                node.has_error()
                    .then(|| node.children(&mut cursor))
                    .into_iter()
                    .flatten()
                    .filter(Node::has_error),
            );
            let start = || cut(self.text(node).trim().lines().next().unwrap_or_default(), 40);
            let message = match () {
                () if node.is_missing() => format!("Expected `{}`", node.kind()),
                () if node.is_error() => format!("Unexpected or unfinished `{}`", start()),
                // What is missing has no node of its own.
                () if node.has_error() && waiting.len() == others => {
                    format!("Something is missing in `{}`", start())
                }
                () => continue,
            };
            self.parsed.errors.push(SyntaxError { span: self.span(node), message, is_local: false });
        }
    }

    fn read(&mut self, found: &QueryMatch<'_, '_>) {
        let (mut definition, mut names, mut receiver, mut scope) = (None, Vec::new(), None, None);
        let mut is_shared = false;
        for capture in found.captures() {
            let span = self.span(capture.node);
            match self.query.capture_names()[capture.index as usize] {
                "name" => names.push(declared(capture.node)),
                "receiver" => receiver = Some(type_name(self.text(capture.node))),
                "scope" => scope = Some(vec![type_name(self.text(capture.node))]),
                "attribute" => self.parsed.prefixes.push((span, Prefix::Attribute)),
                "shared" => is_shared = true,
                "body" => self.parsed.bodies.push(span),
                "doc" => self.parsed.prefixes.push((span, Prefix::Doc)),
                "comment" => self.parsed.prefixes.push((span, Prefix::Comment)),
                name @ ("error" | "error.local") => {
                    let message = self
                        .query
                        .property_settings(found.pattern_index)
                        .iter()
                        .find_map(|own| own.value.clone());
                    self.parsed.errors.push(SyntaxError {
                        span,
                        message: message.unwrap_or_default().into(),
                        is_local: name != "error",
                    });
                }
                other => definition = definition.or(other.strip_prefix("definition.").zip(Some(span))),
            }
        }
        self.shared.extend(names.iter().filter(|_| is_shared).map(Node::start_byte));
        let (Some((kind, span)), Some(first), Some(last)) = (definition, names.first(), names.last()) else {
            return;
        };
        let start = first.start_byte();
        if self.named.get(&start).is_none_or(|known| known.span.len() < span.len()) {
            let written = self.code.get(start..self.span(*last).end).unwrap_or_default();
            let written = written.split_whitespace().collect::<Vec<_>>().join(" ");
            let name = if names.len() > 1 {
                vec![written]
            } else {
                receiver.into_iter().chain(parts(&written)).collect()
            };
            self.named.insert(start, Declaration { span, kind, name, scope, is_shared });
        }
    }
}

/// The name inside one of C's declarators, as in `*name(void)`. Any other node is its own.
fn declared(mut node: Node<'_>) -> Node<'_> {
    while node.kind().ends_with("_declarator")
        && let Some(inner) = node.child_by_field_name("declarator").or_else(|| node.named_child(0))
    {
        node = inner;
    }
    node
}

/// The parts of a name such as `List<T>::push` or `System.IO`.
fn parts(name: &str) -> Vec<String> {
    static ARGUMENTS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"<.*?>+\s*::").expect("the pattern is valid"));
    let name = ARGUMENTS.replace_all(name, "::").replace("::", ".");
    let name = name.trim_start_matches('.');
    name.split(['.', '\\']).map(|part| part.trim().to_owned()).collect()
}

/// The name in a type such as `*List[T]` or `&'a mut a::List<T>`, or else all of it.
fn type_name(written: &str) -> String {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)^(?:[&*(\s]|'\w+|(?:mut|const|dyn)\s|\w*::)*(\w+)\s*(?:[<\[+].*|\))?$")
            .expect("the pattern is valid")
    });
    NAME.captures(written)
        .map_or_else(|| written.split_whitespace().collect::<Vec<_>>().join(" "), |found| found[1].to_owned())
}
