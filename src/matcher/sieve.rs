//! Finding the alpha memories that a new element may give an item, however many there are.
//!
//! Each alpha memory is listed under every *trigger* that could complete an item of it: its kind, each of its constants,
//! and each of its other attributes. A list that grows long *bursts* into a trie by the alpha memories' other constants,
//! so that only those branches are visited whose constants the object has. After the constants comes one interval, as
//! in the rows of a decision table.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::network::NodeId;
use super::step::{AlphaColumn, AlphaMemory, Owners};
use crate::arena::{Arena, Column, Handle, handle};
use crate::memory::working::Attribute;
use crate::program::Relation;
use crate::value::Value;

handle!(SieveId);

const LONGEST_LIST: usize = 4;
/// Each trigger has a trie of its own, so depth costs memory in the square of a pattern's constants.
const DEEPEST: usize = 32;

/// An alpha memory. Its pattern is repeated here, since among many rules a look at its node would miss the cache.
#[derive(Clone, Debug)]
pub(super) struct Candidate {
    pub node: NodeId,
    /// The place among its columns that the trigger fills. `None` is the link to the object.
    pub trigger: Option<u16>,
    pub owners: Owners,
    pub columns: Arc<[AlphaColumn]>,
}

impl Candidate {
    pub fn new(alpha: &AlphaMemory, node: NodeId, trigger: Option<u16>) -> Self {
        Self { node, trigger, owners: alpha.owners, columns: Arc::clone(&alpha.columns) }
    }

    /// What its trigger's trie tests at this depth.
    fn test_at_depth(&self, depth: usize) -> Option<(Probe, Value)> {
        let constants = self.columns.partition_point(|column| column.constant.is_some());
        let place = depth + usize::from(self.trigger.map(usize::from).is_some_and(|it| it <= depth && it < constants));
        match place.cmp(&constants) {
            _ if depth >= DEEPEST => None,
            Ordering::Less => Some(test_of(&self.columns[place])),
            Ordering::Equal => interval(&self.columns),
            Ordering::Greater => None,
        }
    }
}

/// The way to a branch: a sieve, one of its probes, and what that finds.
type Fork = (SieveId, Probe, Value);

#[derive(Clone, Debug, Default)]
pub(super) struct Sieve {
    /// `None` for the root of a trie.
    fork: Option<Fork>,
    pub candidates: SmallVec<[Candidate; 1]>,
    /// What its branches test. Once it has any, it lists only those with no further test.
    pub probes: SmallVec<[Probe; 2]>,
    has_burst: bool,
    branches: u32,
}

/// An attribute whose value leads to a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Probe {
    pub attribute: Attribute,
    /// For intervals that are at most two to this power wide. They branch by the multiple of that at which they start.
    scale: Option<i16>,
}

impl Probe {
    pub fn of(attribute: Attribute) -> Self {
        Self { attribute, scale: None }
    }

    /// The branches that a value may lead to. A number may lie in an interval that starts in the stretch before its own.
    #[inline]
    pub fn branches(self, value: Value) -> [Option<Value>; 2] {
        let Some(scale) = self.scale else { return [Some(value), None] };
        let own = value.as_float().map(|number| stretch(number, scale));
        [own, own.and_then(|own| own.checked_sub(1))].map(|stretch| stretch.map(Value::Int))
    }
}

fn stretch(number: f64, scale: i16) -> i64 {
    (number * 2_f64.powi((-scale).into())).floor() as i64
}

/// The test for the first attribute that is bounded on both sides by numbers, in one column or in several.
fn interval(columns: &[AlphaColumn]) -> Option<(Probe, Value)> {
    columns.chunk_by(|one, other| one.attribute == other.attribute).find_map(|columns| {
        let bound = |relations: [Relation; 2]| {
            let mut comparisons = columns.iter().flat_map(|column| &column.comparisons);
            comparisons.find(|(relation, _)| relations.contains(&relation.within_types()))?.1.as_float()
        };
        let low = bound([Relation::Greater, Relation::GreaterOrEqual])?;
        let high = bound([Relation::Less, Relation::LessOrEqual])?;
        let scale = (high - low).log2().ceil().clamp(-60.0, 60.0) as i16;
        let fits = stretch(high, scale).saturating_sub(stretch(low, scale)) <= 1;
        let probe = Probe { attribute: columns[0].attribute, scale: Some(scale) };
        fits.then_some((probe, Value::Int(stretch(low, scale))))
    })
}

