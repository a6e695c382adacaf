//! Working memory, written out for reading.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Inspector;
use super::point::with;
use super::words::indent;
use crate::agent::LoadError;
use crate::arena::Handle;
use crate::history::cite_all;
use crate::memory::working::{ElementId, Level, Place};
use crate::value::{Symbol, Value};

/// An object that is wider than this gets a line for each attribute.
const WIDEST: usize = 100;
/// An object that is nested deeper than this is named, and written on its own.
const DEEPEST: usize = 6;
const MOST_MATCHES: usize = 10_000;

/// Writes facts as a `facts` block would: an object that is mentioned twice gets a name.
struct FactsWriter<'i, 'a> {
    inspector: &'i Inspector<'a>,
    names: FxHashMap<Place, String>,
    /// Named objects that are not facts, and have still to be written.
    pending: Vec<Place>,
}

impl FactsWriter<'_, '_> {
    fn name(&mut self, object: Place) -> String {
        let (memory, number) = (self.inspector.kernel.memory(), self.names.len() + 1);
        let name = self.names.entry(object).or_insert_with(|| {
            let is_fact = memory.mounts(object).any(|mount| !memory[mount].attribute.is_hidden());
            if !is_fact {
                self.pending.push(object);
            }
            let kind = memory.kind_of(object).map_or("object".to_owned(), |kind| self.inspector.spell(kind));
            format!("?{}{number}", kind.replace(|next: char| !next.is_alphanumeric(), "_"))
        });
        name.clone()
    }

    fn value(&mut self, value: Value, depth: usize) -> String {
        let memory = self.inspector.kernel.memory();
        match memory.place(value) {
            None => memory.datum(value, &self.inspector.environment.symbols).to_source(),
            Some(object) if memory.first_value(object, Symbol::NAME).is_some() => self.inspector.spell(value),
            Some(object) if depth >= DEEPEST || memory.links_to(object).nth(1).is_some() => self.name(object),
            Some(object) => self.slots(object, depth + 1),
        }
    }

    fn slots(&mut self, object: Place, depth: usize) -> String {
        let memory = self.inspector.kernel.memory();
        let mut slots = IndexMap::<String, Vec<String>, FxBuildHasher>::default();
        for element in memory.visible_elements(object) {
            let attribute = self.value(memory.attribute_value(memory[element].attribute), depth);
            slots.entry(attribute).or_default().push(self.value(memory[element].value, depth));
        }
        let slot = |(attribute, values): (String, Vec<String>)| match values.as_slice() {
            [only] => format!("{attribute}: {only}"),
            several => format!("{attribute}: {}", enclose(["[", "]"], "", several)),
        };
        enclose(["{", "}"], " ", &slots.into_iter().map(slot).collect::<Vec<_>>())
    }

    fn fact(&mut self, mount: ElementId) -> Option<String> {
        let kernel = self.inspector.kernel;
        let (memory, object) = (kernel.memory(), kernel.memory().place(kernel.memory()[mount].value)?);
        let is_mentioned = memory.links_to(object).any(|link| !memory[link].is_mount);
        let name = if is_mentioned { format!("{} = ", self.name(object)) } else { String::new() };
        let (kind, slots) =
            (self.inspector.spell(memory.attribute_value(memory[mount].attribute)), self.slots(object, 0));
        let holder = kernel.tms().holders(mount).next().map(|firing| self.inspector.rule_name(firing.rule));
        let remark = holder.map(|rule| format!("  # derived by {rule}")).unwrap_or_default();
        Some(format!("{name}{kind}{}{remark}", if slots == "{}" { String::new() } else { format!(" {slots}") }))
    }
}

fn enclose([open, close]: [&str; 2], padding: &str, items: &[String]) -> String {
    match items.join(", ") {
        line if line.is_empty() => format!("{open}{close}"),
        line if line.chars().count() <= WIDEST && !line.contains('\n') => {
            format!("{open}{padding}{line}{padding}{close}")
        }
        _ => format!("{open}\n{},\n{close}", indent(&items.join(",\n"))),
    }
}

