//! The compiled rules: nodes, and the join indexes by which tokens wait for what their children need.

use std::sync::Arc;

use hashbrown::HashTable;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::lazy::Urgency;
use super::plan::Layout;
use super::precedence::Class;
use super::sieve::Sieves;
use super::step::{ANY_KIND, AlphaMemory, Join, Location, Operand, Operation, Source, Step, Subquery};
use crate::arena::{Arena, Handle, handle};
use crate::memory::working::Attribute;
use crate::program::{Rule, Span};
use crate::value::{Symbol, Value};

handle!(NodeId);
handle!(JoinIndexId);
handle!(
    /// Rules are numbered in the order in which they were added, and a number is never used again.
    RuleId
);

pub(super) const ROOT: NodeId = NodeId(0);

/// The fields that a token's passage reads come first, to share cache lines.
#[derive(Clone, Debug, Default)]
#[repr(C)]
pub(super) struct Node {
    pub parent: NodeId,
    /// A join's other input, or a group node's subquery.
    pub right: NodeId,
    /// At the end of a subquery's branch: how many parents away its key is. Otherwise 0.
    pub witness_of: u16,
    /// For a subquery, how deeply others are nested in it.
    pub height: u16,
    pub has_checks: bool,
    /// Whether it is a join whose left tokens need only [one partner](super::step::Pairing).
    pub keeps_one: bool,
    /// The highest class of the rules below it, unless anything there needs its tokens at once.
    pub class: Option<Class>,
    /// The children that need nothing but the token: filters, computations and group nodes.
    pub eager: SmallVec<[NodeId; 4]>,
    pub indexes: SmallVec<[JoinIndexId; 4]>,
    pub rules: SmallVec<[RuleId; 4]>,
    /// The join index of its parent by which a follow or a keyed join is reached, and that of a keyed join's other input.
    pub join_indexes: [JoinIndexId; 2],
    pub step: Step,
    /// The rules below it whose matches can wait for their turn, and whether any has a condition that could be an error.
    pub patient_rules: SmallVec<[RuleId; 4]>,
    pub may_fail: bool,
    /// Whether anything else has been below it.
    pub is_urgent: bool,
    /// For a subquery: where its witnesses are, the node of its reports, and how many group nodes ask it.
    pub branch_ends: Vec<NodeId>,
    pub reports: NodeId,
    pub askers: u32,
    pub users: u32,
    /// Its place in its parent's `eager`.
    pub place: u32,
    pub hash: u64,
}

impl Node {
    pub fn inputs(&self) -> [NodeId; 2] {
        [self.parent, self.right]
    }

    pub fn is_join(&self) -> bool {
        matches!(self.step.operation, Operation::Join(_) | Operation::Cross(_))
    }

    #[inline]
    pub fn as_join(&self) -> Option<&Join> {
        if let Operation::Join(join) = &self.step.operation { Some(join) } else { None }
    }

    #[inline]
    pub fn as_alpha(&self) -> Option<&AlphaMemory> {
        if let Operation::Alpha(alpha) = &self.step.operation { Some(alpha) } else { None }
    }

