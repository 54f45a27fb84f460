//! What a toolbox remembers for its model, so that the model need not.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::file_view::FileView;
use super::files::request::WriteCall;
use crate::Cause;
use crate::idempotency::{Fingerprint, fingerprint};
use crate::store::{EditApp, OnConflict};
use crate::workspace::{Base, Committed, Made};

/// How many refusals' suggestions can still be accepted.
const MOST_OFFERS: usize = 32;

/// A refused call with its suggestions in place.
#[derive(Clone)]
pub(crate) enum PendingSuggestion {
    Files(WriteCall, Vec<Guard>),
    App(EditApp),
}

/// A file that a suggestion was made for.
#[derive(Clone, serde::Serialize)]
pub(crate) struct Guard {
    pub(super) path: String,
    /// Its SHA-256 then, and the one that it must have: that, or what other suggestions have made of it since.
    pub(super) base: String,
    pub(super) sha256: String,
}

#[derive(Default)]
pub(super) struct ConversationState {
    pub(super) files: HashMap<String, FileView>,
    /// The changes that this model made, with their tokens.
    pub(super) changes: BTreeMap<u64, String>,
    /// Its last write, and the request that made it.
    pub(super) last: Option<(Fingerprint, Made)>,
    /// Its last write that was no undo.
    pub(super) last_edit: Option<u64>,
    /// The change that it was last told a call of its may be a resend of.
    pub(super) warned_of: Option<u64>,
    /// How many calls are under way, and each file as it was before they wrote to it. Calls that
    /// overlap were made from the same lines.
    under_way: usize,
    before_them: HashMap<String, FileView>,
    offers: VecDeque<(String, PendingSuggestion)>,
    is_shared: bool,
}

/// One model's books, and what its toolbox has decided for it.
pub(crate) struct Conversation {
    state: Mutex<ConversationState>,
    pub(super) config: ToolboxConfig,
}

#[derive(Clone, Debug)]
pub(super) struct ToolboxConfig {
    /// The causes whose suggestions are applied at once.
    pub(super) applied: Vec<Cause>,
    pub(super) offers_accept: bool,
    pub(super) offers_read: bool,
    pub(super) max_characters: usize,
    /// Whether callers that cannot be told apart use it, so that nothing is known of any.
    pub(super) is_shared: bool,
}

impl Conversation {
    pub(super) fn new(config: ToolboxConfig) -> Self {
        Self {
            state: Mutex::new(ConversationState {
                is_shared: config.is_shared,
                ..ConversationState::default()
            }),
            config,
        }
    }

    pub(super) fn state(&self) -> MutexGuard<'_, ConversationState> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if self.config.is_shared {
            state.files.clear();
            state.changes.clear();
        }
        state
    }
}

impl std::fmt::Debug for Conversation {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.config.fmt(formatter)
    }
}

impl ConversationState {
    /// Notes that these of a file's `size` bytes were shown.
    pub(super) fn showed(&mut self, path: &str, sha256: &str, shown: &Range<usize>, size: usize) {
        self.record_search(path, sha256.to_owned()).show(shown, size);
    }

    /// Notes that some lines were shown with their numbers, as by a search.
    pub(super) fn record_search(&mut self, path: &str, sha256: String) -> &mut FileView {
        if self.is_shared {
            self.before_them.remove(path);
        }
        let seen =
            self.files.entry(path.to_owned()).or_insert_with(|| FileView::unread(sha256.clone(), None));
        if seen.sha256 != sha256 {
            *seen = FileView::unread(sha256, Some(seen));
        }
        seen
    }

    /// The text that each file's line numbers are of.
    pub(super) fn bases(&self) -> impl Iterator<Item = (String, Base)> {
        let base = |seen: &FileView| Base {
            sha256: seen.sha256.clone(),
            was_read: seen.was_read,
            is_in_doubt: seen.has_missed_changes,
        };
        self.files.iter().chain(&self.before_them).map(move |(path, seen)| (path.clone(), base(seen)))
    }

    /// The text that a call's line numbers and offsets are of.
    pub(super) fn numbered(&self, path: &str) -> Option<FileView> {
        self.before_them.get(path).or(self.files.get(path)).cloned()
    }