impl Inspector<'_> {
    /// Every fact of every state, the oldest first.
    pub fn world(&self) -> Vec<String> {
        let (memory, goals) = (self.kernel.memory(), self.kernel.goals());
        if self.is_soar() {
            return self.soar_tree(goals.iter().map(|goal| goal.place()).collect());
        }
        let (mut writer, mut lines) =
            (FactsWriter { inspector: self, names: FxHashMap::default(), pending: Vec::new() }, Vec::new());
        for (level, goal) in (0 as Level..).zip(goals) {
            let mut facts: Vec<_> =
                memory.visible_elements(goal.place()).into_iter().filter_map(|mount| writer.fact(mount)).collect();
            while let Some(object) = writer.pending.pop() {
                facts.push(format!("{} = {}", writer.name(object), writer.slots(object, 0)));
            }
            if level == 0 {
                lines = facts;
            } else if !facts.is_empty() {
                lines.push(format!("local to subgoal {level}:\n{}", indent(&facts.join("\n"))));
            }
        }
        lines
    }

    /// Each object once, under the first that links to it.
    fn soar_tree(&self, roots: Vec<Place>) -> Vec<String> {
        const DEEPEST_MARGIN: usize = 20;
        let (memory, mut lines) = (self.kernel.memory(), Vec::new());
        let mut seen: FxHashSet<Place> = roots.iter().copied().collect();
        let mut pending: Vec<_> = roots.into_iter().rev().map(|root| (root, 0)).collect();
        while let Some((object, depth)) = pending.pop() {
            let elements = self.elements(object);
            if !elements.is_empty() || depth == 0 {
                lines.push("  ".repeat(depth) + &self.soar_object(memory.id(object).into(), &elements));
            }
            let inner = elements.iter().filter_map(|&element| memory.place(memory[element].value));
            let inner: Vec<_> = inner.filter(|&inner| !memory[inner].is_root && seen.insert(inner)).collect();
            pending.extend(inner.into_iter().rev().map(|inner| (inner, DEEPEST_MARGIN.min(depth + 1))));
        }
        lines
    }

    /// The facts of each match of a pattern, with the values of its variables.
    ///
    /// # Errors
    /// If the pattern is not a list of conditions.
    pub fn matching(&mut self, pattern: &str) -> Result<Vec<String>, LoadError> {
        let memory = self.kernel.memory();
        if let Some(elements) = self.identified(pattern) {
            return Ok(match elements.first() {
                Some(&first) if !pattern.contains('^') => self.soar_tree(vec![memory[first].object]),
                _ => self.premise_texts(&elements),
            });
        }
        let (rule, ways) = self.matches_of(pattern, MOST_MATCHES + 1)?;
        let mut lines = Vec::new();
        for way in ways.iter().take(MOST_MATCHES) {
            let bindings = self.bindings_of(&rule, &rule.conditions, |variable| way.bindings[variable.index()]);
            let facts = self.facts_of_match(&way.elements);
            lines.push(match (with(&bindings).strip_prefix(", with "), facts.len()) {
                (Some(bindings), 0) => bindings.to_owned(),
                (Some(bindings), _) => format!("{bindings}\n{}", indent(&facts.join("\n"))),
                (None, 0) => "it holds".to_owned(),
                (None, _) => facts.join("  "),
            });
        }
        if ways.len() > MOST_MATCHES {
            lines.push(format!("(only the first {MOST_MATCHES} matches are shown)"));
        }
        Ok(lines)
    }

    fn premise_texts(&self, elements: &[ElementId]) -> Vec<String> {
        self.premises(&cite_all(self.kernel, elements)).into_iter().map(|premise| premise.text).collect()
    }

    /// Whole facts, not just what the pattern tested of them.
    fn facts_of_match(&self, elements: &[ElementId]) -> Vec<String> {
        let memory = self.kernel.memory();
        let mut elements: Vec<_> = elements.iter().filter_map(|element| element.get()).collect();
        if self.is_soar() {
            return self.premise_texts(&elements);
        }
        elements.retain(|&element| memory[element].is_mount);
        let describe = |mount: ElementId| {
            let fact = self.kernel.describe(memory[mount].value);
            match memory[mount].attribute.symbol().filter(|link| link.is_hidden()) {
                Some(Symbol::FRAME) => format!("known {fact}"),
                Some(role) => format!("{} {fact}", self.spell(role.into())),
                None => fact.to_string(),
            }
        };
        elements.into_iter().map(describe).collect()
    }
}
