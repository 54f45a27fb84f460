//! Commits by `read`, `write` and `remove`.

use std::collections::BTreeMap;
use std::io;

use super::callbacks::{Callbacks, is_timeout};
use super::commit::{Committer, Halt, first_path};
use crate::change::BeforeAfter;
use crate::fs::steps::{Failure, Steps};
use crate::fs::tree::{ancestors, join};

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

    fn settle(&self, steps: &Steps, cause: Option<&io::Error>) -> io::Result<bool> {
        let (mut paths, purpose) = (by_path(steps), format!("settle {}", steps.token));
        paths.retain(|_, sides| sides.before != sides.after);
        let now = self.0.read(&Vec::from_iter(paths.keys().copied()), &purpose)?;
        let states = || paths.iter().zip(&now).map(|((&path, sides), now)| (path, sides, now.as_deref()));
        // A write that broke off leaves the start of its bytes, and so may its rollback.
        let is_torn = |sides: &BeforeAfter<State<'_>>, now: State<'_>| {
            now.is_some_and(|now| {
                [sides.before, sides.after].iter().flatten().any(|whole| whole.starts_with(now))
            })
        };
        let is_ours = |(_, sides, now): &(_, &BeforeAfter<State<'_>>, State<'_>)| {
            *now != sides.before && (*now == sides.after || is_torn(sides, *now))
        };
        if states().all(|(_, sides, now)| now == sides.after) {
            return Ok(true);
        } else if cause.is_some_and(is_timeout) {
            return Err(io::Error::other("it may still be under way"));
        }
        // What anyone else has written since stays.
        let back: Vec<_> = states().filter(is_ours).map(|(path, sides, _)| (path, sides.before)).collect();
        self.set(&back, &purpose).map(|()| false)
    }
}
