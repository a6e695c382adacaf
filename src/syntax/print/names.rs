//! Choosing a name for each variable, so that the text has the scopes of the rule form.

use rustc_hash::FxHashSet;

use crate::program::{Rule, Variable};
use crate::syntax::parse::is_follower;

pub(super) struct VariableNames<'a> {
    wanted: &'a [std::sync::Arc<str>],
    given: Vec<Option<String>>,
    mentions: Vec<usize>,
    in_sight: FxHashSet<String>,
    /// Names that an invented one must avoid, in whatever scope they stand.
    taken: FxHashSet<String>,
}

impl<'a> VariableNames<'a> {
    pub fn new(rule: &'a Rule) -> Self {
        let mut mentions = vec![0; rule.variables.len()];
        let mut count = |variable: Variable| mentions[variable.index()] += 1;
        rule.conditions.iter().for_each(|condition| condition.each_variable(&mut count));
        if let Some(priority) = &rule.priority {
            priority.each_variable(&mut count);
        }
        for action in &rule.actions {
            action.each_variable(&mut count);
            action.binds().into_iter().for_each(&mut count);
        }
        let taken = rule.variables.iter().map(|name| name.to_string()).collect();
        Self {
            wanted: &rule.variables,
            given: vec![None; mentions.len()],
            mentions,
            in_sight: FxHashSet::default(),
            taken,
        }
    }

    /// The names of a template, which sees every variable of the rule around it.
    pub fn for_template(&self, template: &'a Rule, captures: &[(Variable, Variable)]) -> Self {
        let mut names = Self::new(template);
        names.in_sight.clone_from(&self.in_sight);
        for &(inner, outer) in captures {
            names.given[inner.index()].clone_from(&self.given[outer.index()]);
        }
        names
    }

    pub fn mentions(&self, variable: Variable) -> usize {
        self.mentions[variable.index()]
    }

    pub fn is_anonymous(&self, variable: Variable) -> bool {
        self.wanted[variable.index()].is_empty()
    }

    pub fn is_declared(&self, variable: Variable) -> bool {
        self.given[variable.index()].is_some()
    }

    /// Brings a variable into sight. The hint names one that has no name of its own.
    pub fn declare(&mut self, variable: Variable, hint: &str) {
        let wanted = &*self.wanted[variable.index()];
        let is_usable =
            !matches!(wanted, "" | "_") && wanted.chars().all(is_follower) && !self.in_sight.contains(wanted);
        let name =
            if is_usable { wanted.to_owned() } else { self.invent(if wanted.is_empty() { hint } else { wanted }) };
        self.in_sight.insert(name.clone());
        self.given[variable.index()] = Some(name);
    }

    pub fn release(&mut self, variable: Variable) {
        if let Some(name) = self.given[variable.index()].take() {
            self.in_sight.remove(&name);
        }
    }

    /// A name that nothing else in the rule has.
    pub fn invent(&mut self, hint: &str) -> String {
        let stem = hint.replace(|character| !is_follower(character), "_");
        let stem = Some(stem.trim_matches('_'))
            .filter(|stem| !stem.is_empty() && unicode_normalization::is_nfc(stem))
            .unwrap_or("x");
        let mut name = stem.to_owned();
        let mut number = 1;
        while self.taken.contains(&name) || self.in_sight.contains(&name) {
            number += 1;
            name = format!("{stem}{number}");
        }
        self.taken.insert(name.clone());
        self.in_sight.insert(name.clone());
        name
    }

    pub fn spell(&self, variable: Variable) -> String {
        format!("?{}", self.given[variable.index()].as_deref().unwrap_or("_"))
    }

    /// `?x = `, for an object that has a name.
    pub fn naming(&self, variable: Variable) -> String {
        if self.is_declared(variable) { format!("{} = ", self.spell(variable)) } else { String::new() }
    }
}
