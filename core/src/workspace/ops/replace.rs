//! Replaces every match in many files, if the caller knows how many there are.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::replacement::Replacement;
use crate::change::ChangeSet;
use crate::change::endings::with_only_lf;
use crate::plan::with_own_endings;
use crate::read::find::{Query, as_whole_word};
use crate::text::quote::{listed, quote_path, quote_within};
use crate::workspace::notebook::{Notebook, is_notebook};
use crate::workspace::paths::resolve::FollowLink;
use crate::workspace::refusals::{changed, too_large};
use crate::workspace::transaction::Transaction;
use crate::{Error, FindOptions, LineEndings, Reason, Result, limits};

/// How many distinct words are counted in one file, and how many characters of each beside its match.
const MOST_WORDS: usize = 200;
const WORD_REACH: usize = 40;
/// Bytes of files and of words in a refusal.
const FILES_BYTES: usize = 2400;
const WORDS_BYTES: usize = 800;

/// Replaces every match in the files that a search covers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ReplaceInFiles {
    /// The text to replace.
    pub query: String,
    /// The new text. With `regex`, `${1}` or `${name}` is a group and `$$` a dollar sign.
    pub replacement: String,
    /// A folder or a file. Default: the root.
    pub path: Option<String>,
    /// Only paths that match this, such as `*.py` or `src/**`.
    pub glob: Option<String>,
    /// Read query as a regular expression.
    #[serde(default)]
    pub regex: bool,
    /// Only matches with no letter, digit or `_` on either side.
    #[serde(default)]
    pub whole_word: bool,
    /// How many matches there are. Without the right number it is refused, with the counts.
    pub expected_count: Option<usize>,
}

impl ReplaceInFiles {
    /// Replaces this very text in the whole root, if it occurs that often.
    pub fn new(query: impl Into<String>, replacement: impl Into<String>, expected_count: usize) -> Self {
        Self {
            query: query.into(),
            replacement: replacement.into(),
            expected_count: Some(expected_count),
            ..Self::default()
        }
    }
}

struct Replacer<'a> {
    regex: Regex,
    replacement: Replacement<'a>,
    /// Whether it works on a text with LF endings, whatever the file has.
    is_over_lf: bool,
}

/// What would be replaced in one file.
#[derive(Default)]
struct Tally {
    count: usize,
    /// The file's size afterwards, or more.
    bytes: usize,
    words: BTreeMap<String, usize>,
}

impl Transaction<'_> {
    pub(crate) fn replace_in_files(&mut self, request: &ReplaceInFiles) -> Result<()> {
        let replacer = Replacer::new(request, self.inner.line_endings)?;
        let (listing, tallies) = self.inner.scan_texts(
            &request.path,
            &request.glob,
            (replacer.regex.as_str(), false),
            |path, text| {
                Some(replacer.tally(path, &text))
                    .filter(|tally| tally.as_ref().map_or(true, |tally| tally.count > 0))
            },
        )?;
        let files = listing.files.into_iter().zip(tallies).map(|(path, tally)| match tally {
            Ok(tally) if tally.bytes > limits::FILE_BYTES => {
                Err(too_large(&path).advising("It would be, after this."))
            }
            Ok(tally) => Ok((path, tally)),
            Err(refusal) => Err(refusal.in_file(&path)),
        });
        let files: Vec<_> = files.collect::<Result<_>>()?;
        let total = files.iter().map(|(_, tally)| tally.count).sum();
        limits::check_count("replacements", total, limits::EDITS)?;
        let bytes = files.iter().map(|(_, tally)| tally.bytes).sum();
        limits::check_bytes("The size of all files after this change", bytes, limits::CHANGE_BYTES / 2)?;
        let note = listing.note.as_ref().map(|note| format!("\n{note}")).unwrap_or_default();
        if total == 0 {
            return Err(Error::unchanged(Reason::NoMatch, format!("`query` has no match.{note}")));
        } else if request.expected_count != Some(total) {
            return Err(Error::unchanged(
                Reason::CountMismatch,
                counts(&files, total, request.expected_count) + &note,
            ));
        }
        self.warnings.extend(listing.note);
        // Two hard links are one entry.
        let mut done = HashSet::new();
        self.each(
            &files,
            |(path, _)| [Some(path), None],
            |transaction, (path, tally)| {
                let entry = transaction.file(path, FollowLink::Target, None)?;
                if done.insert(entry) && transaction.replace_matches(entry, &replacer)? != tally.count {
                    return Err(changed(
                        path,
                        "was changed by another program during this call. Send it again.",
                    ));
                }
                Ok(())
            },
        )?;
        self.replaced.set(total);
        Ok(())
    }

    /// Returns how many there were.
    fn replace_matches(&mut self, entry: usize, replacer: &Replacer<'_>) -> Result<usize> {
        let (mut count, path) = (0, self.entries[entry].path().to_owned());
        self.splice(entry, |_, text| {
            let Some(notebook) = notebook(&path, text) else { return Ok(replacer.change(text, &mut count)) };
            let mut all = ChangeSet::default();
            for index in 0..notebook.cells.len() {
                let source = notebook.source(index)?;
                let edited = replacer.change(&source, &mut count).apply(&source);
                let change = (edited != source).then(|| notebook.with_source(index, &edited)).transpose()?;
                change
                    .iter()
                    .flat_map(ChangeSet::splices)
                    .for_each(|splice| all.push(splice.old, splice.new, 0));
            }
            Ok(all)
        })?;
        Ok(count)
    }
}

