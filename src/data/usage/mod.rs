//! What a program does with each attribute. It settles what the data leaves open, and tells which doubts matter.
//!
//! Attributes, variables and constants are the nodes of a graph, along whose edges values flow. What a node needs, its
//! sources need too. Nodes that are compared, and their sources, form a class, and must hold values of one type.

mod rules;

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::column::Profile;
use super::column::date::{Moment, Precision};
use super::column::number::Numeral;
use super::column::words::loosely;
use super::names::{Names, skeleton};
use crate::program::{AttributeType, ValueType};
use crate::value::Datum;

pub(super) type Node = usize;
/// A kind, or `None` for an object of any kind, and an attribute.
type Slot = (Option<Rc<str>>, Rc<str>);

/// What is done with a value, from the least that it asks of its type to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Need {
    #[default]
    Nothing,
    /// It is put in order, as numbers, dates and texts can be.
    Order,
    /// Its size is compared with a number.
    Size,
    Arithmetic,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Purpose {
    #[default]
    Facts,
    /// A missing value must not become a category.
    #[cfg_attr(not(feature = "experiment"), expect(dead_code))]
    Summary,
}

/// What the program asks of a class of attributes, and what the files supply to it.
#[derive(Default)]
pub(super) struct Demand {
    pub is_used: bool,
    pub need: Need,
    /// Whether an aggregate goes through its values, so that repeats would count.
    is_counted: bool,
    /// Whether a rule asks `is-number`, and so expects a mixture.
    pub tests_types: bool,
    /// The texts that it is compared with.
    pub texts: BTreeSet<String>,
    /// One of them that is a day, in a test that a time on that day would fail or pass against expectation.
    pub whole_day: Option<String>,
    /// Its texts, by their [loose](loosely) spelling.
    loose_texts: FxHashMap<String, String>,
    numbers: FxHashSet<String>,
    pub beside_numbers: bool,
    /// Whether it meets text that looks like a number.
    pub beside_codes: bool,
    /// That of the most precise time that it holds or meets.
    pub precision: Precision,
}

impl Demand {
    pub fn wants_numbers(&self) -> bool {
        self.need >= Need::Size || (self.need == Need::Order && self.beside_numbers)
    }

    /// Whether a result would be wrong if a value that is given twice were held once.
    pub fn needs_repeats(&self) -> bool {
        self.is_counted || self.need == Need::Arithmetic
    }

    pub fn wants_truths(&self) -> bool {
        self.texts.contains("true") || self.texts.contains("false")
    }

    /// A text that it is compared with, and that is nearly this one.
    pub fn lookalike(&self, text: &str) -> Option<&str> {
        let is_unknown = !self.texts.is_empty() && !self.texts.contains(text);
        is_unknown.then(|| self.loose_texts.get(&loosely(text)))?.map(String::as_str)
    }

    pub fn names_numbers(&self) -> bool {
        !self.numbers.is_empty()
    }

    pub fn names_number(&self, number: &Datum) -> bool {
        self.numbers.contains(&spelling(number))
    }

    fn add_constant(&mut self, constant: &Datum) {
        if let Some(text) = constant.as_str() {
            self.beside_codes |= Numeral::parse(text).is_some();
            self.precision = self.precision.max(Moment::parse(text).map(|moment| moment.precision).unwrap_or_default());
            self.texts.insert(text.to_owned());
            self.loose_texts.insert(loosely(text), text.to_owned());
        } else {
            self.beside_numbers = true;
            self.numbers.insert(spelling(constant));
        }
    }

    /// Notes a column that supplies the class.
    pub fn add_column(&mut self, profile: &Profile, declared: Option<AttributeType>, is_json: bool) {
        match declared.map(|declared| declared.of_values) {
            Some(ValueType::Integer | ValueType::Number) => self.beside_numbers = true,
            Some(ValueType::Text) => self.beside_codes |= profile.has_numbers() || profile.has_literal_numbers,
            Some(_) => {}
            None => {
                self.beside_codes |= profile.has_codes();
                self.precision = self.precision.max(profile.precision());
                self.beside_numbers |=
                    profile.has_literal_numbers || (!is_json && profile.has_numbers() && !profile.has_codes());
            }
        }
    }
}

