//! Commits by `read`, `write` and `remove`.

use std::collections::BTreeMap;
use std::io;

use super::callbacks::{Callbacks, is_suspended, is_timeout};
use super::commit::{Committer, Halt, first_path};
use crate::change::BeforeAfter;
use crate::fs::steps::{Failure, Steps};
use crate::fs::tree::{ancestors, join};
use crate::text::search::common_slice_ends;

pub(super) struct PlainCommit<'a>(pub(super) &'a Callbacks);

/// Bytes, or that there is no file.
type State<'s> = Option<&'s [u8]>;

fn by_path(steps: &Steps) -> BTreeMap<&str, BeforeAfter<State<'_>>> {
    let mut paths = BTreeMap::<_, BeforeAfter<State<'_>>>::new();
    for step in steps.files.iter().filter(|step| step.contents.is_some()) {
        step.from.iter().for_each(|path| paths.entry(&**path).or_default().before = Some(step.before()));
        step.to.iter().for_each(|path| paths.entry(&**path).or_default().after = Some(step.after()));
    }
    paths
}

impl PlainCommit<'_> {
    /// Writes before it removes, so that a moved file is always somewhere. Only what is in a write's way goes first.
    fn set(&self, states: &[(&str, State<'_>)], purpose: &str) -> io::Result<()> {
        let written: BTreeMap<_, _> =
            states.iter().filter_map(|&(path, state)| Some((path, state?))).collect();
        let is_in_the_way = |path: &&str| {
            let inside = join(path, "");
            ancestors(path).any(|above| written.contains_key(above))
                || written.range(&*inside..).next().is_some_and(|(next, _)| next.starts_with(&inside))
        };
        let (first, last): (Vec<_>, Vec<_>) = states
            .iter()
            .filter(|(_, state)| state.is_none())
            .map(|&(path, _)| path)
            .partition(is_in_the_way);
        self.0.remove(&first, purpose)?;
        self.0.write(&Vec::from_iter(written), purpose)?;
        self.0.remove(&last, purpose)
    }
}

impl Committer for PlainCommit<'_> {
    fn commit(&self, steps: &Steps) -> Result<(), Halt> {
        let paths = by_path(steps);
        let failed = |error| Halt::Refused(Failure::io(first_path(steps), error));
        let now = self.0.read(&Vec::from_iter(paths.keys().copied()), &steps.token).map_err(failed)?;
        if let Some(((path, _), _)) =
            paths.iter().zip(now).find(|((_, sides), now)| sides.before != now.as_deref())
        {
            return Err(Halt::Refused(Failure::changed(path)));
        }
        let changed = paths
            .iter()
            .filter(|(_, sides)| sides.before != sides.after)
            .map(|(&path, sides)| (path, sides.after));
        self.set(&Vec::from_iter(changed), &steps.token).map_err(Halt::InDoubt)
    }

    /// After a plain failure it goes back. Otherwise a write may still land, which can only do no harm if it goes on.
    fn settle(&self, steps: &Steps, cause: Option<&io::Error>) -> io::Result<bool> {
        let (mut paths, purpose) = (by_path(steps), format!("settle {} {}", steps.token, cause.is_some()));
        paths.retain(|_, sides| sides.before != sides.after);
        let now = self.0.read(&Vec::from_iter(paths.keys().copied()), &purpose)?;
        let found: Vec<_> = paths
            .iter()
            .zip(&now)
            .map(|((&path, sides), now)| (path, sides, Found::of(sides, now.as_deref(), cause.is_some())))
            .collect();
        let with = |kinds: [Found; 2]| found.iter().filter(move |(.., own)| kinds.contains(own));
        let made = with([Found::After, Found::EditedAfter]).count();
        if made == found.len() {
            return Ok(made > 0);
        } else if cause.is_some_and(is_timeout) {
            return Err(io::Error::other("it may still be under way"));
        } else if cause.is_none() && made > 0 && with([Found::EditedBefore; 2]).count() == 0 {
            let rest = Vec::from_iter(
                with([Found::Before, Found::Torn]).map(|&(path, sides, _)| (path, sides.after)),
            );
            return self.set(&rest, &purpose).map(|()| true).or_else(|error| {
                if is_suspended(&error) { Err(error) } else { self.settle(steps, Some(&error)) }
            });
        }
        self.set(
            &Vec::from_iter(with([Found::After, Found::Torn]).map(|&(path, sides, _)| (path, sides.before))),
            &purpose,
        )
        .map(|()| false)
    }
}

/// What a commit in doubt has left at a path.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Found {
    Before,
    After,
    /// The start of either, from a write that broke off.
    Torn,
    /// Someone else has written it since, from the side that it is more like. That always stays.
    EditedBefore,
    EditedAfter,
}

impl Found {
    fn of(sides: &BeforeAfter<State<'_>>, now: State<'_>, has_just_failed: bool) -> Self {
        let (bytes, [before, after]) =
            (now.unwrap_or_default(), [sides.before, sides.after].map(Option::unwrap_or_default));
        // A person who shortens a file ends it with a whole line.
        let is_cut = |whole: &[u8]| whole.starts_with(bytes) && (has_just_failed || !bytes.ends_with(b"\n"));
        let distance = |side: &[u8]| {
            let (start, end) = common_slice_ends(side, bytes);
            side.len() + bytes.len() - 2 * (start + end)
        };
        match now {
            _ if now == sides.before => Self::Before,
            _ if now == sides.after => Self::After,
            Some(_)
                if is_cut(before)
                    || is_cut(after)
                    || after.starts_with(bytes) && !before.starts_with(bytes) =>
            {
                Self::Torn
            }
            Some(_) if distance(after) < distance(before) => Self::EditedAfter,
            _ => Self::EditedBefore,
        }
    }
}
