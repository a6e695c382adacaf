//! The compiled rules: nodes, and the ports by which tokens wait for what their children need.

use std::sync::Arc;

use hashbrown::HashTable;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::extreme::Extreme;
use super::plan::Layout;
use super::step::{ANY_KIND, Location, Operand, Operation, Step, View};
use super::view::Shapes;
use crate::arena::{Arena, Handle, handle};
use crate::memory::working::Attribute;
use crate::program::{Rule, Span};
use crate::value::{Symbol, Value};

handle!(NodeId);
handle!(PortId);
handle!(
    /// Rules are numbered in the order in which they were added, and a number is never used again.
    RuleId
);

pub(super) const ROOT: NodeId = NodeId(0);

/// The fields that a token's passage reads come first, to share cache lines.
#[derive(Clone, Debug, Default)]
#[repr(C, align(64))]
pub(super) struct Node {
    pub parent: NodeId,
    /// A join's other input.
    pub right: NodeId,
    /// At the end of a gate's branch: how many parents away its cell is. Otherwise 0.
    pub witness_of: u16,
    /// How many gates it is inside.
    pub nesting: u16,
    /// Whether this product may be put off, and whether this is the right-hand factor of one that may.
    pub is_lazy: bool,
    pub notes_newest: bool,
    pub has_checks: bool,
    /// The children that need nothing but the token: filters, computations and gates.
    pub eager: SmallVec<[NodeId; 4]>,
    pub ports: SmallVec<[PortId; 4]>,
    pub rules: SmallVec<[RuleId; 4]>,
    /// For a join in a gate that needs only one witness.
    pub extreme: Option<Extreme>,
    /// The port of its parent by which a follow or a keyed join is reached, and that of a keyed join's other input.
    pub left_port: PortId,
    pub right_port: PortId,
    /// A gate's output.
    pub open: NodeId,
    pub users: u32,
    pub step: Step,
    pub branch_ends: Vec<NodeId>,
    /// Its place in its parent's `eager`.
    pub place: u32,
    pub hash: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum PortKind {
    /// Watches a slot, or a whole object. The value is one that the token holds; constants are told apart by the port.
    Watch { object: Operand, attribute: Option<Operand>, value: Option<Location> },
    /// Files tokens under these values, for joins.
    Key(Vec<Location>),
}

#[derive(Clone, Debug)]
pub(super) struct Port {
    pub kind: PortKind,
    pub any_value: SmallVec<[NodeId; 2]>,
    pub by_value: FxHashMap<Value, SmallVec<[NodeId; 2]>>,
    pub users: u32,
}

/// The ways in which an attribute is watched, so that a new element looks for no others.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Watched {
    pub slot: bool,
    pub value: bool,
    /// Whether a view has it as its kind or among its attributes.
    pub view: bool,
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
}

#[derive(Clone, Debug)]
pub(super) struct Network {
    pub nodes: Arena<NodeId, Node>,
    pub by_step: HashTable<NodeId>,
    pub ports: Arena<PortId, Port>,
    pub by_kind: FxHashMap<(NodeId, PortKind), PortId>,
    pub shapes: Shapes,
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
            ports: Arena::default(),
            by_kind: FxHashMap::default(),
            shapes: Shapes::default(),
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

    /// Every node that a rule's matches pass through.
    pub fn nodes_of(&self, rule: RuleId) -> Vec<NodeId> {
        let Some(production) = self.production(rule) else { return Vec::new() };
        let products = self.nodes.list(production.tail, |node| node.parent);
        let products = products.take_while(|&node| matches!(self.nodes[node].step.operation, Operation::Cross(_)));
        production.path.iter().flat_map(|&node| self.with_inner(node)).chain(products).collect()
    }

    /// A node, with the nodes of its branches if it is a gate.
    pub fn with_inner(&self, node: NodeId) -> impl Iterator<Item = NodeId> + use<> {
        let mut found = vec![node];
        let mut visited = 0;
        while let Some(&gate) = found.get(visited) {
            for &end in &self.nodes[gate].branch_ends {
                found.extend(self.nodes.list(end, |node| node.parent).take_while(|&inner| inner != gate));
            }
            visited += 1;
        }
        found.into_iter()
    }

    #[inline]
    pub fn watched(&self, attribute: Attribute) -> Watched {
        let own = self.watched.get(attribute.0 as usize).copied().unwrap_or_default();
        Watched {
            slot: own.slot | self.watched_by_variable.slot,
            value: own.value | self.watched_by_variable.value,
            view: own.view | self.watched_by_variable.view,
        }
    }

    /// Finds or makes a port of a node, and says whether it is new.
    pub fn use_port(&mut self, node: NodeId, kind: PortKind) -> (PortId, bool) {
        if let PortKind::Watch { attribute, value, .. } = kind {
            self.note_watch(attribute, value.is_some());
        }
        let port = *self.by_kind.entry((node, kind)).or_insert_with_key(|(_, kind)| {
            let port = self.ports.insert(Port {
                kind: kind.clone(),
                any_value: SmallVec::new(),
                by_value: FxHashMap::default(),
                users: 0,
            });
            self.nodes[node].ports.push(port);
            port
        });
        self.ports[port].users += 1;
        (port, self.ports[port].users == 1)
    }

    /// Says whether that was the port's last user.
    pub fn release_port(&mut self, node: NodeId, port: PortId) -> bool {
        self.ports[port].users -= 1;
        if self.ports[port].users > 0 {
            return false;
        }
        self.by_kind.remove(&(node, self.ports[port].kind.clone()));
        self.nodes[node].ports.retain(|other| *other != port);
        self.ports.free(port);
        true
    }

    pub fn add_view(&mut self, view: &View, node: NodeId) {
        self.shapes.add(view, node);
        self.watched_by_variable.view |= view.kind == ANY_KIND;
        view.attributes.iter().chain([&view.kind]).for_each(|&attribute| self.watched_mut(attribute).view = true);
    }

    fn watched_mut(&mut self, attribute: Symbol) -> &mut Watched {
        let place = attribute.index() as usize;
        self.watched.resize(self.watched.len().max(place + 1), Watched::default());
        &mut self.watched[place]
    }

    fn note_watch(&mut self, attribute: Option<Operand>, by_value: bool) {
        let watched = match attribute {
            None => return self.watches_objects = true,
            Some(Operand::Constant(Value::Symbol(symbol))) => self.watched_mut(symbol),
            Some(_) => &mut self.watched_by_variable,
        };
        *(if by_value { &mut watched.value } else { &mut watched.slot }) = true;
    }
}