/// The same for 2 and 2.0.
pub(super) fn spelling(number: &Datum) -> String {
    number.as_i64().map_or_else(|| number.to_string(), |whole| whole.to_string())
}

#[derive(Clone, Default)]
struct Vertex {
    sources: Vec<Node>,
    /// Another node of its class. `None` for the one that stands for the class.
    leader: Option<Node>,
    need: Need,
    constant: Option<Datum>,
    is_compared: bool,
    is_tested: bool,
    is_counted: bool,
    tests_types: bool,
    is_worked_out: bool,
    /// Whether it is what something must reach or stay below. A day then stands for its first moment.
    is_start: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Usage {
    /// By kind and attribute.
    pub(super) types: FxHashMap<(Rc<str>, Rc<str>), AttributeType>,
    pub(super) names: Names,
    pub(super) purpose: Purpose,
    /// The texts that conditions look for.
    pub(super) known_texts: FxHashSet<String>,
    /// Whether any attribute may be read, as by a host or through a variable.
    uses_all: bool,
    /// Whether an aggregate goes through the values of any attribute.
    counts_all: bool,
    slots: FxHashMap<Slot, Node>,
    nodes: Vec<Vertex>,
}

impl Usage {
    /// For a host, which may do anything with the facts.
    pub(super) fn of_all() -> Self {
        Self { uses_all: true, ..Self::default() }
    }

    fn node(&mut self) -> Node {
        self.nodes.push(Vertex::default());
        self.nodes.len() - 1
    }

    fn slot(&mut self, kind: Option<&str>, attribute: &str) -> Node {
        let slot = (kind.map(Rc::from), attribute.into());
        self.slots.get(&slot).copied().unwrap_or_else(|| {
            let node = self.node();
            self.slots.insert(slot, node);
            node
        })
    }

    /// The node of an attribute that the program reads.
    fn tested_slot(&mut self, kind: Option<&str>, attribute: &str) -> Node {
        self.names.expect(attribute);
        let node = self.slot(kind, attribute);
        self.nodes[node].is_tested = true;
        node
    }

    fn constant(&mut self, value: Datum) -> Node {
        let node = self.node();
        self.nodes[node].constant = Some(value);
        node
    }

    fn require(&mut self, node: Node, need: Need) {
        self.nodes[node].need = self.nodes[node].need.max(need);
    }

    fn compare(&mut self, left: Node, right: Node) {
        for node in [left, right] {
            self.nodes[node].is_compared = true;
            self.known_texts.extend(self.nodes[node].constant.as_ref().and_then(Datum::as_str).map(str::to_owned));
        }
        self.unite(left, right);
    }

    pub(super) fn class(&mut self, node: Node) -> Node {
        let mut class = node;
        while let Some(leader) = self.nodes[class].leader {
            class = leader;
        }
        let mut member = node;
        while member != class {
            member = self.nodes[member].leader.replace(class).unwrap_or(class);
        }
        class
    }

    fn unite(&mut self, left: Node, right: Node) {
        let (left, right) = (self.class(left), self.class(right));
        if left != right {
            self.nodes[right].leader = Some(left);
        }
    }

