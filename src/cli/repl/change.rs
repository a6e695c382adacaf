//! The commands that change the agent.

use std::sync::Arc;

use super::commands::known_rule;
use super::session::{Outcome, Session, compile};
use super::timeline::Edit;
use crate::Diagnostic;
use crate::cli::console;
use crate::explain::split_word;
use crate::program::Persistence;

/// What diagnostics call typed text.
const INPUT: &str = "input";
/// The rule that typed actions are wrapped in.
const TYPED: &str = "(typed)";
/// A larger load is only counted.
const MOST_NAMED: usize = 5;

pub(super) fn declare(session: &mut Session<'_>, text: &str) -> Outcome {
    let before = Arc::clone(&session.agent().engine.rules);
    console::show(&session.agent_mut().load_text(INPUT, text)?);
    let after = &session.agent().engine.rules;
    let news = after.ids().filter_map(|rule| {
        let name = &after[rule].source.name;
        let old = before.named(name);
        (old != Some(rule)).then(|| format!("{} rule {name}", if old.is_some() { "redefined" } else { "defined" }))
    });
    let news: Vec<_> = news.collect();
    match news.len() {
        ..=MOST_NAMED => news.into_iter().for_each(|line| session.remark(line)),
        count => session.remark(format_args!("defined {count} rules")),
    }
    session.timeline.now.edits.push(Edit::Declare(text.into()));
    session.commit();
    Ok(())
}

/// Takes actions at once: one time, or for each match of the conditions in `when … then …`.
pub(super) fn act(session: &mut Session<'_>, text: &str) -> Outcome {
    act_as_rule(session, text).map_err(|error| error.without_wrapper(TYPED, text))
}

fn act_as_rule(session: &mut Session<'_>, text: &str) -> Outcome {
    let has_conditions = split_word(text).0 == "when";
    // On a copy, so that a mistake leaves no trace.
    let mut agent = session.agent().clone();
    agent.load_text(INPUT, format!("rule \"{TYPED}\" {{ {}\n{text}\n}}", if has_conditions { "" } else { "then" }))?;
    let rule = agent
        .engine
        .rules
        .named(TYPED)
        .filter(|&rule| agent.engine.rules[rule].rule.persistence == Persistence::Lasting);
    let rule = rule.ok_or_else(|| {
        Diagnostic::error("that holds only while a rule matches, so it cannot be typed alone")
            .help("put it in a rule: `rule NAME { then … }`")
    })?;
    let has_matched = match agent.engine.fire_once(rule) {
        Ok(matches) => matches > 0,
        // A `halt` is a stop, but no failure.
        Err(stop) => stop.into_result().map(|_| true)?,
    };
    if !has_matched {
        session.remark("nothing matches");
        return Ok(());
    }
    *session.agent_mut() = agent;
    session.commit();
    Ok(())
}

pub(super) fn drop_rule(session: &mut Session<'_>, name: &str) -> Outcome {
    let name = known_rule(session, name)?;
    session.agent_mut().remove_rule(name);
    session.timeline.now.edits.push(Edit::Drop(name.into()));
    session.remark(format_args!("dropped rule {name}"));
    session.commit();
    Ok(())
}

pub(super) fn reset(session: &mut Session<'_>, _: &str) -> Outcome {
    let (program, edits) = (session.timeline.now.program.clone(), session.timeline.now.edits.clone());
    session.start_over(program)?;
    for edit in &edits {
        match edit {
            // A file that it uses may have changed or gone since.
            Edit::Declare(text) => {
                if let Err(error) = session.agent_mut().load_text(INPUT, &**text) {
                    console::show(error.diagnostics());
                }
            }
            Edit::Drop(name) => _ = session.agent_mut().remove_rule(name),
        }
    }
    session.timeline.now.edits = edits;
    session.remark("at the start again");
    session.commit();
    Ok(())
}

pub(super) fn reload(session: &mut Session<'_>, _: &str) -> Outcome {
    let had_edits = !session.timeline.now.edits.is_empty();
    session.start_over(compile(session.arguments)?)?;
    session.remark(if had_edits { "reloaded, without what was typed; `back` undoes this" } else { "reloaded" });
    session.commit();
    Ok(())
}
