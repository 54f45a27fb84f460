//! Follows the named element through a parse: where it ends, and whether it is one span.

use std::cell::{Cell, OnceCell};
use std::ops::Range;
use std::rc::Rc;

use html5ever::tendril::StrTendril;
use html5ever::{Attribute, LocalName, QualName, ns};

/// The attributes that name an element; the first outranks the second.
pub(super) const NAMING: [&str; 2] = ["data-oma-node", "id"];

const OPTIONAL_END_TAG: [&str; 21] = [
    "body", "caption", "colgroup", "dd", "dt", "head", "html", "li", "optgroup", "option", "p", "rb", "rp",
    "rt", "rtc", "tbody", "td", "tfoot", "th", "thead", "tr",
];

/// SVG and MathML elements that contain HTML. In a browser no tag closes anything across them. In html5ever some do, so
/// an end that is found that way is not trusted.
const ISLANDS: [&str; 9] =
    ["annotation-xml", "desc", "foreignObject", "mi", "mn", "mo", "ms", "mtext", "title"];

/// An element, for as long as the tree builder holds it.
pub(super) struct Node {
    pub(super) name: QualName,
    pub(super) is_integration_point: bool,
    /// The start of the named element, if this node is that element or lies inside it.
    pub(super) within: Cell<Option<usize>>,
    /// Whether it has a parent or a child, in which case inserting it is a move.
    pub(super) is_placed: Cell<bool>,
    /// Shared by all nodes, to count them.
    pub(super) _alive: Rc<()>,
    /// The same kind of counter, for nodes that are [`ISLANDS`].
    pub(super) island: OnceCell<Rc<()>>,
}

/// The token that the tree builder is working on.
#[derive(Default)]
pub(super) struct Source {
    pub(super) span: Range<usize>,
    pub(super) kind: Kind,
}

#[derive(Default, PartialEq)]
pub(super) enum Kind {
    /// With whether the tag has the name that is looked for.
    StartTag(bool),
    EndTag(LocalName),
    Text,
    /// Whitespace, a comment or a doctype.
    #[default]
    Filler,
    End,
}

#[derive(Clone, Copy)]
pub(super) enum Doubt {
    NeverClosed,
    /// At this position, misnested tags move something into or out of the element.
    Tangled(usize),
}

pub(super) struct Element {
    /// Which of [`NAMING`] names it.
    pub(super) rank: usize,
    /// Where each element with that name starts; the first is the one followed.
    pub(super) starts: Vec<usize>,
    node: Rc<Node>,
    /// How many references the builder has to it. A drop means it was closed, which the builder does not always report.
    holders: usize,
    is_popped: bool,
    /// Whether the current token has touched something outside it.
    has_strayed: bool,
    end: Option<Result<usize, Doubt>>,
}

impl Element {
    pub(super) fn end(&self) -> Result<usize, Doubt> {
        self.end.unwrap_or(Err(Doubt::NeverClosed))
    }

    fn holds(&self, node: &Node) -> bool {
        node.within.get() == Some(self.starts[0])
    }

    fn tangle(&mut self, at: usize) {
        self.end = self.end.filter(Result::is_err).or(Some(Err(Doubt::Tangled(at))));
    }

    fn is(&self, tag: &str) -> bool {
        str::eq_ignore_ascii_case(&self.node.name.local, tag)
    }

    fn end_without_tag(&self, at: usize) -> Result<usize, Doubt> {
        let may = self.node.name.ns == ns!(html) && OPTIONAL_END_TAG.iter().any(|tag| self.is(tag));
        if may { Ok(at) } else { Err(Doubt::NeverClosed) }
    }
}

#[derive(Default)]
pub(super) struct Search<'a> {
    name: &'a str,
    source: Source,
    pub(super) element: Option<Element>,
    /// The first tag with the name, whether or not it makes an element.
    pub(super) named_tag: Option<usize>,
    pub(super) other_names: Vec<StrTendril>,
    /// The `</body>` and `</html>` tags that no content has followed so far. They close nothing in the builder, but are
    /// not part of the elements that are still open at the end.
    last_tags: Vec<(LocalName, Range<usize>)>,
    /// A reference count of the open islands, and its value before the current token.
    islands: (Rc<()>, usize),
}

impl<'a> Search<'a> {
    pub(super) fn new(name: &'a str) -> Self {
        Self { name, ..Self::default() }
    }

    /// The index in [`NAMING`] of the attribute that has the name. Of a repeated attribute, HTML keeps the first.
    pub(super) fn rank(&self, attributes: &[Attribute]) -> Option<usize> {
        NAMING.iter().position(|naming| value(attributes, naming).is_some_and(|value| &**value == self.name))
    }

    pub(super) fn before_token(&mut self, source: Source) {
        if source.kind == Kind::StartTag(true) {
            self.named_tag.get_or_insert(source.span.start);
        }
        match &source.kind {
            Kind::EndTag(tag) if matches!(&**tag, "body" | "html") => {
                self.last_tags.push((tag.clone(), source.span.clone()));
            }
            Kind::Filler | Kind::End => {}
            _ => {
                let passed = std::mem::take(&mut self.last_tags);
                if let Some(element) =
                    self.element.as_mut().filter(|it| passed.iter().any(|(tag, _)| it.is(tag)))
                {
                    element.tangle(source.span.start);
                }
            }
        }
        (self.source, self.islands.1) = (source, Rc::strong_count(&self.islands.0));
    }