    /// Passes what each node needs on to its sources, and takes the sources of compared nodes into their classes.
    fn propagate(&mut self) {
        let mut pending: Vec<_> = (0..self.nodes.len()).collect();
        while let Some(node) = pending.pop() {
            let Vertex { need, is_compared, tests_types, is_start, .. } = self.nodes[node];
            for source in self.nodes[node].sources.clone() {
                if is_compared {
                    self.unite(node, source);
                }
                let vertex = &mut self.nodes[source];
                let before = (vertex.need, vertex.is_compared, vertex.tests_types, vertex.is_start);
                let after =
                    (before.0.max(need), before.1 || is_compared, before.2 || tests_types, before.3 || is_start);
                if after != before {
                    (vertex.need, vertex.is_compared, vertex.tests_types, vertex.is_start) = after;
                    pending.push(source);
                }
            }
        }
    }

    /// Whether the program looks for an attribute of this name, in any spelling, in facts of this kind.
    pub(super) fn has_attribute(&self, kind: &str, name: &str) -> bool {
        let name = skeleton(name);
        let is_it = |(own_kind, attribute): &Slot| {
            own_kind.as_deref().is_none_or(|own| own == kind) && skeleton(attribute) == name
        };
        self.slots.iter().any(|(slot, &node)| self.nodes[node].is_tested && is_it(slot))
    }

    /// The skeletons of the attributes that the program looks for. `None` if it may read any.
    pub(super) fn attributes_read(&self) -> Option<FxHashSet<String>> {
        let tested = self.slots.iter().filter(|&(_, &node)| self.nodes[node].is_tested);
        (!self.uses_all).then(|| tested.map(|((_, attribute), _)| skeleton(attribute)).collect())
    }

    /// The kinds and attributes that the program reads or writes.
    pub(super) fn mentioned(&self) -> impl Iterator<Item = &str> {
        self.slots.keys().flat_map(|(kind, attribute)| kind.as_deref().into_iter().chain([&**attribute]))
    }

    /// Whether the program looks for any attribute in facts of this kind.
    pub(super) fn has_attributes(&self, kind: &str) -> bool {
        self.slots.iter().any(|(slot, &node)| self.nodes[node].is_tested && slot.0.as_deref() == Some(kind))
    }

    /// The node of a column of a file. `owner` is its kind, or the attribute that holds its object.
    pub(super) fn column(&mut self, owner: &str, attribute: &str) -> Node {
        let node = self.slot(Some(owner), attribute);
        if let Some(&of_any_kind) = self.slots.get(&(None, attribute.into())) {
            self.unite(node, of_any_kind);
        }
        node
    }

    /// For each class. All columns must have been added.
    pub(super) fn demands(&mut self) -> FxHashMap<Node, Demand> {
        let mut demands: FxHashMap<Node, Demand> = FxHashMap::default();
        for node in 0..self.nodes.len() {
            let demand = demands.entry(self.class(node)).or_default();
            let vertex = &self.nodes[node];
            demand.is_used |= vertex.is_tested || self.uses_all;
            demand.need = demand.need.max(vertex.need);
            demand.is_counted |= vertex.is_counted || self.counts_all;
            demand.tests_types |= vertex.tests_types;
            demand.beside_numbers |= vertex.is_worked_out;
            if let Some(constant) = &vertex.constant {
                demand.add_constant(constant);
                let is_day = |text: &&str| Moment::parse(text).is_some_and(|it| it.precision <= Precision::Day);
                if let Some(day) = constant.as_str().filter(|_| vertex.is_compared && !vertex.is_start).filter(is_day) {
                    demand.whole_day = Some(day.to_owned());
                }
            }
        }
        demands
    }
}

#[cfg(feature = "experiment")]
impl Usage {
    pub fn of_summary() -> Self {
        Self { purpose: Purpose::Summary, ..Self::default() }
    }

    /// Asks for a column of any table.
    pub fn read(&mut self, column: &str, need: Need) {
        let node = self.tested_slot(None, column);
        self.require(node, need);
    }

    /// Notes a value that a column is searched for.
    pub fn look_for(&mut self, column: &str, value: &Datum) {
        let (slot, constant) = (self.tested_slot(None, column), self.constant(value.clone()));
        self.compare(slot, constant);
    }
}