    #[inline]
    pub fn as_subquery(&self) -> Option<&Subquery> {
        if let Operation::Subquery(subquery) = &self.step.operation { Some(subquery) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum JoinIndexKind {
    /// Watches a slot, or a whole object. The value is one that the token holds; constants are told apart by the join index.
    Watch { object: Operand, attribute: Option<Operand>, value: Option<Location> },
    /// Files tokens under these values, for joins.
    Key(Vec<Source>),
    /// Counts tokens as the witnesses of this subquery, which has a pattern.
    Witness(NodeId),
}

#[derive(Clone, Debug)]
pub(super) struct JoinIndex {
    pub kind: JoinIndexKind,
    pub any_value: SmallVec<[NodeId; 2]>,
    /// Mostly it has one, which this kind of map finds without hashing.
    pub by_value: IndexMap<Value, SmallVec<[NodeId; 2]>, FxBuildHasher>,
    pub users: u32,
}

/// The ways in which an attribute is watched, so that a new element looks for no others.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Watched {
    pub slot: bool,
    pub value: bool,
    /// Whether an alpha memory has it as its kind, with a constant, or with any value.
    pub kind: bool,
    pub constant: bool,
    pub column: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Production {
    pub rule: Arc<Rule>,
    pub tail: NodeId,
    /// The node of each step in the layout.
    pub path: Vec<NodeId>,
    pub layout: Arc<Layout>,
    /// The condition behind each step.
    pub spans: Vec<Span>,
    pub urgency: Urgency,
}

#[derive(Clone, Debug)]
pub(super) struct Network {
    pub nodes: Arena<NodeId, Node>,
    pub by_step: HashTable<NodeId>,
    pub indexes: Arena<JoinIndexId, JoinIndex>,
    pub by_kind: FxHashMap<(NodeId, JoinIndexKind), JoinIndexId>,
    pub sieves: Sieves,
    pub productions: Vec<Option<Production>>,
    /// Rules of one shape share a layout, which then stays in the cache.
    pub layouts: FxHashSet<Arc<Layout>>,
    /// By symbol.
    watched: Vec<Watched>,
    /// For watches whose attribute is known only to the token.
    watched_by_variable: Watched,
    pub watches_objects: bool,
}

impl Default for Network {
    fn default() -> Self {
        let mut nodes = Arena::default();
        nodes.insert(Node { users: 1, ..Node::default() });
        Self {
            nodes,
            by_step: HashTable::new(),
            indexes: Arena::default(),
            by_kind: FxHashMap::default(),
            sieves: Sieves::default(),
            productions: Vec::new(),
            layouts: Default::default(),
            watched: Vec::new(),
            watched_by_variable: Watched::default(),
            watches_objects: false,
        }
    }
}

impl Network {
    pub fn production(&self, rule: RuleId) -> Option<&Production> {
        self.productions.get(rule.index())?.as_ref()
    }

    pub fn rules(&self) -> impl Iterator<Item = RuleId> {
        (0..self.productions.len()).map(RuleId::at).filter(|&rule| self.production(rule).is_some())
    }

    pub fn patient_rules(&self, node: NodeId) -> impl Iterator<Item = &Production> {
        self.nodes[node].patient_rules.iter().filter_map(|&rule| self.production(rule))
    }

    /// Every node that a rule's matches pass through.
    pub fn nodes_of(&self, rule: RuleId) -> Vec<NodeId> {
        let Some(production) = self.production(rule) else { return Vec::new() };
        production.path.iter().flat_map(|&node| self.with_inner(node)).chain(self.products(production.tail)).collect()
    }

    /// Those of them that its own tokens are at, leaving out the alpha memories that it joins and its subqueries.
    pub fn main_nodes(&self, rule: RuleId) -> Vec<NodeId> {
        let Some(production) = self.production(rule) else { return Vec::new() };
        production.path.iter().copied().chain(self.products(production.tail)).collect()
    }

    /// The nodes that multiply the factors of this one, the last first.
    pub fn products(&self, tail: NodeId) -> impl Iterator<Item = NodeId> {
        let ancestors = self.nodes.list(tail, |node| node.parent);
        ancestors.take_while(|&node| matches!(self.nodes[node].step.operation, Operation::Cross(_)))
    }

    /// A node of a chain, with its alpha memory, or with its subquery and all the nodes of that.
    pub fn with_inner(&self, node: NodeId) -> impl Iterator<Item = NodeId> + use<> {
        let mut found = vec![node];
        let mut visited = 0;
        while let Some(&outer) = found.get(visited) {
            found.extend(self.nodes[outer].right.get());
            for &end in &self.nodes[outer].branch_ends {
                let chain = self.nodes.list(end, |node| node.parent);
                found.extend(chain.take_while(|&inner| inner != outer && inner != ROOT));
            }
            visited += 1;
        }
        found.into_iter()
    }

    #[inline]
    pub fn watched(&self, attribute: Attribute) -> Watched {
        self.watched.get(attribute.0 as usize).copied().unwrap_or(self.watched_by_variable)
    }

    /// Finds or makes a join index of a node, and says whether it is new.
    pub fn use_index(&mut self, node: NodeId, kind: JoinIndexKind) -> (JoinIndexId, bool) {
        if let JoinIndexKind::Watch { attribute, value, .. } = kind {
            self.note_watch(attribute, value.is_some());
        }
        let index = *self.by_kind.entry((node, kind)).or_insert_with_key(|(_, kind)| {
            let index = self.indexes.insert(JoinIndex {
                kind: kind.clone(),
                any_value: SmallVec::new(),
                by_value: IndexMap::default(),
                users: 0,
            });
            self.nodes[node].indexes.push(index);
            index
        });
        self.indexes[index].users += 1;
        (index, self.indexes[index].users == 1)
    }

    /// Says whether that was the join index's last user.
    pub fn release_index(&mut self, node: NodeId, index: JoinIndexId) -> bool {
        self.indexes[index].users -= 1;
        if self.indexes[index].users > 0 {
            return false;
        }
        self.by_kind.remove(&(node, self.indexes[index].kind.clone()));
        self.nodes[node].indexes.retain(|other| *other != index);
        self.indexes.free(index);
        true
    }

    pub fn add_alpha(&mut self, alpha: &AlphaMemory, node: NodeId) {
        self.sieves.add(alpha, node);
        self.watch((alpha.kind != ANY_KIND).then_some(alpha.kind), |watched| &mut watched.kind);
        for column in alpha.columns.iter() {
            let has_constant = column.constant.is_some();
            self.watch(column.attribute.symbol(), |it| if has_constant { &mut it.constant } else { &mut it.column });
        }
    }

    fn note_watch(&mut self, attribute: Option<Operand>, by_value: bool) {
        let attribute = match attribute {
            None => return self.watches_objects = true,
            Some(Operand::Constant(Value::Symbol(symbol))) => Some(symbol),
            Some(_) => None,
        };
        self.watch(attribute, |watched| if by_value { &mut watched.value } else { &mut watched.slot });
    }

    /// `None` is every attribute.
    fn watch(&mut self, attribute: Option<Symbol>, way: impl Fn(&mut Watched) -> &mut bool) {
        if let Some(attribute) = attribute {
            let place = attribute.index() as usize;
            self.watched.resize(self.watched.len().max(place + 1), self.watched_by_variable);
            *way(&mut self.watched[place]) = true;
        } else if !std::mem::replace(way(&mut self.watched_by_variable), true) {
            self.watched.iter_mut().for_each(|watched| *way(watched) = true);
        }
    }
}
