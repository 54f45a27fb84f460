//! What html5ever's tree builder calls: it passes each step on to the [`Search`].

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

use html5ever::interface::{ElementFlags, NodeOrText, QuirksMode, TreeSink};
use html5ever::tendril::StrTendril;
use html5ever::{Attribute, QualName, local_name, ns};

use super::search::{Node, Search};

pub(super) struct Sink<'a> {
    pub(super) search: RefCell<Search<'a>>,
    /// A placeholder for the document, and for every comment.
    blank: Rc<Node>,
    alive: Rc<()>,
    /// Elements made so far.
    pub(super) made: Cell<usize>,
}

impl<'a> Sink<'a> {
    pub(super) fn new(name: &'a str) -> Self {
        let alive = Rc::default();
        let blank = node(QualName::new(None, ns!(), local_name!("")), false, &alive);
        Self { search: Search::new(name).into(), blank, alive, made: Cell::new(0) }
    }

    /// How many elements the builder holds, and may look through for each tag.
    pub(super) fn held(&self) -> usize {
        Rc::strong_count(&self.alive)
    }
}

fn node(name: QualName, is_integration_point: bool, alive: &Rc<()>) -> Rc<Node> {
    Rc::new(Node {
        name,
        is_integration_point,
        within: None.into(),
        is_placed: false.into(),
        _alive: alive.clone(),
        island: Default::default(),
    })
}

fn element(child: &NodeOrText<Rc<Node>>) -> Option<&Rc<Node>> {
    match child {
        NodeOrText::AppendNode(node) => Some(node),
        NodeOrText::AppendText(_) => None,
    }
}

impl<'a> TreeSink for Sink<'a> {
    type Handle = Rc<Node>;
    type Output = Search<'a>;
    type ElemName<'n>
        = &'n QualName
    where
        Self: 'n;

    fn finish(self) -> Search<'a> {
        self.search.into_inner()
    }

    fn create_element(&self, name: QualName, attributes: Vec<Attribute>, flags: ElementFlags) -> Rc<Node> {
        let made = node(name, flags.mathml_annotation_xml_integration_point, &self.alive);
        self.made.update(|count| count + 1);
        self.search.borrow_mut().created(&made, &attributes);
        made
    }

    fn append(&self, parent: &Rc<Node>, child: NodeOrText<Rc<Node>>) {
        if element(&child).is_none_or(|child| !Rc::ptr_eq(child, &self.blank)) {
            self.search.borrow_mut().placed(Some(parent), element(&child));
        }
    }

    fn append_based_on_parent_node(&self, table: &Rc<Node>, _: &Rc<Node>, child: NodeOrText<Rc<Node>>) {
        self.append_before_sibling(table, child);
    }

    fn append_before_sibling(&self, table: &Rc<Node>, child: NodeOrText<Rc<Node>>) {
        self.search.borrow_mut().fostered(table, element(&child));
    }

    fn add_attrs_if_missing(&self, target: &Rc<Node>, attributes: Vec<Attribute>) {
        self.search.borrow_mut().merged(target, &attributes);
    }

    fn pop(&self, node: &Rc<Node>) {
        self.search.borrow_mut().popped(node);
    }

    /// Any other removed node is reinserted at once. A body is removed for good when a frameset replaces it.
    fn remove_from_parent(&self, target: &Rc<Node>) {
        if target.name.local == local_name!("body") {
            self.search.borrow_mut().tangle();
        }
    }

    fn elem_name<'n>(&'n self, target: &'n Rc<Node>) -> &'n QualName {
        &target.name
    }

    fn same_node(&self, a: &Rc<Node>, b: &Rc<Node>) -> bool {
        Rc::ptr_eq(a, b)
    }

    fn is_mathml_annotation_xml_integration_point(&self, node: &Rc<Node>) -> bool {
        node.is_integration_point
    }

    fn get_template_contents(&self, template: &Rc<Node>) -> Rc<Node> {
        template.clone()
    }

    fn allow_declarative_shadow_roots(&self, _: &Rc<Node>) -> bool {
        false
    }

    fn get_document(&self) -> Rc<Node> {
        self.blank.clone()
    }

    fn create_comment(&self, _: StrTendril) -> Rc<Node> {
        self.blank.clone()
    }

    fn create_pi(&self, _: StrTendril, _: StrTendril) -> Rc<Node> {
        self.blank.clone()
    }

    fn reparent_children(&self, _: &Rc<Node>, _: &Rc<Node>) {}

    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}

    fn set_quirks_mode(&self, _: QuirksMode) {}

    fn parse_error(&self, _: Cow<'static, str>) {}
}
