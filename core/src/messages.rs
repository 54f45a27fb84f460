//! Turns diagnosis findings into sentences, using the caller's own names for an edit's fields.

use crate::diagnose::{Difference, Doubt, Fact, Finding, Writer};
use crate::text::quote::quote_path;
use crate::{Cause, Problem};

/// What the caller calls things, as a message shows them.
#[derive(Clone, Copy)]
pub(crate) struct MessageTerms {
    pub(crate) start: &'static str,
    pub(crate) end: &'static str,
    pub(crate) expected: &'static str,
    pub(crate) hash: &'static str,
    pub(crate) old: &'static str,
    /// None where the caller's form cannot ask for every match.
    pub(crate) all: Option<&'static str>,
    /// The function or tool with which the caller reads text.
    pub(crate) reader: &'static str,
    /// For conflicts: the words after "has changed since", and the advice to rebase, if the caller can.
    #[cfg(feature = "workspace")]
    pub(crate) since: &'static str,
    #[cfg(feature = "workspace")]
    pub(crate) or_rebase: &'static str,
}

impl MessageTerms {
    /// The names in this library's own edit functions.
    pub(crate) const OWN: Self = Self {
        start: "`start`",
        end: "`end`",
        expected: "`expected`",
        hash: "`expect_hash`",
        old: "`old_string`",
        all: Some("`replace_all`"),
        reader: "`read_window`",
        #[cfg(feature = "workspace")]
        since: "it had that `expected_sha256`",
        #[cfg(feature = "workspace")]
        or_rebase: " Or resend it unchanged with `on_conflict` \"rebase\", which merges edits to other parts.",
    };
}

pub(crate) fn problem(finding: Finding, terms: &MessageTerms) -> Problem {
    let Finding { index, reason, facts, lines, cause, found, sent, suggestion, matches, .. } = finding;
    let lines = if suggestion.is_some() { String::new() } else { lines };
    let mut sentences: Vec<_> = facts.iter().map(|fact| sentence(fact, terms)).collect();
    if !lines.is_empty() && cause != Some(Cause::AlreadyApplied) {
        sentences.push("Copy the old text from the place that you mean.".to_owned());
    }
    let problem = Problem::new(index, reason, sentences.join(" ") + &lines);
    Problem { cause, found, suggestion, matches, sent, shown: lines.len(), ..problem }
}

pub(crate) fn sentence(fact: &Fact, terms: &MessageTerms) -> String {
    let MessageTerms { start, end, expected, hash, old, all, reader, .. } = terms;
    let span = |offsets: &std::ops::Range<_>| format!("{}..{}", offsets.start, offsets.end);
    match fact {
        Fact::Backwards(at) => {
            format!("{start} {} is after {end} {}. {end} is an offset, not a length.", at.start, at.end)
        }
        Fact::BadOffset(offset, why) => format!("offset {offset} {why}."),
        Fact::SharedStart { start, with } => {
            format!("it starts at offset {start}, as edit {with} does, so their order is unclear. {JOIN}")
        }
        Fact::Overlap { span: own, with, other } => {
            format!("its span {} overlaps edit {with} at {}. {JOIN}", span(own), span(other))
        }
        Fact::OtherText(at) => format!("{expected} is not the text at {}.", span(at)),
        Fact::OtherHash(at) => format!("{hash} is not the hash of the text at {}.", span(at)),
        Fact::UnguardedInsertion => "it is an insertion, so no guard checks its offset.".to_owned(),
        Fact::NoMatch => format!("{old} is not in the text."),
        #[cfg(feature = "workspace")]
        Fact::NotAtItsPlace(lines) => format!("{old} is not where the hunk says, but only at {lines}."),
        Fact::SeveralMatches { count, may_be_more } => format!(
            "{old} matches {}{count} places. Send the edit for the one that you mean{}.",
            if *may_be_more { "at least " } else { "" },
            all.map(|all| format!(", or set {all} to change them all")).unwrap_or_default()
        ),
        Fact::AlreadyApplied(place) => format!(
            "The new text is already at {place}, so this edit looks already applied. If you sent it before, leave \
             it out; if not, read the place again."
        ),
        Fact::CountedIn { sent, wanted } => {
            format!("Its offsets count {}, but this call counts {}.", sent.plural(), wanted.plural())
        }
        Fact::OnlyEndIsOff => format!("{expected} starts there, but {end} is not its end."),
        Fact::TextIsAt(place, None) => format!("{expected} is at {place}."),
        Fact::TextIsAt(place, Some(doubt)) => format!(
            "{expected} is at {place}, but no edit is suggested, because {}. Send the edit for the place that you mean.",
            because(doubt)
        ),
        Fact::HashIsAt(place, None) => format!("The text with that hash is at {place}."),
        Fact::HashIsAt(place, Some(doubt)) => {
            format!(
                "The text with that hash is at {place}, but no edit is suggested, because {}.",
                because(doubt)
            )
        }
        Fact::MovedSince { version, place } => {
            format!("The span that you read in version {version} has moved to {place}.")
        }
        Fact::ChangedSince { version } => {
            format!("The span that you read in version {version} has been changed since.")
        }
        Fact::MayHaveMovedWith { other, offset } => {
            format!(
                "The text of edit {other} has moved; if this place moved with it, its offset is now {offset}."
            )
        }
        Fact::ClashesWith(other) => {
            format!("No edit is suggested, because that place overlaps edit {other}.")
        }
        Fact::BuildsOn(earlier) => format!("It builds on edit {earlier}, which failed too; fix that one."),
        Fact::Nearest(place, causes) => {
            match causes.iter().rev().filter_map(|&cause| way(cause)).collect::<Vec<_>>() {
                ways if ways.is_empty() => format!("It is at {place}."),
                ways => format!("The text at {place} differs {}.", ways.join(" and ")),
            }
        }
        Fact::Differs(Difference { place, found, sent }) => {
            format!("At {place} it has {found} where you sent {sent}.")
        }
        Fact::NoSuggestion(doubt) => format!("No edit is suggested, because {}.", because(doubt)),
        Fact::PartIsAt(place) => format!("Only part of it is there, at {place}."),
        Fact::PartOfNewIsAt(place) => format!("Part of the new text is at {place}, so the place may have been edited."),
        Fact::PartResembles(place) => format!("Only one of its lines has a near match, at {place}."),
        Fact::WordsAreAt(place) => format!("Nothing like it is there, but some of its words are at {place}."),
        Fact::ReplacedBy(writer) => format!("It was there until {} replaced it.", named(*writer)),
        Fact::MadeBy(writer, place) => format!("This same edit was made by {}, at {place}. Leave it out.", named(*writer)),
        Fact::InOtherFile(path, place) => {
            format!("It is in {}, at {place}; if you meant that file, send the edit for it.", quote_path(path))
        }
        Fact::SameTexts => "The old and the new text are the same, so the edit would change nothing. Leave it out, or send the text as it should become.".to_owned(),
        Fact::TextThere(place, text) => {
            format!("At {place} the text is {text}. Read it again and copy {expected} from that.")
        }
        Fact::SpanNow { place, offsets, hash, shown } => format!(
            "At {place} (offset {}, length {}{}) the text is now {shown}. Read the place again with {reader} and send \
             the `offset`, `returned` and `hash` that it gives.",
            offsets.start,
            offsets.end.0 - offsets.start.0,
            hash.as_ref().map(|hash| format!(", hash {hash}")).unwrap_or_default()
        ),
        Fact::SplitsLineBreak => format!(
            "{old} ends inside a CRLF. Send whole line breaks; to change the endings, replace \"\\r\\n\" by \"\\n\"."
        ),
        Fact::SpanGone => format!("Read the place again with {reader} and send what that gives."),
        Fact::NothingAlike => {
            format!("Nothing like it is there. Read the text again with {reader} and copy from that.")
        }
    }
}