/// In a notebook only the cells' sources are replaced in, never the JSON around them.
fn notebook<'a>(path: &str, text: &'a str) -> Option<Notebook<'a>> {
    is_notebook(path).then(|| Notebook::parse(text).ok())?
}

impl<'a> Replacer<'a> {
    fn new(request: &'a ReplaceInFiles, line_endings: LineEndings) -> Result<Self> {
        let ReplaceInFiles { query, replacement, regex: is_regex, .. } = request;
        Query::new(query, &FindOptions { regex: *is_regex, ..FindOptions::default() })?;
        if !is_regex && query == replacement {
            return Err(Error::invalid(
                "`query` and `replacement` are the same. Send the text as it should become.",
            ));
        }
        let pattern = match () {
            () if request.whole_word => as_whole_word(query, *is_regex),
            () if *is_regex => query.clone(),
            () => regex::escape(query),
        };
        let regex = Query::compile(&pattern, false, query)?;
        let names_cr = query.contains('\r') || *is_regex && query.contains(r"\r");
        Ok(Self {
            replacement: if *is_regex {
                Replacement::with_groups(replacement, &regex)?
            } else {
                Replacement::literal(replacement)
            },
            is_over_lf: line_endings == LineEndings::Document && !names_cr,
            regex,
        })
    }

    fn tally(&self, path: &str, text: &str) -> Result<Tally> {
        let sources: Vec<Cow<'_, str>> = match notebook(path, text) {
            Some(notebook) => (0..notebook.cells.len())
                .map(|index| notebook.source(index).map(Cow::from))
                .collect::<Result<_>>()?,
            None => vec![text.into()],
        };
        let mut tally = Tally { bytes: text.len(), ..Tally::default() };
        for source in &sources {
            let source = &*if self.is_over_lf { with_only_lf(source) } else { Cow::from(&**source) };
            // This first pass has a time limit.
            let count = Query::find_pattern(
                &self.regex,
                source,
                &FindOptions { limit: 0, ..FindOptions::default() },
            )?
            .total;
            tally.count += count;
            limits::check_count("replacements", tally.count, limits::EDITS)?;
            for found in self.regex.captures_iter(source).take(count) {
                let added: usize = self.replacement.parts(&found).map(str::len).sum();
                tally.bytes = tally.bytes.saturating_add(added).saturating_sub(found[0].len());
                let word = word_around(source, found.get_match().range());
                if tally.words.len() < MOST_WORDS || tally.words.contains_key(word) {
                    *tally.words.entry(word.to_owned()).or_default() += 1;
                }
            }
        }
        Ok(tally)
    }

    fn change(&self, text: &str, count: &mut usize) -> ChangeSet {
        let plan = |text: &str| {
            let mut change = ChangeSet::default();
            for found in self.regex.captures_iter(text) {
                change.push(
                    found.get_match().range(),
                    &self.replacement.parts(&found).collect::<String>(),
                    0,
                );
            }
            change
        };
        let change = if self.is_over_lf { with_own_endings(text, plan) } else { plan(text) };
        *count += change.splices().len();
        change
    }
}

/// A match, with the rest of any word that it starts or ends in.
fn word_around(text: &str, span: Range<usize>) -> &str {
    let is_word = |own: char| own.is_alphanumeric() || own == '_';
    let reach = |characters: &mut dyn Iterator<Item = char>| -> usize {
        characters.take(WORD_REACH).take_while(|&own| is_word(own)).map(char::len_utf8).sum()
    };
    let matched = &text[span.clone()];
    let before = if matched.starts_with(is_word) { reach(&mut text[..span.start].chars().rev()) } else { 0 };
    let after = if matched.ends_with(is_word) { reach(&mut text[span.end..].chars()) } else { 0 };
    &text[span.start - before..span.end + after]
}

fn counts(files: &[(String, Tally)], total: usize, expected: Option<usize>) -> String {
    let mut words = BTreeMap::<&str, usize>::new();
    files
        .iter()
        .flat_map(|(_, tally)| &tally.words)
        .for_each(|(word, count)| *words.entry(word).or_default() += count);
    let mut words = Vec::from_iter(words);
    words.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    format!(
        "The number of matches is {total}{}. To replace them all, send `expected_count` {total}; or narrow `path`, `glob` or `whole_word`.\nWords: {}\nFiles: {}",
        expected.map(|count| format!(", not {count}")).unwrap_or_default(),
        listed(
            words.into_iter().map(|(word, count)| format!("{} {count}", quote_within(word, 100))),
            WORDS_BYTES
        ),
        listed(
            files.iter().map(|(path, tally)| format!("{} {}", quote_path(path), tally.count)),
            FILES_BYTES
        ),
    )
}
