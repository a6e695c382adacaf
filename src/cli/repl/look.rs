//! The commands that show the agent, and ask it why.

use ruminate::{Cue, Explanation, Inspector, Point, files};

use super::commands::{known_rule, leading_count, unquoted};
use super::paths::destination;
use super::session::{Handled, Session, refusal};
use crate::cli::statement::Statement;
use crate::cli::words::split_word;

/// An answer is built by recursion, and one deeper than this could not be read anyway.
const DEEPEST: usize = 100;
const USUAL_RECALL: usize = 5;

pub(super) fn facts(session: &mut Session<'_>, pattern: &str) -> Handled {
    match pattern {
        "" => session.list(session.inspector().world(), "no facts"),
        _ => session.list(session.inspector().matching(pattern)?, "nothing matches"),
    }
}

pub(super) fn frames(session: &mut Session<'_>, name: &str) -> Handled {
    let frames = session
        .agent()
        .frames()
        .into_iter()
        .filter(|frame| name.is_empty() || frame.name.to_string() == unquoted(name));
    session.list(
        frames.map(|frame| frame.to_string()).collect(),
        if name.is_empty() { "no frames" } else { "no such frame" },
    )
}

pub(super) fn episodes(session: &mut Session<'_>, name: &str) -> Handled {
    match name {
        "" => session.list(session.inspector().episodes(), "no episodes"),
        _ => session
            .list(session.agent().episode(unquoted(name)).iter().map(ToString::to_string).collect(), "no such episode"),
    }
}

/// `recall [N] [FACT…] [require FACT…] [did OPERATOR] [before TIME] [after TIME]`
pub(super) fn recall(session: &mut Session<'_>, text: &str) -> Handled {
    let (count, text) = leading_count(text);
    let statement = Statement::of(text, false);
    let keywords = statement.words().filter(|(_, word)| ["require", "did", "before", "after"].contains(word));
    let clauses: Vec<_> = [(0, "")].into_iter().chain(keywords).chain([(statement.code.len(), "")]).collect();
    let mut cue =
        if text.is_empty() { session.agent().facts().into_iter().fold(Cue::new(), Cue::like) } else { Cue::new() };
    for pair in clauses.windows(2) {
        let (keyword, body) = (pair[0].1, statement.code[pair[0].0 + pair[0].1.len()..pair[1].0].trim());
        let time = || {
            body.parse().map_err(|_| refusal(format!("`{keyword}` needs an episode's number, as `episodes` shows it")))
        };
        let facts = || session.inspector().facts_in(body).map(Vec::into_iter);
        cue = match keyword {
            "before" => cue.before(time()?),
            "after" => cue.after(time()?),
            "did" => facts()?.fold(cue, Cue::did),
            "require" => facts()?.fold(cue, Cue::require),
            _ => facts()?.fold(cue, Cue::like),
        };
    }
    let found = session.agent().recall(&cue, count.unwrap_or(USUAL_RECALL));
    let lines = found.iter().map(|found| {
        let episode = &found.episode;
        format!(
            "{}. {}, with {:.0}% of the cue: {}",
            episode.time,
            episode.name,
            found.score * 100.0,
            episode.summary()
        )
    });
    session.list(lines.collect(), "no episode is like that")
}

pub(super) fn rules(session: &mut Session<'_>, text: &str) -> Handled {
    let mut inspector = session.inspector();
    let lines = inspector.rule_text(unquoted(text)).map_or_else(|| inspector.rules(text), |source| vec![source]);
    if lines.is_empty() && !text.is_empty() {
        known_rule(session, text)?;
    }
    session.list(lines, "no rules")
}

pub(super) fn learned(session: &mut Session<'_>, _: &str) -> Handled {
    let sources = session.agent().learned().into_iter().map(|rule| rule.source.trim_end().to_owned());
    session.list(sources.collect(), "nothing has been learned")
}

pub(super) fn weights(session: &mut Session<'_>, text: &str) -> Handled {
    let none = if text.is_empty() { "no weight has been updated" } else { "no such weight has been updated" };
    session.list(session.inspector().weights(text), none)
}

pub(super) fn goals(session: &mut Session<'_>, _: &str) -> Handled {
    session.list(session.inspector().goals(), "")
}

pub(super) fn agenda(session: &mut Session<'_>, _: &str) -> Handled {
    session.list(session.inspector().agenda(), "no match is waiting to fire")
}

pub(super) fn operators(session: &mut Session<'_>, _: &str) -> Handled {
    session.list(session.inspector().operators(), "no operator is suggested")
}

fn reasons_for(session: &Session<'_>, text: &str) -> Handled<Vec<Explanation>> {
    match leading_count(text) {
        (_, "") => Err(refusal("`why` needs a fact, an operator or a rule")),
        (depth, subject) => session.inspector().why(subject, depth.unwrap_or(Inspector::USUAL_DEPTH).clamp(1, DEEPEST)),
    }
}

pub(super) fn why(session: &mut Session<'_>, text: &str) -> Handled {
    reasons_for(session, text).map(|answers| show(session, &answers))
}

pub(super) fn why_not(session: &mut Session<'_>, subject: &str) -> Handled {
    session.agent().why_not(subject).map(|answers| show(session, &answers))
}

fn show(session: &mut Session<'_>, answers: &[Explanation]) {
    let (paint, mut was_cut) = (session.paint, false);
    for (branch, point) in answers.iter().flat_map(Explanation::lines) {
        let text = match point {
            Point::Fired { .. } | Point::Step { .. } => paint.notable(point),
            Point::Failed { .. } | Point::Clash { .. } | Point::Lost { .. } => paint.bad(point),
            Point::Selected { .. } => paint.good(point),
            _ => point.to_string(),
        };
        was_cut |= matches!(point, Point::Fired { is_cut: true, .. });
        session.say(format_args!("{}{text}", paint.faint(branch)));
    }
    if was_cut {
        session.remark("… marks where more is known: give a depth, as in `why 20 SUBJECT`");
    }
}

pub(super) fn graph(session: &mut Session<'_>, text: &str) -> Handled {
    let (path, question) = destination(session, text, files::Output::Graph)?;
    let dot = match split_word(question) {
        ("", "") => session.inspector().world_graph(),
        ("why", subject) => Explanation::graph(&reasons_for(session, subject)?),
        ("why-not", subject) => Explanation::graph(&session.agent().why_not(subject)?),
        _ => return Err(refusal("write `graph FILE`, `graph FILE why SUBJECT` or `graph FILE why-not SUBJECT`")),
    };
    files::write(&path, dot)?;
    session.remark(format_args!("wrote {}", path.display()));
    Ok(())
}
