//! The commands that move through time, and breakpoints.

use std::fmt;

use ruminate::{Event, EventKind, Question, Stop};

use super::commands::{known_rule, unquoted};
use super::session::{Handled, Session, refusal};
use super::timeline::State;
use crate::cli::trace::indented;
use crate::cli::words::{counted, list, split_word};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Breakpoint {
    Rule(String),
    Impasse,
    Learning,
}

impl Breakpoint {
    /// `rule impasse` is a rule of that name.
    fn named(text: &str) -> Self {
        match split_word(text) {
            ("impasse", "") => Self::Impasse,
            ("learning", "") => Self::Learning,
            ("rule", name) if !name.is_empty() => Self::Rule(unquoted(name).to_owned()),
            _ => Self::Rule(unquoted(text).to_owned()),
        }
    }

    fn is_hit_by(&self, event: &Event) -> bool {
        match (self, &event.kind) {
            (Self::Rule(name), EventKind::Fired { rule, .. }) => name == rule,
            (Self::Impasse, EventKind::Impasse { .. }) => true,
            (Self::Learning, kind) => matches!(kind, EventKind::Learned { .. } | EventKind::Retired { .. }),
            _ => false,
        }
    }
}

impl fmt::Display for Breakpoint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rule(name) => write!(out, "rule {name}"),
            Self::Impasse => out.write_str("impasse"),
            Self::Learning => out.write_str("learning"),
        }
    }
}

fn count(text: &str) -> Handled<u64> {
    if text.is_empty() {
        Ok(1)
    } else {
        text.parse().map_err(|_| refusal(format!("`{text}` is not a number of cycles")))
    }
}

pub(super) fn step(session: &mut Session<'_>, cycles: &str) -> Handled {
    count(cycles).map(|cycles| session.go(cycles, true))
}

pub(super) fn run(session: &mut Session<'_>, _: &str) -> Handled {
    session.go(u64::MAX, session.is_tracing);
    Ok(())
}

/// A `run` or a `step` that is under way.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    /// The count of cycles at which it ends.
    end: u64,
    traces: bool,
    /// How many rules had been learned before it.
    learned: usize,
}

/// Why no other cycle follows.
enum Pause {
    Question,
    Ending(String),
}