const JOIN: &str = "Join the two into one edit.";

fn named(writer: Writer) -> String {
    match writer {
        Writer::Version(version) => format!("version {version}"),
        Writer::Change(change) => format!("change {change}"),
        Writer::Outsider => "a save by another program".to_owned(),
        Writer::ThisCall => "an earlier edit of this call".to_owned(),
    }
}

fn because(doubt: &Doubt) -> String {
    const EDITED: &str = "so this may be a copy of a place that you have edited";
    match doubt {
        Doubt::OccursOften => "it occurs in several places".to_owned(),
        #[cfg(feature = "workspace")]
        Doubt::OccursElsewhere => "either place may be meant".to_owned(),
        Doubt::SeveralFit(places) => {
            format!(
                "several places fit ({})",
                places.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ")
            )
        }
        Doubt::MayBeDeleted => {
            "a deletion leaves no trace, and this may be a copy of what you have deleted already".to_owned()
        }
        Doubt::MayBeEdited(None) => format!("the replacement occurs in the text too, {EDITED}"),
        Doubt::MayBeEdited(Some(place)) => format!("the new text is already at {place}, {EDITED}"),
        Doubt::AlikeAtOffsets => {
            "the text at your offsets is very similar to it, and may be the place that you mean".to_owned()
        }
        Doubt::TooUnlike => "too much differs to be sure that this is the place".to_owned(),
        Doubt::ChangeTouchesDifference => "your change touches the part that differs".to_owned(),
        Doubt::MayBeApplied(place) => {
            format!("the new text is at {place}, which may or may not come from this edit")
        }
        Doubt::FramedAlike => {
            "your offsets have the same text around them, and may be the place, since changed".to_owned()
        }
        Doubt::TwoReadings => "the text that you add can be read in two ways".to_owned(),
        Doubt::ChangesNothing => {
            "it would change nothing: the place is already as your new text has it".to_owned()
        }
        Doubt::PartOfLine => "that is only part of a line".to_owned(),
        Doubt::RepeatsLine => "a line that you add is there already".to_owned(),
        Doubt::StopsParsing(how) => format!("with your change the text would not parse {how}"),
    }
}

fn way(cause: Cause) -> Option<&'static str> {
    Some(match cause {
        Cause::LineEndings => "in line endings",
        Cause::Whitespace => "in whitespace",
        Cause::Lookalike => "in characters that look alike",
        Cause::UnicodeForm => "in Unicode form (NFC against NFD)",
        Cause::Escapes => "in escapes",
        Cause::LineNumbers => "by the line numbers that you copied",
        Cause::Similar => "in content",
        Cause::AlreadyApplied | Cause::OffsetUnit | Cause::Moved => return None,
    })
}
