//! What one model has seen and done, so that it never has to copy a hash.
//!
//! The state changes only by events. Those are what is saved, so their JSON is a stored format.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ops::Range;

use lru::LruCache;
use serde::{Deserialize, Serialize};

use super::file_view::{FileView, Showing};
use super::suggestion::PendingSuggestion;
use crate::idempotency::Fingerprint;
use crate::workspace::{Base, ChangeId, Committed};

/// How many of each a conversation remembers. The oldest go first.
const MOST_FILES: usize = 10_000;
const MOST_CHANGES: usize = 200;
const MOST_SUGGESTIONS: usize = 32;
const MOST_TURNS: usize = 64;
const MOST_REJECTED: usize = 32;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Event {
    /// A file's view; none once the file is gone.
    File(String, Option<FileView>),
    /// The view that the line numbers of one turn's calls refer to; none for the current one.
    BeforeTurn(u64, String, Option<FileView>),
    /// A read in this turn showed something of a file that the model did not know when it made the turn's calls.
    Learnt(u64, String),
    /// A call that is in the model's messages, for as long as they are the ones that led here.
    Reached(String),
    /// The model's messages were taken back, so it may know any earlier version of each file.
    Rewound,
    Change(ChangeId),
    LastWrite(LastWrite),
    /// The model was warned that a call may be a resend of this change.
    Warned(u64),
    Suggestion(String, PendingSuggestion),
    /// A person rejected all of the proposal with this id.
    Rejected(String),
    /// The model may have seen files that have no view.
    Forgot,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct LastWrite {
    pub(crate) request: Fingerprint,
    pub(crate) change: ChangeId,
    /// The last change that was not an undo.
    pub(crate) edit: Option<u64>,
}

/// The calls that a model made in one answer. None of them knows the others' results.
#[derive(Clone, Copy)]
pub(crate) struct Turn {
    pub(crate) id: u64,
    /// False if it is only inferred from calls that overlap.
    pub(crate) is_certain: bool,
}

/// What a write does to the views of its files.
#[derive(Clone, Copy, Default)]
pub(crate) struct WriteEffect {
    /// The model sent the whole text.
    pub(crate) is_whole: bool,
    /// The write adds text that the model did not send.
    pub(crate) moves_lines: bool,
    pub(crate) is_undo: bool,
    pub(crate) turn: Option<Turn>,
    /// For a proposal, the count of reads when it was made.
    pub(crate) proposed_at: Option<u64>,
}

/// Why a model must not rely on the line numbers that it has for a file that it has just changed.
pub(crate) enum Surprise {
    ChangedByOthers(String),
    ReadTooEarly(String),
}

pub(crate) struct State {
    files: LruCache<String, FileView>,
    turns: VecDeque<(u64, HashMap<String, FileView>)>,
    /// The latest turn with a [`Event::Learnt`], and its files.
    learnt: (u64, Vec<String>),
    pub(crate) reached: Option<String>,
    /// The changes that this model made, with their tokens.
    pub(crate) changes: BTreeMap<u64, String>,
    pub(crate) last: Option<LastWrite>,
    pub(crate) warned_of: Option<u64>,
    /// Oldest first.
    pub(crate) suggestions: VecDeque<(String, PendingSuggestion)>,
    pub(crate) rejected: VecDeque<String>,
    pub(crate) has_forgotten: bool,
    pub(crate) reads: u64,
    /// Whether anonymous callers share it, in which case it remembers neither files nor changes.
    is_shared: bool,
    /// The events since it was last saved.
    pub(super) unsaved: Vec<Event>,
}

fn push_within<T>(queue: &mut VecDeque<T>, item: T, most: usize) {
    queue.push_back(item);
    queue.drain(..queue.len().saturating_sub(most));
}

impl State {
    pub(super) fn new(is_shared: bool) -> Self {
        Self {
            files: LruCache::unbounded(),
            turns: VecDeque::new(),
            learnt: Default::default(),
            reached: None,
            changes: BTreeMap::new(),
            last: None,
            warned_of: None,
            suggestions: VecDeque::new(),
            rejected: VecDeque::new(),
            has_forgotten: false,
            reads: 0,
            is_shared,
            unsaved: Vec::new(),
        }
    }

    pub(crate) fn record(&mut self, event: Event) {
        self.unsaved.push(event.clone());
        self.apply(event);
    }

    pub(super) fn apply(&mut self, event: Event) {
        match event {
            Event::File(..) | Event::Change(_) if self.is_shared => {}
            Event::File(path, None) => drop(self.files.pop(&path)),
            Event::File(path, Some(view)) => {
                self.reads = self.reads.max(view.shown_at);
                self.files.put(path, view);
                self.has_forgotten |= self.files.len() > MOST_FILES && self.files.pop_lru().is_some();
            }
            Event::BeforeTurn(turn, path, view) => {
                if self.turns.iter().all(|(own, _)| *own != turn) {
                    push_within(&mut self.turns, (turn, HashMap::new()), MOST_TURNS);
                }
                for (_, views) in self.turns.iter_mut().filter(|(own, _)| *own == turn) {
                    views.remove(&path);
                    views.extend(view.clone().map(|view| (path.clone(), view)));
                }
            }
            Event::Learnt(turn, path) if turn == self.learnt.0 => self.learnt.1.push(path),
            Event::Learnt(turn, path) => self.learnt = (turn, vec![path]),
            Event::Reached(call) => self.reached = Some(call),
            Event::Rewound => {
                self.files.iter_mut().for_each(|(_, view)| *view = FileView::forgotten());
                self.turns.clear();
            }
            Event::Change((change, token)) => {
                self.changes.insert(change, token);
                if self.changes.len() > MOST_CHANGES {
                    self.changes.pop_first();
                }
            }
            Event::LastWrite(last) => self.last = Some(last),
            Event::Warned(change) => self.warned_of = Some(change),
            Event::Suggestion(id, suggestion) => {
                self.suggestions.retain(|(own, _)| *own != id);
                push_within(&mut self.suggestions, (id, suggestion), MOST_SUGGESTIONS);
            }
            Event::Rejected(id) => push_within(&mut self.rejected, id, MOST_REJECTED),
            Event::Forgot => self.has_forgotten = true,
        }
    }

    /// The fewest events that make this state.
    pub(crate) fn events(&self) -> Vec<Event> {
        let mut events = Vec::from_iter(self.has_forgotten.then_some(Event::Forgot));
        events.extend(
            self.files.iter().rev().map(|(path, view)| Event::File(path.clone(), Some(view.clone()))),
        );
        for (turn, views) in &self.turns {
            events.extend(
                views.iter().map(|(path, view)| Event::BeforeTurn(*turn, path.clone(), Some(view.clone()))),
            );
        }
        events.extend(self.learnt.1.iter().map(|path| Event::Learnt(self.learnt.0, path.clone())));
        events.extend(self.reached.clone().map(Event::Reached));
        events.extend(self.changes.clone().into_iter().map(Event::Change));
        events.extend(self.last.clone().map(Event::LastWrite));
        events.extend(self.warned_of.map(Event::Warned));
        events.extend(
            self.suggestions.iter().cloned().map(|(id, suggestion)| Event::Suggestion(id, suggestion)),
        );
        events.extend(self.rejected.iter().cloned().map(Event::Rejected));
        events
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.files.is_empty() && self.changes.is_empty() && !self.has_forgotten
    }

    pub(crate) fn view(&self, path: &str) -> Option<FileView> {
        self.files.peek(path).cloned().or_else(|| self.has_forgotten.then(FileView::forgotten))
    }

    fn before(&self, turn: Option<Turn>) -> Option<&HashMap<String, FileView>> {
        let id = turn?.id;
        self.turns.iter().find(|(own, _)| *own == id).map(|(_, views)| views)
    }

    /// The version of a file that a call's line numbers and offsets refer to.
    pub(crate) fn numbered(&self, path: &str, turn: Option<Turn>) -> Option<FileView> {
        self.before(turn).and_then(|views| views.get(path)).cloned().or_else(|| self.view(path))
    }

    /// The same for every file.
    pub(crate) fn bases(&self, turn: Option<Turn>) -> impl Iterator<Item = (String, Base)> {
        let base = |seen: &FileView| Base {
            sha256: seen.sha256.clone(),
            was_read: seen.was_read,
            is_in_doubt: seen.has_missed_changes,
        };
        self.files
            .iter()
            .chain(self.before(turn).into_iter().flatten())
            .map(move |(path, seen)| (path.clone(), base(seen)))
    }

    /// Whether the model made this turn's calls without knowing all that it has since been shown of a file.
    pub(crate) fn has_learnt(&self, path: &str, turn: Option<Turn>) -> bool {
        turn.is_some_and(|turn| turn.id == self.learnt.0) && self.learnt.1.iter().any(|own| own == path)
    }

    fn keep_for(&mut self, turn: Option<Turn>, path: &str, view: Option<FileView>) {
        let is_kept = self.before(turn).is_some_and(|views| views.contains_key(path));
        if let Some(turn) = turn.filter(|_| is_kept != view.is_some()) {
            self.record(Event::BeforeTurn(turn.id, path.to_owned(), view));
        }
    }

    /// Records that lines of a file were shown with their numbers.
    pub(crate) fn showed(&mut self, path: &str, sha256: &str, showing: &Showing, turn: Option<Turn>) {
        let earlier = self.view(path).filter(|seen| seen.was_read);
        let is_changed =
            earlier.as_ref().is_some_and(|seen| seen.sha256 != sha256 || seen.has_missed_changes);
        // Calls that merely overlap may be a program's, which reads so that it may replace.
        let is_unread = earlier.is_none_or(|seen| !seen.unread.is_empty());
        if let Some(turn) = turn.filter(|turn| {
            (is_changed || is_unread && turn.is_certain) && !self.has_learnt(path, Some(*turn))
        }) {
            self.record(Event::Learnt(turn.id, path.to_owned()));
        }
        let mut view = match self.view(path) {
            Some(seen) if seen.sha256 == sha256 => seen,
            seen => {
                let view = FileView::unread(sha256.to_owned(), seen.as_ref());
                if seen.as_ref().is_some_and(|seen| !seen.is_forgotten()) {
                    self.keep_for(turn.filter(|turn| turn.is_certain), path, seen);
                }
                view
            }
        };
        let before = view.clone();
        view.show(showing);
        // The other calls of this turn were made without these numbers.
        if (&before.numbered, &before.outlined, &before.unread)
            != (&view.numbered, &view.outlined, &view.unread)
        {
            self.keep_for(turn.filter(|turn| turn.is_certain), path, Some(before));
        }
        self.record(Event::File(path.to_owned(), Some(FileView { shown_at: self.reads + 1, ..view })));
    }

    /// Records a change. `shown` gives the lines of a file that its reply shows, and whether those are all that changed.
    pub(crate) fn wrote(
        &mut self,
        committed: &Committed<'_>,
        effect: WriteEffect,
        shown: impl Fn(&str) -> (Vec<Range<usize>>, bool),
    ) -> Vec<Surprise> {
        self.record(Event::Change(committed.id()));
        let files = committed.files();
        let before: Vec<_> = files.iter().map(|file| self.view(file.paths()[0]?)).collect();
        let is_all_read = before.iter().zip(files).all(|(seen, file)| {
            seen.as_ref().map_or(file.paths()[0].is_none(), |seen| {
                seen.unread.is_empty() && file.hashes()[0] == Some(&seen.sha256)
            })
        });
        for [from, to] in files.iter().map(|file| file.paths()) {
            from.filter(|_| from != to)
                .into_iter()
                .for_each(|path| self.record(Event::File(path.to_owned(), None)));
        }
        let mut surprises = Vec::new();
        for (number, (file, seen)) in files.iter().zip(before).enumerate() {
            let ([_, Some(path)], [old, Some(new)]) = (file.paths(), file.hashes()) else { continue };
            let counted = seen
                .clone()
                .or(old.filter(|_| self.is_shared).map(|old| FileView::unread(old.to_owned(), None)));
            if effect.is_whole || counted.is_some() {
                self.keep_for(effect.turn, path, counted.filter(|_| !effect.is_whole));
            }
            let mut now = match seen {
                // A framework ran a later read while this write waited for approval.
                Some(seen)
                    if old != Some(new) && effect.proposed_at.is_some_and(|reads| seen.shown_at > reads) =>
                {
                    surprises.push(Surprise::ReadTooEarly(path.to_owned()));
                    FileView::unread(new.to_owned(), Some(&seen))
                }
                _ if effect.is_whole => FileView::typed(new.to_owned()),
                _ if old.is_none() => FileView::whole(new.to_owned()),
                Some(seen) if Some(&*seen.sha256) == old => {
                    let is_partly_read = seen.was_read && !seen.unread.is_empty() && old != Some(new);
                    let moved = is_partly_read.then(|| committed.follow(number, &seen.unread)).flatten();
                    FileView { sha256: new.to_owned(), unread: moved.unwrap_or(seen.unread), ..seen }
                }
                seen => {
                    let seen = seen.filter(|seen| seen.was_read);
                    surprises.extend(
                        seen.iter()
                            .filter(|seen| !seen.is_forgotten())
                            .map(|_| Surprise::ChangedByOthers(path.to_owned())),
                    );
                    FileView::unread(new.to_owned(), seen.as_ref())
                }
            };
            if old != Some(new) && !effect.is_whole {
                let text = committed.texts.iter().find(|text| text.path == path);
                now.renumber(text.map_or(&[], |text| &text.unmoved));
                let (lines, is_all_shown) = shown(path);
                now.numbered.add(&lines);
                // A diff cannot tell which of the lines that these put in were ever read.
                if effect.moves_lines && !is_all_read || effect.is_undo && !is_all_shown {
                    now.forget_from(0);
                }
                if let Some(start) = text.and_then(|text| text.renumbered_cells) {
                    now.forget_from(start);
                    now.has_missed_changes = true;
                }
            }
            self.record(Event::File(path.to_owned(), Some(now)));
        }
        surprises
    }

    /// After the suggestion `id` was accepted, lets `update` fit each of the others to the result, and say if it did.
    pub(crate) fn accepted(&mut self, id: &str, update: impl Fn(&mut PendingSuggestion) -> bool) {
        for (own, mut suggestion) in self.suggestions.clone() {
            if own != id && update(&mut suggestion) {
                self.record(Event::Suggestion(own, suggestion));
            }
        }
    }
}