impl Session<'_> {
    fn go(&mut self, cycles: u64, traces: bool) {
        let end = self.agent().counts().cycles.saturating_add(cycles);
        let learned = self.agent().learned_names().len();
        self.go_on(Stretch { end, traces, learned });
    }

    /// What to show for the next line, if that is to be an answer.
    pub fn question_prompt(&self) -> Option<String> {
        self.paused.and(self.agent().question()).map(|question| format!("{question} "))
    }

    pub fn answer(&mut self, line: &str) {
        match self.agent_mut().answer(line) {
            Ok(()) => self.timeline.note_answer(line),
            Err(error) => return self.remark(error.message()),
        }
        if let Some(stretch) = self.paused.take() {
            self.go_on(stretch);
        }
    }

    /// Leaves the question open, so that the agent can be looked at.
    pub fn leave_question(&mut self) {
        self.paused = None;
        self.remark("the question waits; `run` or `step` asks it again");
    }

    /// Answers from `--answers`, and says whether a line was left for that.
    fn answer_from_file(&mut self) -> bool {
        let State { agent, answers, .. } = &mut self.timeline.now;
        let question = agent.question().map(Question::to_string).unwrap_or_default();
        let Some(line) = answers.as_mut().and_then(|answers| answers.give(agent)).map(str::to_owned) else {
            return false;
        };
        self.timeline.note_answer(&line);
        self.say(format_args!("{question} {line}"));
        true
    }

    fn go_on(&mut self, stretch: Stretch) {
        let Stretch { end, traces, learned } = stretch;
        let keeps_events = traces || !self.breakpoints.is_empty();
        self.agent_mut().keep_events(keeps_events);
        let ending = loop {
            if self.agent().counts().cycles >= end {
                return;
            }
            match self.cycle(traces) {
                Some(Pause::Ending(ending)) => break ending,
                // A holding rule may ask at the end of the last cycle. Its answer is part of the next.
                Some(Pause::Question) if self.agent().counts().cycles < end && !self.answer_from_file() => {
                    return self.paused = Some(stretch);
                }
                _ => {}
            }
        };
        let (all, counts) = (self.agent().learned_names(), self.agent().counts());
        let count = all.len() - learned;
        let mut names: Vec<_> = all.rev().take(count).collect();
        names.reverse();
        let news = if names.is_empty() || traces { String::new() } else { format!("; learned {}", list(&names)) };
        let (decisions, impasses) = (counted(counts.decisions, "decision"), counted(counts.impasses, "impasse"));
        self.remark(format_args!(
            "{ending}, after {}, {decisions} and {impasses}{news}",
            counted(counts.cycles, "cycle")
        ));
    }

    /// Runs one cycle and shows it. Says why no other should follow, if none should.
    fn cycle(&mut self, traces: bool) -> Option<Pause> {
        if self.is_interrupted() {
            return Some(Pause::Ending("stop: interrupted".to_owned()));
        }
        let before = self.agent().counts().cycles;
        let stop = self.timeline.advance();
        let has_cycled = self.agent().counts().cycles > before;
        let events = self.agent_mut().take_events();
        let hit =
            self.breakpoints.iter().find(|breakpoint| events.iter().any(|event| breakpoint.is_hit_by(event))).cloned();
        if traces || hit.is_some() {
            self.agent_mut().take_transcript();
            self.show_trace(&events, has_cycled);
        }
        self.show_output();
        self.autosave_after_cycle();
        let at_breakpoint = hit.map(|hit| Pause::Ending(format!("breakpoint: {hit}")));
        if let Some(Stop::Question(_)) = stop {
            return at_breakpoint.or(Some(Pause::Question));
        }
        if let Some(cause) = stop.as_ref().and_then(Stop::diagnostic) {
            self.say(cause.render(self.paint.is_on()));
        }
        stop.map(|stop| Pause::Ending(format!("stop: {}", stop.name()))).or(at_breakpoint)
    }

    fn show_trace(&mut self, events: &[Event], has_cycled: bool) {
        let mut lines: Vec<_> = events.iter().map(indented).collect();
        if lines.is_empty() && has_cycled {
            lines.push(
                if self.is_soar() { "wait" } else { "choose   no operator is ahead, so those left become candidates" }
                    .to_owned(),
            );
        }
        let mut number = self.agent().counts().cycles.to_string();
        for line in lines.iter().flat_map(|line| line.split('\n')) {
            self.say(format_args!("{} {line}", self.paint.faint(format_args!("{:>3}", std::mem::take(&mut number)))));
        }
    }
}

pub(super) fn back(session: &mut Session<'_>, steps: &str) -> Handled {
    let steps = count(steps)?;
    let gone = session.back(steps);
    let limit = match (gone < steps, session.timeline.is_at_start()) {
        (false, _) => "",
        (true, true) => ", where the session began",
        (true, false) => ", the earliest that is still kept",
    };
    session.remark(format_args!("back at cycle {}{limit}", session.agent().counts().cycles));
    Ok(())
}

pub(super) fn set_breakpoint(session: &mut Session<'_>, name: &str) -> Handled {
    if name.is_empty() {
        return session.list(session.breakpoints.iter().map(Breakpoint::to_string).collect(), "no breakpoints");
    }
    let breakpoint = Breakpoint::named(name);
    if let Breakpoint::Rule(name) = &breakpoint {
        known_rule(session, name)?;
    }
    if !session.breakpoints.contains(&breakpoint) {
        session.breakpoints.push(breakpoint);
    }
    Ok(())
}

pub(super) fn clear_breakpoint(session: &mut Session<'_>, name: &str) -> Handled {
    let breakpoint = Breakpoint::named(name);
    if !name.is_empty() && !session.breakpoints.contains(&breakpoint) {
        return Err(refusal(format!("there is no breakpoint on {breakpoint}")));
    }
    session.breakpoints.retain(|other| !name.is_empty() && *other != breakpoint);
    Ok(())
}

pub(super) fn trace(session: &mut Session<'_>, setting: &str) -> Handled {
    session.is_tracing = match setting {
        "" | "on" => true,
        "off" => false,
        _ => return Err(refusal("write `trace on` or `trace off`")),
    };
    Ok(())
}
