//! Gathering tests of single elements back into patterns.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Printer, braced, with_slots};
use crate::program::{BinaryOperator, Condition, ConditionKind, Expr, Relation, Term, Variable};
use crate::value::{Symbol, quote};

/// One list of conditions, and which of them have been printed.
pub(super) struct ConditionList<'c> {
    conditions: &'c [Condition],
    done: Vec<bool>,
    first_undone: usize,
    /// The elements of each object.
    slots: FxHashMap<Term, Vec<usize>>,
    /// The comparisons of each value.
    constraints: FxHashMap<Term, Vec<usize>>,
    /// What stands as the value of an element.
    values: FxHashSet<Term>,
    /// Objects that have a pattern of their own here, or are nested in one.
    homed: FxHashSet<Term>,
    /// The comparison that is written in the place of a nameless variable.
    inlined: FxHashMap<Term, &'c ConditionKind>,
}

impl<'c> ConditionList<'c> {
    fn new(conditions: &'c [Condition]) -> Self {
        let (mut slots, mut constraints) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, Vec<_>>::default());
        for (place, condition) in conditions.iter().enumerate() {
            match condition.kind {
                ConditionKind::Element([object, link, _]) if link != Symbol::SCORE.into() => {
                    slots.entry(object).or_default().push(place)
                }
                ConditionKind::Compare(term, ..) | ConditionKind::OneOf(term, _) => {
                    constraints.entry(term).or_default().push(place)
                }
                _ => {}
            }
        }
        let values = conditions.iter().filter_map(Condition::as_element).map(|[.., value]| value).collect();
        let (homed, inlined) = Default::default();
        Self {
            conditions,
            done: vec![false; conditions.len()],
            first_undone: 0,
            slots,
            constraints,
            values,
            homed,
            inlined,
        }
    }

    pub fn is_done(&self, place: usize) -> bool {
        self.done[place]
    }

    pub fn take(&mut self, place: usize) -> &'c Condition {
        self.done[place] = true;
        while self.done.get(self.first_undone) == Some(&true) {
            self.first_undone += 1;
        }
        &self.conditions[place]
    }

    fn is_available(&self, place: usize, in_order: bool) -> bool {
        !self.done[place] && (!in_order || place == self.first_undone)
    }

    fn slots_of(&self, object: Term) -> Vec<usize> {
        self.slots.get(&object).cloned().unwrap_or_default()
    }

    fn terms(&self, place: usize) -> [Term; 3] {
        self.conditions[place].as_element().unwrap_or([Term::TOP; 3])
    }
}

