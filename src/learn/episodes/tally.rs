//! Weighing a series of outcomes: which way they lean, and whether they have changed.

/// Episodes on one side from which a rule can stand some on the other.
pub(super) const MANY: usize = 5;
/// The lean that a rule with exceptions needs to be learned. Five to one just passes.
const LEAN_TO_LEARN: f64 = 1.6;
/// The lean that it needs to stay. It is lower, so that a rule does not come and go with every outcome.
const LEAN_TO_KEEP: f64 = 1.0;
/// The lean at which episodes with a feature in common are an exception to a rule, and not chance.
const LEAN_TO_OBJECT: f64 = 2.0;
/// Outcomes on each side of a moment that are compared to see whether things changed then.
const WINDOW: usize = 40;
/// The fewest outcomes that can show a change.
const SHORTEST_CHANGE: usize = 4;
/// The log of how much likelier the outcomes must be with a change than without: about 400 times.
const CHANGE_ODDS: f64 = 6.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Way {
    Bad,
    Good,
}

impl Way {
    /// An outcome of 0 goes neither way.
    pub fn of(outcome: f64) -> Option<Self> {
        (outcome != 0.0).then_some(if outcome > 0.0 { Self::Good } else { Self::Bad })
    }

    pub fn opposite(self) -> Self {
        if self == Self::Good { Self::Bad } else { Self::Good }
    }

    pub fn sign(self) -> f64 {
        if self == Self::Good { 1.0 } else { -1.0 }
    }
}

/// The outcomes since the last change.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tally {
    /// How many outcomes came before the change, and no longer count.
    pub outdated: usize,
    good: usize,
    bad: usize,
    /// Their sum over the root of their summed squares: how many standard deviations they are from even.
    lean: f64,
}

impl Tally {
    /// Weighs outcomes, none of them 0, oldest first.
    pub fn of(outcomes: &[f64]) -> Self {
        let largest = |outcomes: &[f64]| outcomes.iter().fold(f64::MIN_POSITIVE, |most, it| it.abs().max(most));
        let outdated = last_change(outcomes, largest(outcomes));
        let current = &outcomes[outdated..];
        let unit = largest(current);
        let sum: f64 = current.iter().map(|outcome| outcome / unit).sum();
        let squares: f64 = current.iter().map(|outcome| (outcome / unit).powi(2)).sum();
        let good = current.iter().filter(|&&outcome| outcome > 0.0).count();
        Self { outdated, good, bad: current.len() - good, lean: if squares > 0.0 { sum / squares.sqrt() } else { 0.0 } }
    }

    pub fn count(self, way: Way) -> usize {
        if way == Way::Good { self.good } else { self.bad }
    }

    pub fn total(self) -> usize {
        self.good + self.bad
    }

    pub fn has_changed(self) -> bool {
        self.outdated > 0
    }

    /// Whether no outcome at all, however old, went the other way.
    pub fn is_unanimous(self, way: Way) -> bool {
        !self.has_changed() && self.count(way.opposite()) == 0
    }

    /// One contrary outcome, of whatever size, never outweighs many.
    fn is_strong(self, way: Way, lean: f64) -> bool {
        self.count(way) >= MANY && (self.count(way.opposite()) <= 1 || self.lean * way.sign() >= lean)
    }

    fn has_turned(self, way: Way) -> bool {
        self.has_changed() && self.lean * way.sign() >= LEAN_TO_LEARN
    }

    /// The way that the weight of the evidence points, if it does.
    pub fn verdict(self) -> Option<Way> {
        [Way::Bad, Way::Good].into_iter().find(|&way| self.is_strong(way, LEAN_TO_LEARN) || self.has_turned(way))
    }

    /// Whether a rule may stay although an outcome has gone against it.
    pub fn upholds(self, way: Way) -> bool {
        self.is_strong(way, LEAN_TO_KEEP)
    }

    /// Whether these outcomes, a part of those that a rule covers, show that the rule is too general.
    pub fn objects_to(self, way: Way) -> bool {
        let other = way.opposite();
        (self.count(other) >= MANY && self.lean * other.sign() >= LEAN_TO_OBJECT) || self.has_turned(other)
    }

    /// Whether these outcomes, though too few to object, mostly go the other way, and by more than the whole's noise.
    pub fn casts_doubt_on(self, whole: Self, way: Way) -> bool {
        let (against, all) = (self.count(way.opposite()) as f64, self.total() as f64);
        let noise = whole.count(way.opposite()) as f64 / whole.total() as f64;
        let deviation = (all * noise * (1.0 - noise)).sqrt();
        against >= 3.0 && self.lean * way.sign() < 0.0 && against - all * noise >= 3.0 * deviation
    }
}

/// The place of the first outcome after the last reversal, or 0.
fn last_change(outcomes: &[f64], unit: f64) -> usize {
    let mut totals = vec![(0, 0.0)];
    for outcome in outcomes {
        let (good, sum) = totals[totals.len() - 1];
        totals.push((good + usize::from(*outcome > 0.0), sum + outcome / unit));
    }
    let stretch = |start: usize, end: usize| (totals[end].0 - totals[start].0, totals[end].1 - totals[start].1);
    let mut best: Option<(usize, f64, bool)> = None;
    for cut in (1..outcomes.len()).rev() {
        if best.is_some_and(|(found, ..)| found - cut > WINDOW) {
            break;
        }
        let (start, end) = (cut.saturating_sub(WINDOW), outcomes.len().min(cut + WINDOW));
        let ((good_before, before), (good_after, after)) = (stretch(start, cut), stretch(cut, end));
        let improved = after > 0.0;
        let witnesses = if improved { good_after } else { end - cut - good_after };
        if before * after >= 0.0 || witnesses < SHORTEST_CHANGE {
            continue;
        }
        let odds =
            fit(good_before, cut - start) + fit(good_after, end - cut) - fit(good_before + good_after, end - start);
        if odds >= CHANGE_ODDS && best.is_none_or(|(_, most, way)| way == improved && odds > most) {
            best = Some((cut, odds, improved));
        }
    }
    best.map_or(0, |(cut, ..)| cut)
}

/// The log likelihood of so many good outcomes in all, at the rate that suits them best.
fn fit(good: usize, all: usize) -> f64 {
    let part = |count: usize| if count == 0 { 0.0 } else { count as f64 * (count as f64 / all as f64).ln() };
    part(good) + part(all - good)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tally(runs: &[(usize, f64)]) -> Tally {
        Tally::of(&runs.iter().flat_map(|&(count, outcome)| vec![outcome; count]).collect::<Vec<_>>())
    }

    #[test]
    fn five_to_one_is_the_least_that_decides() {
        assert_eq!(tally(&[(4, -1.0), (1, 1.0)]).verdict(), None);
        assert_eq!(tally(&[(5, -1.0), (1, 1.0)]).verdict(), Some(Way::Bad));
    }

    #[test]
    fn a_short_streak_or_one_huge_outcome_is_no_change() {
        assert!(tally(&[(200, -1.0), (1, f64::MAX)]).upholds(Way::Bad));
        assert!(tally(&[(200, -1.0), (3, 1.0)]).upholds(Way::Bad));
    }

    #[test]
    fn the_last_of_several_changes_counts() {
        let tally = tally(&[(100, -1.0), (20, 1.0), (100, -1.0), (4, 1.0)]);
        assert_eq!((tally.outdated, tally.verdict()), (220, Some(Way::Good)));
    }

    #[test]
    fn rare_disasters_outweigh_small_gains() {
        assert_eq!(tally(&[(3, 1.0), (1, -10.0)].repeat(10)).verdict(), Some(Way::Bad));
    }
}
