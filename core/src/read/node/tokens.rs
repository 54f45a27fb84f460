//! Hands html5gum's tokens to html5ever's tree builder, whose own tokenizer gives no positions.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use html5ever::interface::{Tracer, TreeSink};
use html5ever::tendril::StrTendril;
use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{Doctype, Tag, TagKind, Token, TokenSink, TokenSinkResult};
use html5ever::tree_builder::TreeBuilder;
use html5ever::{Attribute, LocalName, QualName, ns};
use html5gum::emitters::callback::{Callback, CallbackEmitter, CallbackEvent};
use html5gum::{Emitter, ForwardingEmitter, Span, State, Tokenizer};

use super::search::{Kind, Node, Search, Source};
use super::sink::Sink;

/// The builder scans the open elements for each tag, which is quadratic in deep markup. Its budget is this many steps,
/// plus so many for each byte.
const LOOKS: (usize, usize) = (100_000_000, 64);
/// The cost in steps of creating an element, or of comparing an attribute of two formatting tags.
const COSTLY: usize = 16;
const FORMATTING: [&str; 14] =
    ["a", "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u"];

/// The search once the whole text is parsed, or none if that takes too long.
pub(super) fn parse<'a>(html: &'a str, name: &'a str) -> Option<Search<'a>> {
    let builder = TreeBuilder::new(Sink::new(name), Default::default());
    // A browser drops the BOM as it decodes.
    let body = html.strip_prefix('\u{FEFF}').unwrap_or(html);
    let base = html.len() - body.len();
    let feeder =
        Feeder { html, base, position: base, builder: &builder, tag: None, next_state: None, looks: 0 };
    let is_late = Tokenizer::new_with_emitter(body, Bridge(CallbackEmitter::new(feeder))).next().is_some();
    (!is_late).then(|| builder.sink.finish())
}

struct Feeder<'a, 'b> {
    html: &'a str,
    /// Where the tokenizer's positions start.
    base: usize,
    /// The end of the last token.
    position: usize,
    builder: &'b TreeBuilder<Rc<Node>, Sink<'a>>,
    /// A start tag whose attributes are still being read, and its start.
    tag: Option<(Tag, usize)>,
    next_state: Option<State>,
    looks: usize,
}

impl Feeder<'_, '_> {
    fn feed(&mut self, token: Token, kind: Kind, span: Range<usize>) {
        let sink = &self.builder.sink;
        self.looks += sink.held()
            * match &token {
                Token::TagToken(tag) if FORMATTING.contains(&&*tag.name) => 1 + COSTLY * tag.attrs.len(),
                _ => 1,
            };
        self.position = span.end;
        sink.search.borrow_mut().before_token(Source { span, kind });
        self.next_state = match self.builder.process_token(token, 1) {
            TokenSinkResult::Plaintext => Some(State::PlainText),
            TokenSinkResult::RawData(RawKind::Rcdata) => Some(State::RcData),
            TokenSinkResult::RawData(RawKind::Rawtext) => Some(State::RawText),
            TokenSinkResult::RawData(_) => Some(State::ScriptData),
            _ => None,
        };
        sink.search.borrow_mut().after_token(|| {
            let held = Held::default();
            self.builder.trace_handles(&held);
            held.0.into_inner()
        });
    }

    /// Leading whitespace is fed separately, since it stays in a `head` that the rest closes.
    fn feed_text(&mut self, text: &[u8]) {
        let (blank, rest) = text.split_at(text.len() - text.trim_ascii_start().len());
        let start = self.html.len() - self.html[self.position..].trim_ascii_start().len();
        if !blank.is_empty() {
            self.feed(Token::CharacterTokens(tendril(blank)), Kind::Filler, self.position..start);
        }
        for part in rest.chunk_by(|a, b| (*a == 0) == (*b == 0)) {
            let token =
                if part[0] == 0 { Token::NullCharacterToken } else { Token::CharacterTokens(tendril(part)) };
            self.feed(token, Kind::Text, start..start);
        }
    }
}

