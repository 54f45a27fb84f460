//! What a toolbox remembers for its model, so that the model need not.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::deed::Job;
use crate::store::EditApp;
use crate::workspace::FileHeader;
use crate::writes::fingerprint;
use crate::{Cause, TextWindow};

/// How many refusals' suggestions can still be accepted.
const MOST_OFFERS: usize = 32;

/// A file as the model last saw it, or left it.
#[derive(Clone)]
pub(super) struct Seen {
    pub(super) sha256: String,
    /// How much of that text, from its start, the model has been shown; none if all.
    pub(super) unread_from: Option<usize>,
    /// Whether it has been shown any of it, and has not only edited it.
    pub(super) was_read: bool,
    /// Whether it has been shown line numbers of two texts, between which someone else wrote.
    pub(super) has_two_numberings: bool,
}

/// A refused call with its suggestions in place.
#[derive(Clone)]
pub(super) enum Offer {
    /// With the path and the SHA-256 of each file that they were made for.
    Files(Job, Vec<(String, String)>),
    App(EditApp),
}

#[derive(Default)]
pub(super) struct Books {
    pub(super) files: HashMap<String, Seen>,
    /// The changes that this model made.
    pub(super) changes: HashSet<u64>,
    /// How many calls are under way, and each file as it was before they wrote to it. Calls that
    /// overlap were made from the same lines.
    under_way: usize,
    before_them: HashMap<String, Seen>,
    offers: VecDeque<(String, Offer)>,
}

/// One model's books, and what its toolbox has decided for it.
pub(crate) struct Session {
    books: Mutex<Books>,
    pub(super) choices: Choices,
}

#[derive(Clone, Debug)]
pub(super) struct Choices {
    /// The causes whose suggestions are applied at once.
    pub(super) applied: Vec<Cause>,
    pub(super) offers_accept: bool,
    pub(super) offers_read: bool,
    pub(super) max_characters: usize,
}

impl Session {
    pub(super) fn new(choices: Choices) -> Self {
        Self { books: Mutex::default(), choices }
    }

    pub(super) fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl std::fmt::Debug for Session {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.choices.fmt(formatter)
    }
}

impl Books {
    /// `window` is none for a notebook's cell, whose offsets are not the file's.
    pub(super) fn showed(&mut self, path: &str, sha256: &str, window: Option<&TextWindow>) {
        let known = self
            .files
            .get(path)
            .filter(|seen| seen.sha256 == sha256)
            .map_or(Some(0), |seen| seen.unread_from);
        let unread_from = match (known, window) {
            (Some(from), Some(window)) if window.offset <= from => {
                window.next_offset.map(|next| next.max(from))
            }
            _ => known,
        };
        self.files.insert(
            path.to_owned(),
            Seen { sha256: sha256.to_owned(), unread_from, was_read: true, has_two_numberings: false },
        );
    }

    /// Notes that a search showed some lines with their numbers.
    pub(super) fn glimpsed(&mut self, path: &str, sha256: String) {
        let seen = self.files.get(path);
        if seen.is_none_or(|seen| seen.sha256 != sha256) {
            let was_read = seen.is_some_and(|seen| seen.was_read);
            self.files.insert(
                path.to_owned(),
                Seen { sha256, unread_from: Some(0), was_read, has_two_numberings: was_read },
            );
        }
    }

    /// The text that a call's line numbers and offsets are of.
    pub(super) fn numbered(&self, path: &str) -> Option<Seen> {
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
    pub(super) fn wrote(&mut self, change: u64, files: &[FileHeader], is_whole: bool) -> Vec<String> {
        self.changes.insert(change);
        let before: Vec<_> =
            files.iter().map(|file| file.paths()[0].and_then(|path| self.files.remove(path))).collect();
        let mut surprising = Vec::new();
        for (file, seen) in files.iter().zip(before) {
            let ([_, Some(path)], [old, Some(new)]) = (file.paths(), file.hashes()) else { continue };
            if let Some(seen) = seen.clone().filter(|_| self.under_way > 0) {
                self.before_them.entry(path.to_owned()).or_insert(seen);
            }
            let is_current = seen.as_ref().is_some_and(|seen| Some(&*seen.sha256) == old);
            let knows_all =
                is_whole || is_current && seen.as_ref().is_some_and(|seen| seen.unread_from.is_none());
            let was_read = seen.as_ref().is_some_and(|seen| seen.was_read);
            surprising.extend((was_read && !is_current).then(|| path.to_owned()));
            let has_two_numberings = !is_whole
                && seen.as_ref().is_some_and(|seen| seen.has_two_numberings || was_read && !is_current);
            let unread_from = (!knows_all && old.is_some()).then_some(0);
            self.files.insert(
                path.to_owned(),
                Seen {
                    sha256: new.to_owned(),
                    unread_from,
                    was_read: was_read || unread_from.is_none(),
                    has_two_numberings,
                },
            );
        }
        surprising
    }

    /// Keeps an offer, and gives its id. That is not a count, so that one from before a restart names no other.
    pub(super) fn offer(&mut self, offer: Offer) -> String {
        let digest = match &offer {
            Offer::Files(job, guards) => fingerprint(&(&job.deed, guards)),
            Offer::App(request) => {
                fingerprint(&(&request.app, &request.edits, request.expected_version, &request.command_id))
            }
        };
        let id = format!("s{:02x}{:02x}{:02x}", digest[0], digest[1], digest[2]);
        self.offers.truncate(MOST_OFFERS - 1);
        self.offers.push_front((id.clone(), offer));
        id
    }

    pub(super) fn offered(&self, id: &str) -> Option<Offer> {
        self.offers.iter().find(|(own, _)| own == id).map(|(_, offer)| offer.clone())
    }
}
