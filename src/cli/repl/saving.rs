//! The commands that save the whole agent and restore it.

use std::path::PathBuf;

use ruminate::Agent;
use ruminate::files::Output;

use super::paths::{destination, leading_path};
use super::session::{Handled, Session, prepare, refusal};

fn only((path, rest): (PathBuf, &str)) -> Handled<PathBuf> {
    if rest.is_empty() { Ok(path) } else { Err(refusal("name one file, in quotes if its path has spaces")) }
}

pub(super) fn save(session: &mut Session<'_>, text: &str) -> Handled {
    let path = only(destination(session, text, Output::SavedAgent)?)?;
    session.agent().save(&path).map_err(|error| refusal(error.to_string()))?;
    session.remark(format_args!("saved {}, at cycle {}", path.display(), session.agent().counts().cycles));
    Ok(())
}

pub(super) fn restore(session: &mut Session<'_>, text: &str) -> Handled {
    if session.arguments.memory.is_some() {
        return Err(refusal("a restored agent has memories of its own, so start the REPL without `--memory`"));
    }
    let path = only(leading_path(text))?;
    let mut agent = Agent::restore(&path).map_err(|error| refusal(error.to_string()))?;
    prepare(&mut agent);
    if let Some(encoding) = session.arguments.agent.load.conventions.encoding() {
        agent.set_encoding(encoding);
    }
    session.remark(format_args!("restored {}, at cycle {}", path.display(), agent.counts().cycles));
    *session.agent_mut() = agent;
    session.settle();
    session.timeline.note_jump();
    Ok(())
}
