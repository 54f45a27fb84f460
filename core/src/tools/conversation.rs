//! What a toolbox remembers of its model's reads and writes, so that the model never has to copy a hash.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::file_view::FileView;
use super::files::request::WriteCall;
use crate::Cause;
use crate::idempotency::{Fingerprint, fingerprint};
use crate::workspace::{Base, ChangeId, Committed};

/// How many refusals' suggestions can still be accepted.
const MOST_SUGGESTIONS: usize = 32;

/// A refused call with its suggestions in place.
#[derive(Clone)]
pub(crate) enum PendingSuggestion {
    Files(WriteCall, Vec<Guard>),
    #[cfg(feature = "store")]
    App(crate::store::EditApp),
}

/// A file that a suggestion was made for.
#[derive(Clone, serde::Serialize)]
pub(crate) struct Guard {
    pub(super) path: String,
    /// Its SHA-256 when the suggestion was made.
    pub(super) base: String,
    /// The SHA-256 that it must have now: `base`, or the result of other suggestions accepted since.
    pub(super) sha256: String,
}

#[derive(Default)]
pub(super) struct ConversationState {
    pub(super) files: HashMap<String, FileView>,
    /// The changes that this model made, with their tokens.
    pub(super) changes: BTreeMap<u64, String>,
    /// Its last write, and the request that made it.
    pub(super) last: Option<(Fingerprint, ChangeId)>,
    /// Its last write that was not an undo.
    pub(super) last_edit: Option<u64>,
    /// The change named by the last warning that a call may be a resend.
    pub(super) warned_of: Option<u64>,
    in_flight: usize,
    /// Each file as it was before the calls in flight wrote to it. Overlapping calls all use those line numbers.
    before_in_flight: HashMap<String, FileView>,
    suggestions: VecDeque<(String, PendingSuggestion)>,
    is_shared: bool,
}

/// What one model has seen and done, and its toolbox's settings.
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
    /// Whether anonymous callers share it, in which case it remembers no reads.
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

/// Counts a call as in flight until it is dropped.
#[derive(Debug)]
pub(crate) struct InFlight(Arc<Conversation>);

impl InFlight {
    pub(super) fn new(conversation: &Arc<Conversation>) -> Self {
        conversation.state().in_flight += 1;
        Self(conversation.clone())
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        let mut state = self.0.state();
        state.in_flight -= 1;
        if state.in_flight == 0 {
            state.before_in_flight.clear();
        }
    }
}

impl std::fmt::Debug for Conversation {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.config.fmt(formatter)
    }
}

impl ConversationState {
    /// Records that the `shown` range of a file of `size` bytes was shown.
    pub(super) fn showed(&mut self, path: &str, sha256: &str, shown: &Range<usize>, size: usize) {
        self.record_search(path, sha256.to_owned()).show(shown, size);
    }

    /// Records that some lines were shown with their numbers, as by a search.
    pub(super) fn record_search(&mut self, path: &str, sha256: String) -> &mut FileView {
        if self.is_shared {
            self.before_in_flight.remove(path);
        }
        let seen =
            self.files.entry(path.to_owned()).or_insert_with(|| FileView::unread(sha256.clone(), None));
        if seen.sha256 != sha256 {
            *seen = FileView::unread(sha256, Some(seen));
        }
        seen
    }

    /// For each file, the version that the model's line numbers refer to.
    pub(super) fn bases(&self) -> impl Iterator<Item = (String, Base)> {
        let base = |seen: &FileView| Base {
            sha256: seen.sha256.clone(),
            was_read: seen.was_read,
            is_in_doubt: seen.has_missed_changes,
        };
        self.files.iter().chain(&self.before_in_flight).map(move |(path, seen)| (path.clone(), base(seen)))
    }

    /// The version of a file that a call's line numbers and offsets refer to.
    pub(super) fn numbered(&self, path: &str) -> Option<FileView> {
        self.before_in_flight.get(path).or(self.files.get(path)).cloned()
    }

    /// Records a change. Returns those of its files that someone else had changed since the model saw them.
    pub(super) fn wrote(&mut self, committed: &Committed<'_>, is_whole: bool) -> Vec<String> {
        self.changes.extend([committed.id()]);
        let files = committed.files();
        let before: Vec<_> =
            files.iter().map(|file| file.paths()[0].and_then(|path| self.files.remove(path))).collect();
        let mut surprising = Vec::new();
        for (number, (file, seen)) in files.iter().zip(before).enumerate() {
            let ([_, Some(path)], [old, Some(new)]) = (file.paths(), file.hashes()) else { continue };
            let counted = seen
                .clone()
                .or(old.filter(|_| self.is_shared).map(|old| FileView::unread(old.to_owned(), None)));
            if let Some(seen) = counted.filter(|_| self.in_flight > 0) {
                self.before_in_flight.entry(path.to_owned()).or_insert(seen);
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

    /// After the suggestion `id` made this change, updates the guards of the others so that they can still be accepted.
    pub(super) fn accepted(&mut self, id: &str, committed: &Committed<'_>) {
        let guards = self.other_suggestions(id).flat_map(|suggestion| match suggestion {
            PendingSuggestion::Files(_, guards) => &mut guards[..],
            #[cfg(feature = "store")]
            PendingSuggestion::App(_) => &mut [],
        });
        for guard in guards {
            let own = committed.files().iter().find(|file| file.paths() == [Some(&*guard.path); 2]);
            if let Some([Some(_), Some(after)]) =
                own.map(|file| file.hashes()).filter(|[before, _]| *before == Some(&guard.sha256))
            {
                after.clone_into(&mut guard.sha256);
            }
        }
    }

    pub(super) fn other_suggestions(&mut self, id: &str) -> impl Iterator<Item = &mut PendingSuggestion> {
        self.suggestions.iter_mut().filter(move |(own, _)| own != id).map(|(_, suggestion)| suggestion)
    }

    /// Keeps a suggestion, and returns its id. The id is a hash, so that one from before a restart names no other.
    pub(super) fn add_suggestion(&mut self, suggestion: PendingSuggestion) -> String {
        let digest = match &suggestion {
            PendingSuggestion::Files(call, guards) => fingerprint(&(&call.request, guards)),
            #[cfg(feature = "store")]
            PendingSuggestion::App(request) => {
                fingerprint(&(&request.app, &request.edits, request.expected_version, &request.command_id))
            }
        };
        let id = format!("s{:02x}{:02x}{:02x}", digest[0], digest[1], digest[2]);
        self.suggestions.truncate(MOST_SUGGESTIONS - 1);
        self.suggestions.push_front((id.clone(), suggestion));
        id
    }

    pub(super) fn suggestion(&self, id: &str) -> Option<PendingSuggestion> {
        self.suggestions.iter().find(|(own, _)| own == id).map(|(_, suggestion)| suggestion.clone())
    }
}