impl Printer<'_> {
    /// Sorts the conditions by object, and names the variables that need a name.
    pub(super) fn survey<'c>(&mut self, conditions: &'c [Condition]) -> ConditionList<'c> {
        let mut list = ConditionList::new(conditions);
        for (place, condition) in conditions.iter().enumerate() {
            let element = condition.as_element();
            if element.is_some_and(|[_, link, _]| matches!(link.symbol(), Some(Symbol::GOAL | Symbol::PARENT))) {
                list.take(place);
                continue;
            }
            list.homed.extend(element.filter(|terms| self.is_state(terms[0])).map(|[.., object]| object));
            for variable in condition.binds() {
                if !self.names.is_declared(variable) && !self.can_go_nameless(variable, element, &mut list) {
                    let hint = element.filter(|terms| terms[2] == variable.into()).and_then(|terms| terms[1].symbol());
                    self.names.declare(variable, hint.map_or("x", |hint| self.symbols.text(hint)));
                }
            }
        }
        list
    }

    fn is_state(&self, term: Term) -> bool {
        term.variable().is_none() || term == self.level || Some(term) == self.parent
    }

    fn can_go_nameless(&self, variable: Variable, element: Option<[Term; 3]>, list: &mut ConditionList<'_>) -> bool {
        let (term, others) = (Term::from(variable), self.names.mentions(variable) - 1);
        let is_anonymous = self.names.is_anonymous(variable);
        let Some([object, link, value]) = element.filter(|terms| terms[1] != Symbol::SCORE.into()) else {
            return is_anonymous && others == 0;
        };
        let is_self_contained = others == list.slots.get(&term).map_or(0, Vec::len);
        if self.is_state(object) {
            return is_self_contained && (is_anonymous || !self.keeps_order());
        }
        let is_slot_value = value == term && !link.symbol().is_some_and(Symbol::is_hidden);
        if is_anonymous && (others == 0 || is_self_contained && is_slot_value) {
            list.homed.insert(term);
            return true;
        }
        let Some(&[place]) = list.constraints.get(&term).map(Vec::as_slice).filter(|_| is_anonymous && others == 1)
        else {
            return false;
        };
        let fits = is_slot_value
            || matches!(&list.conditions[place].kind, ConditionKind::Compare(_, Relation::Equal, expr) if expr.as_term().is_none());
        if fits {
            let constraint = &list.take(place).kind;
            list.inlined.insert(term, constraint);
        }
        fits
    }

    /// Whether a later pattern may take this condition in.
    pub(super) fn waits(&self, list: &ConditionList<'_>, place: usize) -> bool {
        match list.conditions[place].kind {
            ConditionKind::Element([object, link, _]) if link != Symbol::SCORE.into() => {
                list.homed.contains(&object) && !self.stays_in_order(object)
            }
            ConditionKind::Compare(term, ..) | ConditionKind::OneOf(term, _) => {
                !self.keeps_order() && list.values.contains(&term)
            }
            _ => false,
        }
    }

    fn stays_in_order(&self, term: Term) -> bool {
        self.keeps_order() && term.variable().is_some_and(|variable| self.names.is_declared(variable))
    }

    /// The pattern that starts with this element, which has been taken.
    pub(super) fn element(
        &self,
        list: &mut ConditionList<'_>,
        place: usize,
        [object, link, value]: [Term; 3],
    ) -> Option<String> {
        let is_parents =
            |role: Symbol| self.rule.elements().any(|terms| Some(terms[0]) == self.parent && terms[1] == role.into());
        Some(match link.symbol() {
            Some(Symbol::IS_STUCK) => "stuck".to_owned(),
            Some(Symbol::WITHIN) if value.symbol().is_some_and(|impasse| impasse != Symbol::OPERATOR) => {
                format!("within {}", self.term(value))
            }
            Some(Symbol::WITHIN) => (!is_parents(Symbol::DOING)).then(|| "within ?_".to_owned())?,
            _ if self.is_state(object) => self.pattern(list, [object, link, value], None),
            // A name that is tested apart from its operator or frame repeats their pattern.
            Some(Symbol::NAME | Symbol::IS) => {
                let mut head = None;
                self.rule.walk_conditions(&mut |condition| {
                    head =
                        head.or(condition.as_element().filter(|terms| self.is_state(terms[0]) && terms[2] == object));
                });
                self.pattern(list, head.unwrap_or([self.level, Symbol::SUGGESTED.into(), object]), Some([link, value]))
            }
            _ => {
                let mut slots = self.slot(list, place);
                slots.extend(self.tests(list, object));
                format!("{} {}", self.term(object), braced(&slots))
            }
        })
    }

    fn pattern(
        &self,
        list: &mut ConditionList<'_>,
        [state, link, object]: [Term; 3],
        stray: Option<[Term; 2]>,
    ) -> String {
        let mut naming = object.variable().map(|object| self.names.naming(object)).unwrap_or_default();
        let mut hidden = |wanted: Symbol| {
            let own = stray.filter(|[link, _]| *link == wanted.into()).map(|[_, value]| value);
            let in_order = self.stays_in_order(object);
            let value = own.or_else(|| {
                let is_wanted = |&place: &usize| {
                    let [_, own, value] = list.terms(place);
                    // Only a frame's name can be a variable.
                    let fits = link == Symbol::FRAME.into() || value.symbol().is_some();
                    list.is_available(place, in_order) && own == wanted.into() && fits
                };
                let place = list.slots_of(object).into_iter().find(is_wanted)?;
                list.take(place).as_element().map(|[.., value]| value)
            })?;
            Some(computed(list, value))
        };
        let head = match link.symbol() {
            Some(Symbol::FRAME) => {
                let name = hidden(Symbol::NAME).map_or("?_".to_owned(), |name| self.atom(&name));
                format!(
                    "known {name}{}",
                    hidden(Symbol::IS).map(|parent| format!(" is {}", self.atom(&parent))).unwrap_or_default()
                )
            }
            Some(role) if role.is_operator_role() => {
                let word = if role == Symbol::DOING && Some(state) == self.parent {
                    "within"
                } else {
                    self.symbols.text(role)
                };
                let operator = match hidden(Symbol::NAME).and_then(|name| name.as_term()?.symbol()) {
                    Some(name @ (Symbol::TIE | Symbol::CONFLICT)) => quote(self.symbols.text(name)),
                    Some(name) => self.kind(name).into_owned(),
                    None => {
                        naming.clear();
                        self.term(object)
                    }
                };
                format!("{word} {operator}")
            }
            kind => format!(
                "{}{}",
                self.scope(state),
                kind.map_or_else(|| self.term(link), |kind| self.kind(kind).into_owned())
            ),
        };
        with_slots(&(naming + &head), &self.tests(list, object))
    }

    fn tests(&self, list: &mut ConditionList<'_>, object: Term) -> Vec<String> {
        let mut tests = Vec::new();
        let places = list.slots_of(object);
        for (position, &place) in places.iter().enumerate() {
            if let Some(set) = self.set(list, &places[position..]) {
                tests.push(set);
            }
            let is_hidden = list.terms(place)[1].symbol().is_some_and(Symbol::is_hidden);
            if list.is_available(place, self.stays_in_order(object)) && !is_hidden {
                list.take(place);
                tests.extend(self.slot(list, place));
            }
        }
        tests
    }

    /// In a learned rule, `attribute: [a, b]` if these tests start with several constants of one attribute.
    fn set(&self, list: &mut ConditionList<'_>, places: &[usize]) -> Option<String> {
        let [_, attribute, _] = list.terms(places[0]);
        attribute.symbol().filter(|attribute| !attribute.is_hidden() && !self.keeps_order())?;
        let is_member = |&&place: &&usize| {
            !list.is_done(place) && matches!(list.terms(place), [_, other, Term::Constant(_)] if other == attribute)
        };
        let members = Some(places.iter().take_while(is_member).count()).filter(|&members| members > 1)?;
        let values: Vec<_> = places[..members].iter().filter_map(|&place| list.take(place).as_element()).collect();
        let values: Vec<_> = values.into_iter().map(|[.., value]| self.term(value)).collect();
        Some(format!("{}: [{}]", self.attribute(&attribute.into()), values.join(", ")))
    }

    /// `attribute: value`, once for each comparison of the value.
    fn slot(&self, list: &mut ConditionList<'_>, place: usize) -> Vec<String> {
        let [_, attribute, value] = list.terms(place);
        let attribute = self.attribute(&computed(list, attribute));
        let mut tests = Vec::new();
        match (value.variable(), list.inlined.get(&value)) {
            (_, Some(ConditionKind::Compare(_, Relation::Equal, expr))) if expr.as_term().is_none() => {
                tests.push(self.bound(expr))
            }
            (_, Some(constraint)) => tests.push(self.constraint(constraint)),
            (Some(variable), None) if self.names.is_declared(variable) => {
                for place in list.constraints.get(&value).cloned().unwrap_or_default() {
                    if list.is_available(place, self.keeps_order()) {
                        tests.push(format!("{} {}", self.term(value), self.constraint(&list.take(place).kind)));
                    }
                }
            }
            (Some(_), None) if list.slots.contains_key(&value) => tests.push(braced(&self.tests(list, value))),
            _ => {}
        }
        if tests.is_empty() {
            tests.push(self.term(value));
        }
        tests.into_iter().map(|test| format!("{attribute}: {test}")).collect()
    }

    fn constraint(&self, constraint: &ConditionKind) -> String {
        match constraint {
            ConditionKind::Compare(_, relation, expr) => format!("{} {}", relation.sign(), self.bound(expr)),
            ConditionKind::OneOf(_, options) => format!("in [{}]", self.list(options)),
            _ => String::new(),
        }
    }

    /// What a value is compared with: arithmetic, or anything else in brackets.
    fn bound(&self, expr: &Expr) -> String {
        self.operand(expr, BinaryOperator::Add.precedence())
    }
}

/// The expression that a nameless variable must equal, or else the term itself.
fn computed(list: &ConditionList<'_>, term: Term) -> Expr {
    match list.inlined.get(&term) {
        Some(ConditionKind::Compare(_, _, expr)) => expr.clone(),
        _ => term.into(),
    }
}
