//! What each parser reports for an outline.

use std::ops::Range;

pub(super) struct Declaration {
    pub(super) span: Range<usize>,
    pub(super) kind: &'static str,
    /// The parts of its own name.
    pub(super) name: Vec<String>,
    /// What the declarations inside it are named under, if that is not its name.
    pub(super) scope: Option<Vec<String>>,
    /// Whether its span has other code too, as a statement that declares two names does.
    pub(super) is_shared: bool,
}

impl Declaration {
    pub(super) fn new(span: Range<usize>, kind: &'static str, name: &str) -> Self {
        Self { span, kind, name: vec![name.to_owned()], scope: None, is_shared: false }
    }
}

/// What may come before a declaration, by how closely it belongs to it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Prefix {
    /// It always belongs to the next declaration.
    Attribute,
    /// It does, unless a blank line parts them.
    Doc,
    Comment,
}

pub(super) struct SyntaxError {
    pub(super) span: Range<usize>,
    pub(super) message: String,
    /// Whether it leaves no doubt about where the declarations around it start and end.
    pub(super) is_local: bool,
}

impl SyntaxError {
    pub(super) fn at(position: usize, message: impl Into<String>) -> Self {
        Self { span: position..position, message: message.into(), is_local: false }
    }
}

#[derive(Default)]
pub(super) struct Parsed {
    pub(super) declarations: Vec<Declaration>,
    pub(super) prefixes: Vec<(Range<usize>, Prefix)>,
    /// Each belongs to what ends in the line before it.
    pub(super) bodies: Vec<Range<usize>>,
    pub(super) errors: Vec<SyntaxError>,
}

impl Parsed {
    /// Adds what was found in the part of this text that starts at `start`.
    pub(super) fn include(&mut self, part: Parsed, start: usize) {
        let shifted = |span: Range<usize>| span.start + start..span.end + start;
        self.declarations
            .extend(part.declarations.into_iter().map(|own| Declaration { span: shifted(own.span), ..own }));
        self.prefixes.extend(part.prefixes.into_iter().map(|(span, prefix)| (shifted(span), prefix)));
        self.errors.extend(part.errors.into_iter().map(|own| SyntaxError { span: shifted(own.span), ..own }));
    }
}