    pub(super) fn created(&mut self, node: &Rc<Node>, attributes: &[Attribute]) {
        let at = self.source.span.start;
        if node.name.ns != ns!(html) && ISLANDS.contains(&&*node.name.local) {
            node.island.get_or_init(|| self.islands.0.clone());
        }
        node.within.set(self.element.as_ref().filter(|element| element.end.is_none()).map(|it| it.starts[0]));
        let Some(rank) = self.rank(attributes) else {
            let names = NAMING.iter().filter_map(|naming| value(attributes, naming).cloned());
            return self.other_names.extend(names.take(1000usize.saturating_sub(self.other_names.len())));
        };
        let is_own_tag = self.source.kind == Kind::StartTag(true);
        match self.element.as_mut().filter(|element| element.rank <= rank) {
            Some(element) if element.rank < rank => {}
            Some(element) if is_own_tag && element.starts.last() != Some(&at) => element.starts.push(at),
            // The builder clones misnested formatting elements.
            Some(element) => element.tangle(at),
            None => {
                node.within.set(Some(at));
                let (starts, node) = (vec![at], node.clone());
                self.element = Some(Element {
                    rank,
                    starts,
                    node,
                    holders: 0,
                    is_popped: false,
                    has_strayed: false,
                    end: None,
                });
            }
        }
    }

    /// A second `<html>` or `<body>` tag adds its attributes to the first.
    pub(super) fn merged(&mut self, node: &Rc<Node>, attributes: &[Attribute]) {
        let (within, is_named) = (node.within.get(), self.rank(attributes));
        self.created(node, attributes);
        node.within.set(within);
        if self.element.as_ref().is_some_and(|element| Some(element.rank) == is_named) {
            self.tangle();
        }
    }

    pub(super) fn tangle(&mut self) {
        self.element.iter_mut().for_each(|element| element.tangle(self.source.span.start));
    }

    /// Records that `child` (text, if none) is inserted into `parent` (before a table, if none).
    pub(super) fn placed(&mut self, parent: Option<&Node>, child: Option<&Rc<Node>>) {
        let moves = child.is_some_and(|child| child.is_placed.replace(true));
        parent.inspect(|parent| parent.is_placed.set(true));
        let Some(element) = &mut self.element else { return };
        let (is_open, is_inside) =
            (element.end.is_none(), parent.is_some_and(|parent| element.holds(parent)));
        let leaves = is_open && !is_inside && moves && child.is_some_and(|child| element.holds(child));
        // Text in a table is held back until the next tag, which may be the one that closes the element.
        let spills = is_open && !is_inside && child.is_none() && self.source.kind != Kind::Text;
        if leaves || spills || is_inside && !is_open {
            element.tangle(self.source.span.start);
        } else if child.is_none_or(|child| !Rc::ptr_eq(child, &element.node)) {
            child.inspect(|child| child.within.set(is_inside.then_some(element.starts[0])));
            element.has_strayed |= !is_inside;
        }
    }

    /// Foster parenting: content that is not allowed in `table` is inserted before it.
    pub(super) fn fostered(&mut self, table: &Rc<Node>, child: Option<&Rc<Node>>) {
        let stays = self.element.as_ref().is_some_and(|it| it.holds(table) && !Rc::ptr_eq(table, &it.node));
        self.placed(stays.then_some(table), child);
    }

    pub(super) fn popped(&mut self, node: &Rc<Node>) {
        if let Some(element) = &mut self.element {
            element.is_popped |= Rc::ptr_eq(node, &element.node);
            element.has_strayed |= !element.holds(node);
        }
    }

    /// `held` gives the nodes that the builder holds, of which the current form is the last.
    pub(super) fn after_token(&mut self, held: impl Fn() -> Vec<Rc<Node>>) {
        let Some(element) = self.element.as_mut().filter(|element| element.end.is_none()) else { return };
        let (Source { span, kind }, holders) = (&self.source, Rc::strong_count(&element.node) - 1);
        let (is_first, has_strayed) = (element.holders == 0, std::mem::take(&mut element.has_strayed));
        // A form in a table is closed at once, though it stays the current one.
        let is_only_current =
            || holders == 1 && held().last().is_some_and(|last| Rc::ptr_eq(last, &element.node));
        let is_closed = element.is_popped
            || holders < element.holders.max(1)
            || is_first && element.is("form") && is_only_current();
        element.holders = holders;
        element.end = match kind {
            // It is inside a template that is never closed.
            Kind::End if is_closed && !element.is("head") => Some(Err(Doubt::NeverClosed)),
            Kind::End => Some(match self.last_tags.iter().find(|(tag, _)| element.is(tag)) {
                Some((_, own)) => Ok(own.end),
                None => {
                    element.end_without_tag(self.last_tags.first().map_or(span.start, |(_, tag)| tag.start))
                }
            }),
            _ if !is_closed => (has_strayed && !is_first).then_some(Err(Doubt::Tangled(span.start))),
            _ if Rc::strong_count(&self.islands.0) < self.islands.1 => Some(Err(Doubt::Tangled(span.start))),
            // Only a form can be closed while elements inside it stay open.
            _ if element.is("form") && (is_first || held().iter().any(|node| element.holds(node))) => {
                Some(Err(Doubt::Tangled(span.start)))
            }
            _ if is_first => Some(Ok(span.end)),
            Kind::EndTag(tag) if element.is(tag) => Some(Ok(span.end)),
            _ => Some(element.end_without_tag(span.start)),
        };
    }
}

fn value<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a StrTendril> {
    attributes.iter().find(|attribute| &*attribute.name.local == name).map(|attribute| &attribute.value)
}