    pub(super) fn enter(&mut self) {
        self.under_way += 1;
    }

    pub(super) fn leave(&mut self) {
        self.under_way = self.under_way.saturating_sub(1);
        if self.under_way == 0 {
            self.before_them.clear();
        }
    }

    /// Notes a change, and gives those of its files that others had changed since the model saw them.
    pub(super) fn wrote(&mut self, committed: &Committed<'_>, is_whole: bool) -> Vec<String> {
        self.changes.extend([committed.made()]);
        let files = committed.files();
        let before: Vec<_> =
            files.iter().map(|file| file.paths()[0].and_then(|path| self.files.remove(path))).collect();
        let mut surprising = Vec::new();
        for (number, (file, seen)) in files.iter().zip(before).enumerate() {
            let ([_, Some(path)], [old, Some(new)]) = (file.paths(), file.hashes()) else { continue };
            let counted = seen
                .clone()
                .or(old.filter(|_| self.is_shared).map(|old| FileView::unread(old.to_owned(), None)));
            if let Some(seen) = counted.filter(|_| self.under_way > 0) {
                self.before_them.entry(path.to_owned()).or_insert(seen);
            }
            let now = match seen {
                _ if is_whole || old.is_none() => FileView::whole(new.to_owned()),
                Some(seen) if Some(&*seen.sha256) == old => {
                    let is_partly_read = seen.was_read && !seen.unread.is_empty() && old != Some(new);
                    let moved = is_partly_read.then(|| committed.follow(number, &seen.unread)).flatten();
                    FileView { sha256: new.to_owned(), unread: moved.unwrap_or(seen.unread), ..seen }
                }
                seen => {
                    let seen = seen.filter(|seen| seen.was_read);
                    surprising.extend(seen.is_some().then(|| path.to_owned()));
                    FileView::unread(new.to_owned(), seen.as_ref())
                }
            };
            self.files.insert(path.to_owned(), now);
        }
        surprising
    }

    /// Keeps the other suggestions for a change's files open, once the one with this id has made that change.
    pub(super) fn accepted(&mut self, id: &str, committed: &Committed<'_>) {
        let others = self.offers.iter_mut().filter(|(own, _)| own != id);
        let guards = others.filter_map(|(_, offer)| {
            if let PendingSuggestion::Files(_, guards) = offer { Some(guards) } else { None }
        });
        for guard in guards.flatten() {
            let own = committed.files().iter().find(|file| file.paths() == [Some(&*guard.path); 2]);
            if let Some([Some(_), Some(after)]) =
                own.map(|file| file.hashes()).filter(|[before, _]| *before == Some(&guard.sha256))
            {
                after.clone_into(&mut guard.sha256);
            }
        }
    }

    /// The same for an app, whose other suggestions are then merged.
    pub(super) fn accepted_for_app(&mut self, id: &str, accepted: &EditApp) {
        for (_, offer) in self.offers.iter_mut().filter(|(own, _)| own != id) {
            if let PendingSuggestion::App(request) = offer
                && (&request.app, request.expected_version) == (&accepted.app, accepted.expected_version)
            {
                request.on_conflict = OnConflict::Rebase;
            }
        }
    }

    /// Keeps an offer, and gives its id. That is not a count, so that one from before a restart names no other.
    pub(super) fn offer(&mut self, offer: PendingSuggestion) -> String {
        let digest = match &offer {
            PendingSuggestion::Files(call, guards) => fingerprint(&(&call.request, guards)),
            PendingSuggestion::App(request) => {
                fingerprint(&(&request.app, &request.edits, request.expected_version, &request.command_id))
            }
        };
        let id = format!("s{:02x}{:02x}{:02x}", digest[0], digest[1], digest[2]);
        self.offers.truncate(MOST_OFFERS - 1);
        self.offers.push_front((id.clone(), offer));
        id
    }

    pub(super) fn offered(&self, id: &str) -> Option<PendingSuggestion> {
        self.offers.iter().find(|(own, _)| own == id).map(|(_, offer)| offer.clone())
    }
}
