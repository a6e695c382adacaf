//! The commands that change the agent.

use ruminate::ActError;

use super::commands::known_rule;
use super::model::{Model, only_defines};
use super::session::{Handled, Session};
use super::timeline::{Change, INPUT};
use crate::cli::console;

/// A larger load is only counted.
const MOST_NAMED: usize = 5;

pub(super) fn declare(session: &mut Session<'_>, text: &str) -> Handled {
    let loaded = session.agent_mut().load(INPUT, text)?;
    console::show(&loaded.warnings);
    if loaded.rules.len() > MOST_NAMED {
        session.remark(format_args!("defined {} rules", loaded.rules.len()));
    } else {
        for name in &loaded.rules {
            let verb = if loaded.replaced.contains(name) { "redefined" } else { "defined" };
            session.remark(format_args!("{verb} rule {name}"));
        }
    }
    let change = Change::Declare(text.into());
    session.timeline.now.edits.push(change.clone());
    session.settle();
    if loaded.files.is_empty() {
        session.timeline.note_change(change)
    } else {
        session.timeline.note_jump()
    }
    Ok(())
}

/// Takes actions at once: one time, or for each match of the conditions in `when … then …`.
pub(super) fn act(session: &mut Session<'_>, text: &str) -> Handled {
    session.agent_mut().keep_events(false);
    let has_matched = session.agent_mut().act(INPUT, text).inspect_err(|error| {
        // It may have drawn a random number, or stopped halfway through matching.
        if !matches!(error, ActError::Text(_)) {
            session.back(0);
        }
    })?;
    session.settle();
    if has_matched {
        session.timeline.note_change(Change::Act(text.into()));
    } else {
        session.remark("nothing matches");
        session.timeline.note_idle(Change::Act(text.into()));
    }
    Ok(())
}

pub(super) fn drop_rule(session: &mut Session<'_>, name: &str) -> Handled {
    let name = known_rule(session, name)?;
    session.agent_mut().remove_rule(name);
    session.timeline.now.edits.push(Change::Drop(name.into()));
    session.remark(format_args!("dropped rule {name}"));
    session.settle();
    session.timeline.note_change(Change::Drop(name.into()));
    Ok(())
}

pub(super) fn reset(session: &mut Session<'_>, _: &str) -> Handled {
    let edits = session.timeline.now.edits.clone();
    session.start_over(session.timeline.now.model.redefined(&edits, session.arguments)?)?;
    let is_soar = session.is_soar();
    for edit in edits.iter().filter(|edit| is_soar || !only_defines(edit)) {
        // A file that it uses may have changed or gone since.
        if let Err(error) = edit.make(session.agent_mut()) {
            console::show(error.diagnostics());
        }
    }
    session.timeline.now.edits = edits;
    session.remark("at the start again");
    session.settle();
    session.timeline.note_jump();
    Ok(())
}

pub(super) fn reload(session: &mut Session<'_>, _: &str) -> Handled {
    let had_edits = !session.timeline.now.edits.is_empty();
    session.start_over(Model::load(session.arguments)?)?;
    session.remark(if had_edits { "reloaded, without what was typed; `back` undoes this" } else { "reloaded" });
    session.settle();
    session.timeline.note_jump();
    Ok(())
}