/// It emits a token only to stop the tokenizer.
impl Callback<(), usize> for Feeder<'_, '_> {
    fn handle_event(&mut self, event: CallbackEvent<'_>, span: Span<usize>) -> Option<()> {
        let span = self.base + span.start..self.base + span.end;
        match event {
            CallbackEvent::OpenStartTag { name } => {
                self.tag = Some((tag(TagKind::StartTag, name), span.start))
            }
            CallbackEvent::AttributeName { name } => {
                let name = QualName::new(None, ns!(), local_name(name));
                self.tag.as_mut()?.0.attrs.push(Attribute { name, value: StrTendril::new() });
            }
            CallbackEvent::AttributeValue { value } => {
                self.tag.as_mut()?.0.attrs.last_mut()?.value = tendril(value)
            }
            CallbackEvent::CloseStartTag { self_closing } => {
                let (tag, start) = self.tag.take()?;
                let kind = Kind::StartTag(self.builder.sink.search.borrow().rank(&tag.attrs).is_some());
                self.feed(Token::TagToken(Tag { self_closing, ..tag }), kind, start..span.end);
            }
            CallbackEvent::EndTag { name } => {
                self.feed(Token::TagToken(tag(TagKind::EndTag, name)), Kind::EndTag(local_name(name)), span);
            }
            CallbackEvent::String { value } => self.feed_text(value),
            CallbackEvent::Comment { .. } | CallbackEvent::ProcessingInstruction { .. } => {
                self.feed(Token::CommentToken(StrTendril::new()), Kind::Filler, span);
            }
            CallbackEvent::Doctype { name, public_identifier, system_identifier, force_quirks } => {
                let (public_id, system_id) = (public_identifier.map(tendril), system_identifier.map(tendril));
                let doctype = Doctype { name: Some(tendril(name)), public_id, system_id, force_quirks };
                self.feed(Token::DoctypeToken(doctype), Kind::Filler, span);
            }
            CallbackEvent::Error(_) => {}
        }
        (self.looks + COSTLY * self.builder.sink.made.get() > LOOKS.0 + LOOKS.1 * self.html.len())
            .then_some(())
    }
}

/// Lets the builder switch the tokenizer's state, as the HTML standard requires.
struct Bridge<'a, 'b>(CallbackEmitter<Feeder<'a, 'b>, (), usize>);

impl ForwardingEmitter for Bridge<'_, '_> {
    type Token = ();

    fn inner(&mut self) -> &mut impl Emitter<Token = ()> {
        &mut self.0
    }

    fn emit_current_tag(&mut self) -> Option<State> {
        self.0.emit_current_tag().or(self.0.callback_mut().next_state.take())
    }

    fn emit_eof(&mut self) {
        self.0.emit_eof();
        let feeder = self.0.callback_mut();
        feeder.feed(Token::EOFToken, Kind::End, feeder.html.len()..feeder.html.len());
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&mut self) -> bool {
        self.0.callback_mut().builder.adjusted_current_node_present_but_not_in_html_namespace()
    }
}

#[derive(Default)]
struct Held(RefCell<Vec<Rc<Node>>>);

impl Tracer for Held {
    type Handle = Rc<Node>;

    fn trace_handle(&self, node: &Rc<Node>) {
        self.0.borrow_mut().push(node.clone());
    }
}

fn tag(kind: TagKind, name: &[u8]) -> Tag {
    Tag {
        kind,
        name: local_name(name),
        self_closing: false,
        attrs: Vec::new(),
        had_duplicate_attributes: false,
    }
}

fn local_name(bytes: &[u8]) -> LocalName {
    String::from_utf8_lossy(bytes).into()
}

fn tendril(bytes: &[u8]) -> StrTendril {
    String::from_utf8_lossy(bytes).as_ref().into()
}
