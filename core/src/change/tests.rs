//! Property tests of `ChangeSet`, on seeded random texts.

use fastrand::Rng;

use super::rebase::Step;
use super::splices::ChangeSet;
use crate::Unit;
use crate::text::offsets::size;

fn text(rng: &mut Rng, most: usize) -> String {
    (0..rng.usize(..=most)).map(|_| ['a', 'b', 'é', '語', '🐙'][rng.usize(..5)]).collect()
}

fn boundaries(text: &str) -> Vec<usize> {
    text.char_indices().map(|(at, _)| at).chain([text.len()]).collect()
}

fn change(rng: &mut Rng, of: &str) -> ChangeSet {
    let mut cuts: Vec<_> = (0..2 * rng.usize(..4)).filter_map(|_| rng.choice(boundaries(of))).collect();
    cuts.sort_unstable();
    let mut change = ChangeSet::default();
    cuts.chunks(2).for_each(|ends| change.push(ends[0]..ends[1], &text(rng, 3), rng.usize(..9)));
    change
}

/// Checks a property on many random texts, each with a random change set.
fn holds(law: impl Fn(&mut Rng, &str, ChangeSet)) {
    for seed in 0..20_000 {
        let rng = &mut Rng::with_seed(seed);
        let original = text(rng, 12);
        let first = change(rng, &original);
        law(rng, &original, first);
    }
}

#[test]
fn composing_is_applying_in_turn_however_it_is_grouped() {
    holds(|rng, original, a| {
        let b = change(rng, &a.apply(original));
        let middle = b.apply(&a.apply(original));
        let c = change(rng, &middle);
        let then = |first: &ChangeSet, next: &ChangeSet| first.compose(next, Unit::Utf8);
        assert_eq!(then(&then(&a, &b), &c).apply(original), c.apply(&middle));
        assert_eq!(then(&a, &then(&b, &c)).apply(original), c.apply(&middle));
        assert_eq!([then(&a, &ChangeSet::default()), then(&ChangeSet::default(), &a)], [a.clone(), a]);
    });
}

#[test]
fn composing_is_the_same_in_every_unit() {
    holds(|rng, original, a| {
        let (middle, unit) = (a.apply(original), Unit::ALL[rng.usize(..3)]);
        let b = change(rng, &middle);
        let recounted = |change: &ChangeSet, text: &str| {
            let (mut copy, at) = (ChangeSet::default(), |position| size(&text[..position], unit));
            change.splices().for_each(|s| copy.push(at(s.old.start)..at(s.old.end), s.new, s.edit));
            copy
        };
        let composed = recounted(&a, original).compose(&recounted(&b, &middle), unit);
        assert_eq!(composed, recounted(&a.compose(&b, Unit::Utf8), original));
    });
}

#[test]
fn the_inverse_undoes_and_inverts_back() {
    holds(|_, original, a| {
        let (result, inverse) = (a.apply(original), a.invert(original));
        assert_eq!(inverse.apply(&result), original);
        assert_eq!(a.compose(&inverse, Unit::Utf8).apply(original), original);
        assert_eq!(inverse.invert(&result), a);
    });
}

#[test]
fn mapping_keeps_order_and_follows_each_kept_character() {
    holds(|_, original, a| {
        let result = a.apply(original);
        assert!(boundaries(original).into_iter().map(|at| a.map_position(at)).is_sorted());
        for (at, character) in
            original.char_indices().filter(|(at, _)| a.splices().all(|s| !s.old.contains(at)))
        {
            assert!(result[..a.map_position(at + character.len_utf8())].ends_with(character));
        }
    });
}

#[test]
fn changes_that_rebase_over_each_other_meet() {
    let merged = std::cell::Cell::new(0);
    holds(|rng, original, a| {
        let b = change(rng, original);
        let after = |ours: &ChangeSet, theirs: &ChangeSet| {
            let step = Step::of_edit(theirs.splices().map(|splice| (splice.old, splice.new.len())));
            ours.clone().rebase(&step).map(|ours| ours.apply(&theirs.apply(original)))
        };
        assert_eq!(after(&a, &ChangeSet::default()), Ok(a.apply(original)));
        if let (Ok(one), Ok(other)) = (after(&a, &b), after(&b, &a)) {
            let mut splices: Vec<_> = a.splices().chain(b.splices()).collect();
            splices.sort_by_key(|splice| splice.old.start);
            let mut both = ChangeSet::default();
            splices.into_iter().for_each(|splice| both.push(splice.old, splice.new, 0));
            assert_eq!([one, other], [both.apply(original), both.apply(original)]);
            merged.update(|count| count + a.splices().len().min(b.splices().len()).min(1));
        }
    });
    assert!(merged.get() > 500);
}
