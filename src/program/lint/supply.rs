//! Everything that a program can put in memory.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Written;
use super::owner::{Owner, VariableOwners, has_kinds};
use crate::program::{
    ActionKind, Declarations, EPISODE_ANSWER, Expr, FRAME_ANSWER, MemoryEdit, Request, Rule, Slots, Term, Vocabulary,
};
use crate::value::{Scene, Symbol, Symbols, Value};

/// The attributes that Soar's architecture makes.
const ARCHITECTURE: [&str; 12] = [
    "superstate",
    "type",
    "operator",
    "operator*",
    "impasse",
    "attribute",
    "choices",
    "item",
    "item-count",
    "non-numeric",
    "non-numeric-count",
    "quiescence",
];

/// Soar's links to what lies outside the rules, below which anything may appear.
pub(super) const OUTSIDE: [&str; 7] = ["io", "input-link", "output-link", "smem", "epmem", "svs", "reward-link"];

/// The symbols that an attribute can have, with `None` among them if it can have any.
type SuppliedValues = FxHashSet<Option<Symbol>>;

/// An owner or attribute of `None` is one that only a run can tell.
#[derive(Default)]
pub(super) struct Supply {
    slots: FxHashMap<(Option<Owner>, Option<Symbol>), SuppliedValues>,
    attributes: FxHashSet<Option<Symbol>>,
    /// Each operator that is suggested, and whether it can be in a subgoal.
    pub operators: FxHashMap<Option<Symbol>, bool>,
}