/// The sieves of one kind.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Roots {
    /// For a new object.
    pub link: SieveId,
    /// Its branches are the triggers that are constants.
    pub change: SieveId,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Sieves {
    all: Arena<SieveId, Sieve>,
    by_kind: Column<Attribute, Roots>,
    /// For the triggers that take any value, by [`column_key`].
    by_column: FxHashMap<u64, SieveId>,
    /// By their forks. It holds only handles, so that it stays in the cache.
    branches: HashTable<SieveId>,
    /// The branches for intervals again, in order.
    intervals: BTreeMap<(SieveId, Probe, i64), SieveId>,
    pub has_loose_alphas: bool,
}

impl std::ops::Index<SieveId> for Sieves {
    type Output = Sieve;

    #[inline]
    fn index(&self, sieve: SieveId) -> &Sieve {
        &self.all[sieve]
    }
}

#[inline]
fn column_key(kind: Attribute, attribute: Attribute) -> u64 {
    u64::from(kind.0) << 32 | u64::from(attribute.0)
}

fn triggers(alpha: &AlphaMemory) -> impl Iterator<Item = Option<u16>> + use<> {
    std::iter::once(None).chain((0..alpha.columns.len() as u16).map(Some))
}

fn test_of(column: &AlphaColumn) -> (Probe, Value) {
    (Probe::of(column.attribute), column.constant.unwrap_or(Value::UNBOUND))
}

#[inline]
fn hash(fork: &Option<Fork>) -> u64 {
    FxBuildHasher.hash_one(fork)
}

impl Sieves {
    #[inline]
    pub fn roots(&self, kind: Attribute) -> Roots {
        self.by_kind.get(kind)
    }

    /// The sieve of the alpha memories that take any value of this attribute of this kind.
    #[inline(always)]
    pub fn for_column(&self, kind: Attribute, attribute: Attribute) -> Option<SieveId> {
        self.by_column.get(&column_key(kind, attribute)).copied()
    }

    /// The sieve of those that want this value.
    #[inline]
    pub fn for_constant(&self, kind: Attribute, attribute: Attribute, value: Value) -> Option<SieveId> {
        self.branch(self.roots(kind).change.get()?, Probe::of(attribute), value)
    }

    #[inline]
    pub fn branch(&self, sieve: SieveId, probe: Probe, value: Value) -> Option<SieveId> {
        let fork = Some((sieve, probe, value));
        self.branches.find(hash(&fork), |&branch| self.all[branch].fork == fork).copied()
    }

    /// The branches that an attribute's several values may lead to. One value may meet an interval's lower bound, and
    /// another its upper one.
    pub fn branches_of_all(&self, sieve: SieveId, probe: Probe, values: impl Iterator<Item = Value>) -> Vec<SieveId> {
        let Some(scale) = probe.scale else {
            return values.filter_map(|value| self.branch(sieve, probe, value)).collect();
        };
        // In Soar, what is no number meets every upper bound.
        let stretches: Vec<_> = values.map(|it| it.as_float().map_or(i64::MIN, |it| stretch(it, scale))).collect();
        let Some((first, &last)) = stretches.iter().min().zip(stretches.iter().max()) else { return Vec::new() };
        let reached = self.intervals.range((sieve, probe, first.saturating_sub(1))..=(sieve, probe, last));
        reached.map(|(_, &branch)| branch).collect()
    }

