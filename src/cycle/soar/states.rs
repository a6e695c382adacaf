//! The elements that Soar's architecture puts on a state, and the backtrace nodes behind them.

use std::sync::{Arc, LazyLock};

use crate::arena::Handle;
use crate::kernel::{Impasse, Kernel, PASSING_ON};
use crate::memory::working::{Attribute, ElementId, Level, Place, SupportKind};
use crate::program::{Action, ActionKind, Condition, Persistence, Rule, Span, Variable};
use crate::support::{BacktraceId, Refusal};
use crate::value::{Symbol, Value};

/// The link from a substate to the state above. Its variables give every test of that link one identity.
static OPENING: LazyLock<Arc<Rule>> = LazyLock::new(|| {
    let mut rule = Rule::new("", Persistence::Holding);
    let [object, role, parent] = [""; 3].map(|name| rule.add_variable(name));
    let link = ActionKind::Add { object: object.into(), attribute: role.into(), value: parent.into() };
    rule.actions.push(Action::new(link, Span::NOWHERE));
    Arc::new(rule)
});

/// [`PASSING_ON`] for a substate's items, which come from the state that is its superstate.
static LISTING: LazyLock<Arc<Rule>> = LazyLock::new(|| {
    let mut rule = Rule::clone(&PASSING_ON);
    let link = rule.add_variable("");
    rule.conditions.push(Condition::element(Variable(2), link, Variable(0), Span::NOWHERE));
    Arc::new(rule)
});

fn word(kernel: &mut Kernel, text: &str) -> Symbol {
    kernel.environment_mut().symbols.intern(text)
}

fn post_word(kernel: &mut Kernel, level: Level, attribute: &str, value: &str, node: Option<BacktraceId>) {
    let (attribute, value) = (word(kernel, attribute), word(kernel, value));
    post(kernel, level, attribute, value.into(), node);
}

fn post(kernel: &mut Kernel, level: Level, attribute: Symbol, value: Value, node: Option<BacktraceId>) -> ElementId {
    let element = kernel.post(level, attribute, value, node);
    // A rule's rejection may be keeping it out.
    if element.is_some() {
        kernel.fix(element, SupportKind::Given);
    }
    element
}

/// Hangs a new, named object from another.
fn link(kernel: &mut Kernel, object: Place, attribute: &str) -> Place {
    let letter = match attribute {
        "smem" => b'L',
        "output-link" => b'I',
        _ => attribute.as_bytes()[0],
    };
    let kind =
        if matches!(attribute, "io" | "input-link" | "output-link") { SupportKind::Given } else { SupportKind::Fixed };
    let attribute = word(kernel, attribute);
    let made = kernel.post_object(object, attribute);
    kernel.post_fixed(object, attribute, kernel.memory().id(made).into(), kind);
    kernel.name(made, letter);
    made
}

/// What every state has. Agents copy and count these, although nothing here serves them.
fn furnish_state(kernel: &mut Kernel, level: Level) {
    let state = kernel.state(level);
    kernel.name(state, b'S');
    post_word(kernel, level, "type", "state", None);
    link(kernel, state, "reward-link");
    for memory in ["epmem", "smem"] {
        let memory_link = link(kernel, state, memory);
        link(kernel, memory_link, "command");
        link(kernel, memory_link, "result");
        if memory == "epmem" {
            let attribute = word(kernel, "present-id");
            kernel.post_fixed(memory_link, attribute, super::memories::present_id(kernel), SupportKind::Fixed);
        }
    }
}

pub(super) fn furnish_top_state(kernel: &mut Kernel) {
    furnish_state(kernel, 0);
    post_word(kernel, 0, "superstate", "nil", None);
    let io = link(kernel, kernel.state(0), "io");
    link(kernel, io, "input-link");
    link(kernel, io, "output-link");
}

