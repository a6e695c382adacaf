//! The limits on an agent's size, and interrupts within a cycle.
//!
//! Memory is estimated from counts, never asked of the system, so a run always stops at the same place.

use super::firing::Member;
use super::{Engine, Stop};
use crate::matcher::{MatchRef, Overflow, RuleId};
use crate::memory::working::ElementId;
use crate::program::{Episode, Rule};
use crate::value::{Fact, Value};

/// An element or an object, with what the other modules note about it.
const BYTES_PER_FACT: usize = 128;
/// The agent is weighed again when it may have grown by this much.
const BYTES_BETWEEN_WEIGHINGS: usize = 1 << 20;
/// Fewer matches than this fire together without a weighing.
const LARGE_WAVE: usize = 256;

#[derive(Clone, Debug, Default)]
pub(super) struct Budget {
    /// Learned rules and stored episodes, which are never freed.
    long_term: usize,
    /// The lines and reports that the host has not taken.
    output: usize,
    unweighed: usize,
    /// The cycle of the last weighing.
    cycle: u64,
}

impl Budget {
    /// Notes a firing, which may have made this many facts.
    #[inline]
    pub fn note_firing(&mut self, effects: usize) {
        self.unweighed += (1 + effects) * BYTES_PER_FACT;
    }

    pub fn note_rule(&mut self, rule: &Rule) {
        self.keep(2500 + 700 * rule.size());
    }

    pub fn note_episode(&mut self, episode: &Episode) {
        let objects = episode.facts.objects.iter().chain(&episode.operator.objects);
        self.keep(800 + objects.map(|object| 130 + 80 * object.slots.len()).sum::<usize>());
    }

    fn keep(&mut self, bytes: usize) {
        self.long_term += bytes;
        self.unweighed += bytes;
    }
}

impl Engine {
    /// Notes a line or a report that is about to join the outbox. Writing them all as JSON takes its text twice more.
    pub(super) fn note_output(&mut self, bytes: usize) {
        if self.outbox.lines.is_empty() && self.outbox.reports.is_empty() {
            self.budget.output = 0;
        }
        self.budget.output += 100 + 3 * bytes;
        self.budget.unweighed += 100 + 3 * bytes;
    }

    pub(super) fn note_report(&mut self, row: &Fact) {
        self.note_output(row.bytes() / 2);
    }

    #[inline]
    pub(super) fn check_size(&mut self) -> Result<(), Stop> {
        if let Some((cause, rule)) = self.matcher.overflow() {
            return Err(self.overflow_stop(cause, rule));
        }
        if self.memory.size() > self.environment.limits.facts {
            return Err(self.limit_reached("facts", self.environment.limits.facts));
        }
        if self.budget.unweighed < BYTES_BETWEEN_WEIGHINGS { Ok(()) } else { self.weigh() }
    }

    #[cold]
    fn weigh(&mut self) -> Result<(), Stop> {
        if self.bytes() > self.environment.limits.memory {
            return Err(self.limit_reached("memory", format_args!("{} bytes", self.environment.limits.memory)));
        }
        self.budget.unweighed = 0;
        let is_long_cycle = std::mem::replace(&mut self.budget.cycle, self.counts.cycles) == self.counts.cycles;
        if is_long_cycle && self.matcher.is_interrupted() { Err(Stop::Interrupted) } else { Ok(()) }
    }

    fn bytes(&mut self) -> usize {
        let has_output = !(self.outbox.lines.is_empty() && self.outbox.reports.is_empty());
        let output = usize::from(has_output) * self.budget.output + 2 * self.outbox.unfinished_line.len();
        let events = self.outbox.events.as_ref().map_or(0, Vec::len) + self.select.deferred_count();
        let memories = self.memory.bytes() + self.semantic.bytes() + self.environment.symbols.bytes();
        let working = self.ledger.bytes() + self.wave.bytes() + 600 * events;
        self.matcher.bytes_with(memories + working + output + self.budget.long_term)
    }

    /// Refuses a wave that would not fit, before any of it has fired. If it is `simultaneous`, all its effects exist at once.
    #[inline]
    pub(super) fn make_room(&mut self, queue: impl Fn(&Self) -> &[MatchRef], simultaneous: bool) -> Result<(), Stop> {
        if queue(self).len() < LARGE_WAVE {
            return Ok(());
        }
        let (members, blamed) = (queue(self).len(), queue(self)[queue(self).len() / 2].rule);
        let (mut bindings, mut elements, mut actions) = (0, 0, 0);
        for known in queue(self).iter().map(|matched| &self.rules[matched.rule]) {
            bindings += known.rule.variables.len();
            elements += known.elements.len();
            actions += known.rule.actions.len() * usize::from(simultaneous);
        }
        let buffers = members * size_of::<Member>() + bindings * size_of::<Value>() + elements * size_of::<ElementId>();
        let needed = buffers.saturating_sub(self.wave.bytes()) + actions * 2 * BYTES_PER_FACT;
        if self.bytes() + needed > self.environment.limits.memory {
            return Err(self.overflow_stop(Overflow::Memory, blamed));
        }
        self.wave.members.reserve_exact(members);
        self.wave.bindings.reserve_exact(bindings);
        self.wave.elements.reserve_exact(elements);
        Ok(())
    }

    #[cold]
    fn overflow_stop(&self, cause: Overflow, rule: RuleId) -> Stop {
        let limits = &self.environment.limits;
        let limit = match cause {
            Overflow::Matches => format!("matches limit of {}", limits.matches),
            Overflow::Memory => format!("memory limit of {} bytes", limits.memory),
            Overflow::Work => format!("work limit of {} steps", limits.work),
            Overflow::Interrupt if self.matcher.is_interrupted() => return Stop::Interrupted,
            Overflow::Interrupt => {
                let message =
                    |name| format!("the run cannot go on: it was interrupted halfway through matching {name}");
                return Stop::Error(self.about_rules(&[rule], message));
            }
        };
        let error = self.about_rules(&[rule], |name| format!("rule {name} took the run past the {limit}"));
        Stop::Limit(error.help("conditions that share no variable multiply each other's matches"))
    }
}