    pub fn add(&mut self, alpha: &AlphaMemory, node: NodeId) {
        self.has_loose_alphas |= alpha.owners == Owners::Anything;
        let roots = self.by_kind.entry(Attribute::of(alpha.kind));
        if !roots.link.is_some() {
            *roots = Roots { link: self.all.insert(Sieve::default()), change: self.all.insert(Sieve::default()) };
        }
        let roots = *roots;
        for trigger in triggers(alpha) {
            let root = match trigger.map(usize::from) {
                None => roots.link,
                Some(place) if alpha.columns[place].constant.is_some() => {
                    self.grow(roots.change, test_of(&alpha.columns[place]))
                }
                Some(place) => {
                    let key = column_key(Attribute::of(alpha.kind), alpha.columns[place].attribute);
                    *self.by_column.entry(key).or_insert_with(|| self.all.insert(Sieve::default()))
                }
            };
            self.insert(root, 0, Candidate::new(alpha, node, trigger));
        }
    }

    fn insert(&mut self, id: SieveId, depth: usize, candidate: Candidate) {
        let sieve = &mut self.all[id];
        if sieve.has_burst
            && let Some(test) = candidate.test_at_depth(depth)
        {
            if !sieve.probes.contains(&test.0) {
                sieve.probes.push(test.0);
            }
            let branch = self.grow(id, test);
            return self.insert(branch, depth + 1, candidate);
        }
        sieve.candidates.push(candidate);
        if sieve.candidates.len() > LONGEST_LIST && !std::mem::replace(&mut sieve.has_burst, true) {
            for candidate in std::mem::take(&mut sieve.candidates) {
                self.insert(id, depth, candidate);
            }
        }
    }

    fn grow(&mut self, sieve: SieveId, (probe, value): (Probe, Value)) -> SieveId {
        if let Some(branch) = self.branch(sieve, probe, value) {
            return branch;
        }
        let fork = Some((sieve, probe, value));
        self.all[sieve].branches += 1;
        let branch = self.all.insert(Sieve { fork, ..Sieve::default() });
        self.branches.insert_unique(hash(&fork), branch, |&other| hash(&self.all[other].fork));
        if let (Some(_), Value::Int(start)) = (probe.scale, value) {
            self.intervals.insert((sieve, probe, start), branch);
        }
        branch
    }

    pub fn remove(&mut self, alpha: &AlphaMemory, node: NodeId) {
        let roots = self.roots(Attribute::of(alpha.kind));
        for trigger in triggers(alpha) {
            let candidate = Candidate::new(alpha, node, trigger);
            match trigger.map(|place| &alpha.columns[usize::from(place)]) {
                None => self.take_out(roots.link, 0, &candidate),
                Some(&AlphaColumn { attribute, constant: None, .. }) => {
                    if let Some(root) = self.for_column(Attribute::of(alpha.kind), attribute) {
                        self.take_out(root, 0, &candidate);
                    }
                }
                Some(column) => self.take_from_branch(roots.change, test_of(column), 0, &candidate),
            }
        }
    }

    fn take_out(&mut self, id: SieveId, depth: usize, candidate: &Candidate) {
        match candidate.test_at_depth(depth).filter(|_| self.all[id].has_burst) {
            Some(test) => self.take_from_branch(id, test, depth + 1, candidate),
            None => self.all[id].candidates.retain(|it| (it.node, it.trigger) != (candidate.node, candidate.trigger)),
        }
    }

    fn take_from_branch(&mut self, id: SieveId, (probe, value): (Probe, Value), depth: usize, candidate: &Candidate) {
        let Some(branch) = self.branch(id, probe, value) else { return };
        self.take_out(branch, depth, candidate);
        if self.all[branch].candidates.is_empty() && self.all[branch].branches == 0 {
            if let Ok(entry) = self.branches.find_entry(hash(&self.all[branch].fork), |&other| other == branch) {
                entry.remove();
            }
            if let Value::Int(start) = value {
                self.intervals.remove(&(id, probe, start));
            }
            self.all[id].branches -= 1;
            self.all.free(branch);
        }
    }
}
