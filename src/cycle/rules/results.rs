//! Handing a closing subgoal's held results over to justifications.
//!
//! A held result belongs to its rule while the subgoal is open, since the subgoal may yet change its mind. Once it has
//! closed, the result is held for as long as the outer facts behind it are, its impasse among them.

use std::ops::ControlFlow;

use super::RulesCycle;
use crate::history::History;
use crate::kernel::{EventKind, Impasse, Kernel};
use crate::learn::chunk::Closure;
use crate::learn::reward;
use crate::matcher::{InstantiationId, search};
use crate::memory::working::{ElementId, Level};
use crate::support::{BacktraceId, Claim, Justification};
use crate::value::{Symbol, Value};

impl RulesCycle {
    /// Notes that an instantiation of a subgoal holds something above it.
    pub(super) fn note_held_result(&mut self, kernel: &Kernel, level: Level, id: InstantiationId) {
        let results = &mut self.goal(level).results;
        if results.len() == results.capacity() {
            results.retain(|&(_, matched)| kernel.matcher().holds(matched));
            results.reserve(results.len());
        }
        results.push((id, kernel.tms().instantiations[id].matched));
    }

    /// `closure` says why the subgoal just below the level closes. Any deeper ones go with it.
    pub(super) fn close_subgoals_below(
        &mut self,
        kernel: &mut Kernel,
        history: &History,
        level: Level,
        closure: Closure,
    ) {
        for subgoal in (level + 1..=kernel.bottom()).rev() {
            self.sync(kernel);
            let mut results = std::mem::take(&mut self.goal(subgoal).results);
            results.retain(|&(_, matched)| kernel.matcher().holds(matched));
            let held: Vec<_> = results.into_iter().map(|(id, _)| (id, justification(kernel, id, subgoal))).collect();
            self.chunker.note_closing(
                if subgoal == level + 1 { closure } else { Closure::Dropped },
                &held,
                history,
                kernel,
            );
            for (id, justification) in &held {
                self.hand_over(kernel, *id, subgoal - 1, justification);
            }
            self.sync(kernel);
            reward::update(kernel, subgoal, None);
            kernel.emit(subgoal, |_| EventKind::SubgoalClosed);
            self.pop_goal(kernel);
        }
    }

    /// Has a justification of this level hold an instantiation's results.
    pub(super) fn hand_over(&mut self, kernel: &mut Kernel, id: InstantiationId, level: Level, to: &Justification) {
        if kernel.justify(id, level, &to.elements, &to.groups) && holds_above(kernel, id, level) {
            self.note_held_result(kernel, level, id);
        }
    }
}

/// The outer facts that led to a held result, with its impasse.
fn justification(kernel: &mut Kernel, id: InstantiationId, subgoal: Level) -> Justification {
    let mut justification = outer_premises(kernel, kernel.tms().instantiations[id].node, subgoal);
    let impasse = kernel.slot(subgoal - 1, role_of(kernel.goal(subgoal).impasse));
    if !impasse.iter().any(|mark| justification.elements.contains(mark)) {
        justification.elements.extend(impasse.first());
    }
    justification
}

/// The outer facts that led to a firing. What the subgoal did not find among its own facts is left out.
pub(super) fn outer_premises(kernel: &mut Kernel, node: BacktraceId, subgoal: Level) -> Justification {
    let (nodes, memory) = (&kernel.tms().nodes, kernel.memory());
    let backtrace = kernel.backtrace(node, subgoal);
    let present = backtrace.distinct_grounds(nodes).into_iter().filter(|it| memory.still_has(it.element, it.tag));
    let grounds: Vec<ElementId> = present.map(|premise| premise.element).collect();
    let mut groups = backtrace.outer_conditions(nodes);
    let (unbound, (memory, mut context)) = (vec![Value::UNBOUND; groups.variables.len()], kernel.context());
    groups.conditions.retain(|group| {
        search(std::slice::from_ref(group), &unbound, memory, &mut context, &mut |_, _| ControlFlow::Break(()))
            .is_break()
    });
    Justification { elements: grounds, groups }
}

/// The attribute by which a state shows its impasse.
fn role_of(impasse: Option<Impasse>) -> Symbol {
    match impasse {
        Some(Impasse::Unfinished) => Symbol::DOING,
        Some(Impasse::Stuck) => Symbol::IS_STUCK,
        _ => Symbol::CANDIDATE,
    }
}

fn holds_above(kernel: &Kernel, id: InstantiationId, level: Level) -> bool {
    let (tms, memory) = (kernel.tms(), kernel.memory());
    tms.claims_of(id).any(|claim| match claim {
        Claim::Element(element) => memory[memory[element].object].level < level,
        Claim::Preference(preference) => tms.preference(preference).level < level,
        Claim::Block(_) | Claim::Blocked(_) => false,
    })
}