impl Supply {
    pub fn new(rules: &[Written<'_>], declarations: &Declarations, vocabulary: &Vocabulary, symbols: &Symbols) -> Self {
        let mut supply = Self::default();
        declarations.facts.iter().for_each(|facts| supply.scene(facts, None));
        declarations.frames.iter().for_each(|frame| supply.scene(&frame.slots, Some(Owner::Frame)));
        for edit in &declarations.edits {
            let MemoryEdit::Add(clauses) = edit else { continue };
            let slots = clauses.iter().flat_map(|clause| &clause.slots);
            supply.attributes.extend(slots.filter_map(|(attribute, _)| attribute.as_symbol()).map(Some));
        }
        if declarations.has_more_frames {
            supply.add(Some(Owner::Frame), None, None);
        }
        for input in &vocabulary.inputs {
            supply.add(Some(Owner::State), Some(input.kind), None);
            let attributes =
                input.attributes.iter().copied().map(Some).chain(input.attributes.is_empty().then_some(None));
            attributes.for_each(|attribute| supply.add(Some(Owner::Fact(input.kind)), attribute, None));
        }
        rules
            .iter()
            .for_each(|written| supply.rule(written.rule, &VariableOwners::new(written.rule, vocabulary), symbols));
        if !has_kinds(vocabulary) {
            supply.add_architecture(symbols);
        }
        supply
    }

    /// Soar programs copy attributes so freely that a variable one cannot count as all: it counts as any value.
    fn add_architecture(&mut self, symbols: &Symbols) {
        let mut made: Vec<_> = ARCHITECTURE.iter().chain(&OUTSIDE).filter_map(|name| symbols.find(name)).collect();
        if self.attributes.remove(&None) {
            made.extend(self.slots.values().flatten().flatten());
        }
        self.attributes.extend(made.into_iter().map(Some));
    }

    fn add(&mut self, owner: Option<Owner>, attribute: Option<Symbol>, value: Option<Symbol>) {
        self.slots.entry((owner, attribute)).or_default().insert(value);
        if owner != Some(Owner::State) {
            self.attributes.insert(attribute);
        }
    }

    fn scene(&mut self, scene: &Scene, first: Option<Owner>) {
        let mut latest = FxHashMap::default();
        for (place, object) in scene.objects.iter().enumerate() {
            // A fact mostly supplies what the last of its kind did.
            if let Some((kind, earlier)) =
                object.kind.and_then(|kind| Some((kind, latest.insert(kind, &object.slots)?)))
            {
                let spelling = |slot: &(Value, Value)| (slot.0.as_symbol(), slot.1.as_symbol());
                for (place, (name, value)) in object.slots.iter().map(spelling).enumerate() {
                    if name.is_some() && earlier.get(place).map(spelling) != Some((name, value)) {
                        self.add(Some(Owner::Fact(kind)), name, value);
                    }
                }
                continue;
            }
            if let Some(kind) = object.kind {
                self.add(Some(Owner::State), Some(kind), None);
            }
            match object.kind.map(Owner::Fact).or(first.filter(|_| place == 0)) {
                None => self.attributes.extend(object.slots.iter().filter_map(|(name, _)| name.as_symbol()).map(Some)),
                owner => {
                    let named = object.slots.iter().filter(|(name, _)| matches!(name, Value::Symbol(_)));
                    named.for_each(|(name, value)| self.add(owner, name.as_symbol(), value.as_symbol()));
                }
            }
        }
    }

    fn rule(&mut self, rule: &Rule, owners: &VariableOwners, symbols: &Symbols) {
        for action in &rule.actions {
            match &action.kind {
                ActionKind::Create { mount: None, slots, .. } => {
                    self.attributes.extend(slots.iter().map(|(name, _)| symbol(name)))
                }
                ActionKind::Create { variable, mount: Some((state, kind)), slots } => {
                    if kind.is_hidden() {
                        self.suggest(owners.operator((*variable).into()), *state);
                    } else {
                        self.add(Some(Owner::State), Some(*kind), None);
                    }
                    self.add_slots(owners.of((*variable).into()), slots);
                }
                ActionKind::Add { object, attribute, value } => {
                    self.add(owners.of(*object), symbol(attribute), symbol(value))
                }
                ActionKind::Set { object, attribute, values } => {
                    values.iter().for_each(|value| self.add(owners.of(*object), symbol(attribute), symbol(value)));
                }
                ActionKind::SuggestLike { goal, operator } => {
                    let name = operator.as_term().and_then(|term| owners.operator(term));
                    self.suggest(name, *goal);
                }
                ActionKind::Remember { slots, .. } => self.add_slots(Some(Owner::Frame), slots),
                ActionKind::Request { request, answer } => self.request(request, answer.map(|it| it.1), symbols),
                _ => {}
            }
        }
    }

    fn request(&mut self, request: &Request<Expr>, answer: Option<Symbol>, symbols: &Symbols) {
        let attributes: &[&str] = match request {
            Request::Memorise { slots, .. } => return self.add_slots(Some(Owner::Frame), slots),
            Request::RecallEpisode { .. } => {
                // An episode's facts may have any attribute.
                self.attributes.insert(None);
                &EPISODE_ANSWER
            }
            _ => &FRAME_ANSWER,
        };
        let Some(kind) = answer else { return };
        self.add(Some(Owner::State), Some(kind), None);
        for attribute in attributes.iter().filter_map(|name| symbols.find(name)) {
            self.add(Some(Owner::Fact(kind)), Some(attribute), None);
        }
    }

    fn suggest(&mut self, name: Option<Symbol>, state: Term) {
        *self.operators.entry(name).or_default() |= state != Term::TOP;
    }

    fn add_slots(&mut self, owner: Option<Owner>, slots: &Slots) {
        slots.iter().for_each(|(attribute, value)| self.add(owner, symbol(attribute), symbol(value)));
    }

    /// The values of each action or fact that could give this owner this attribute.
    pub fn values(&self, owner: Owner, attribute: Symbol) -> impl Iterator<Item = &SuppliedValues> {
        let keys = [(Some(owner), Some(attribute)), (Some(owner), None), (None, Some(attribute)), (None, None)];
        keys.into_iter().take(if owner == Owner::State { 1 } else { keys.len() }).filter_map(|key| self.slots.get(&key))
    }

    pub fn has(&self, owner: Option<Owner>, attribute: Symbol) -> bool {
        match owner {
            // An operator that is suggested like another object has whatever that has.
            Some(Owner::Operator(_)) if self.operators.contains_key(&None) => self.has(None, attribute),
            Some(owner) => self.values(owner, attribute).next().is_some(),
            None => self.attributes.contains(&Some(attribute)) || self.attributes.contains(&None),
        }
    }

    pub fn exists(&self, owner: Owner) -> bool {
        match owner {
            Owner::Fact(kind) => self.has(Some(Owner::State), kind),
            Owner::Operator(name) => self.operators.contains_key(&Some(name)) || self.operators.contains_key(&None),
            Owner::Frame | Owner::State => true,
        }
    }

    pub fn attributes_of(&self, owner: Option<Owner>) -> Vec<Symbol> {
        match owner {
            None => self.attributes.iter().flatten().copied().collect(),
            _ => self
                .slots
                .keys()
                .filter(|key| key.0 == owner || key.0.is_none() && owner != Some(Owner::State))
                .filter_map(|key| key.1)
                .collect(),
        }
    }
}

fn symbol(expr: &Expr) -> Option<Symbol> {
    expr.as_term()?.symbol()
}