/// Returns its link to its superstate.
pub(super) fn furnish_substate(kernel: &mut Kernel, level: Level, impasse: Impasse) -> ElementId {
    furnish_state(kernel, level);
    let (name, choices, attribute) = match impasse {
        Impasse::Tie => ("tie", "multiple", "operator"),
        Impasse::Conflict => ("conflict", "multiple", "operator"),
        Impasse::ConstraintFailure => ("constraint-failure", "none", "operator"),
        Impasse::Stuck => ("no-change", "none", "state"),
        Impasse::Unfinished => ("no-change", "none", "operator"),
    };
    let (role, [state, parent]) =
        (word(kernel, "superstate"), [level, level - 1].map(|it| kernel.goal(it).object.into()));
    let opening = kernel.nodes_mut().begin(Some(Arc::clone(&OPENING)), &[state, role.into(), parent], level);
    let superstate = post(kernel, level, role, parent, Some(opening));
    for (attribute, value) in [("impasse", name), ("choices", choices), ("attribute", attribute)] {
        post_word(kernel, level, attribute, value, None);
    }
    let exhaustion = kernel.nodes_mut().begin(None, &[], level);
    kernel.nodes_mut()[exhaustion].refusal = Some(Refusal::Exhaustion);
    post_word(kernel, level, "quiescence", "t", Some(exhaustion));
    superstate
}

/// Makes the operators of these proposals a substate's only values of `role`, and their number that of `count`.
pub(super) fn list(
    kernel: &mut Kernel,
    level: Level,
    superstate: ElementId,
    [role, count]: [&str; 2],
    proposals: &[ElementId],
) {
    let [role, count, link] = [role, count, "superstate"].map(|text| word(kernel, text));
    let operators: Vec<Value> = proposals.iter().map(|&proposal| kernel.memory()[proposal].value).collect();
    let total = Value::Int(operators.len() as i64);
    for (attribute, values) in [(role, &operators[..]), (count, &[total])] {
        for element in kernel.slot(level, attribute).into_iter().rev() {
            if !values.contains(&kernel.memory()[element].value) {
                kernel.unpost(element);
            }
        }
    }
    for (&proposal, operator) in proposals.iter().zip(operators) {
        if kernel.find(level, role, operator).is_none()
            && let Some(node) = kernel.record_role(proposal, level, role)
        {
            kernel.add_premise(node, superstate);
            let item = &mut kernel.nodes_mut()[node];
            item.rule = Some(Arc::clone(&LISTING));
            item.bindings.push(link.into());
            post(kernel, level, role, operator, Some(node));
        }
    }
    post(kernel, level, count, total, None);
}

/// Keeps an object that is only an attribute from being collected, by a hidden link beside the elements that have it.
pub(super) fn hold_attributes(kernel: &mut Kernel) {
    const HOLDS: Symbol = Symbol::WITHIN;
    let memory = kernel.memory();
    let changed = memory.added.iter().chain(&memory.removed).map(|&element| &memory[element]);
    let slots = changed.filter(|it| memory.place(memory.attribute_value(it.attribute)).is_some());
    for (object, attribute) in slots.map(|it| (it.object, it.attribute)).collect::<Vec<_>>() {
        let (memory, key) = (kernel.memory(), kernel.memory().attribute_value(attribute));
        match (memory.count(object, attribute), memory.find(object, Attribute::of(HOLDS), key)) {
            (0, Some(holder)) => kernel.unpost(holder),
            (1.., None) => kernel.post_fixed(object, HOLDS, key, SupportKind::Given),
            _ => {}
        }
    }
}

/// The object that the architecture hung from this one. Any that rules have put beside it are newer.
pub(super) fn architectural(object: Place, attribute: &str, kernel: &Kernel) -> Option<Place> {
    let (memory, attribute) = (kernel.memory(), Attribute::of(kernel.symbols().find(attribute)?));
    memory.place(memory[memory.slot(object, attribute).last()?].value)
}
