//! The scripts that stand in a page.

use std::sync::LazyLock;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};
use regex::bytes::{Regex, RegexBuilder};

use super::language::Language;
use crate::text::search::common_ends;

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Script<'a> {
    pub(super) language: Language,
    pub(super) code: &'a str,
}

/// False only if what differs lies after the end of one script and before the start of the next.
/// That takes a search, where finding the scripts takes a tokenizer.
pub(super) fn may_touch_script(old: &str, new: &str) -> bool {
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        RegexBuilder::new("</?script")
            .case_insensitive(true)
            .unicode(false)
            .build()
            .expect("the pattern is valid")
    });
    let (prefix, suffix) = common_ends(old, new);
    [old, new].iter().any(|text| {
        let reach = text.len().min(text.len() - suffix + "</script".len());
        let last = TAG.find_iter(&text.as_bytes()[..reach]).last();
        last.is_some_and(|tag| tag.end() >= prefix || !tag.as_bytes().starts_with(b"</"))
    })
}

/// Those whose code a browser would read, in a language that is known.
pub(super) fn scripts(html: &str) -> Vec<Script<'_>> {
    let (mut scripts, mut attributes, mut open) = (Vec::new(), None::<Vec<[Vec<u8>; 2]>>, None);
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, span: Span<usize>| -> Option<()> {
        match event {
            CallbackEvent::OpenStartTag { name } => attributes = (name == b"script").then(Vec::new),
            CallbackEvent::AttributeName { name } => attributes.as_mut()?.push([name.to_vec(), Vec::new()]),
            CallbackEvent::AttributeValue { value } => attributes.as_mut()?.last_mut()?[1] = value.to_vec(),
            CallbackEvent::CloseStartTag { .. } => open = Some((language(&attributes.take()?)?, span.end)),
            CallbackEvent::EndTag { .. } => {
                let (language, start) = open.take()?;
                scripts.push(Script { language, code: html.get(start..span.start)? });
            }
            _ => {}
        }
        None
    });
    emitter.naively_switch_states(true);
    Tokenizer::new_with_emitter(html, emitter).for_each(drop);
    // One that has lost its end tag takes in the rest of the page.
    scripts.extend(open.map(|(language, start)| Script { language, code: &html[start..] }));
    // In SVG, a script's code may be marked as character data.
    scripts.retain(|script| {
        !script.code.trim().is_empty() && !script.code.trim_start().starts_with("<![CDATA[")
    });
    scripts
}

fn language(attributes: &[[Vec<u8>; 2]]) -> Option<Language> {
    let value = |name: &[u8]| {
        attributes
            .iter()
            .find(|[own, _]| own == name)
            .map(|[_, value]| value.trim_ascii().to_ascii_lowercase())
    };
    Some(match &value(b"type").unwrap_or_default()[..] {
        _ if [&b"src"[..], b"href", b"xlink:href"].into_iter().any(|name| value(name).is_some()) => {
            return None;
        }
        b"" | b"text/javascript" | b"application/javascript" | b"text/ecmascript" => Language::Script,
        b"module" => Language::Module,
        b"text/babel"
            if value(b"data-presets")
                .is_some_and(|presets| presets.windows(10).any(|name| name == b"typescript")) =>
        {
            Language::Tsx
        }
        b"text/babel" | b"text/jsx" => Language::AnyModule,
        b"importmap" | b"speculationrules" | b"application/json" | b"application/ld+json" => Language::Json,
        _ => return None,
    })
}
