//! The table of commands, and telling a command from a declaration or an action.

use ruminate::{Diagnostic, Language};

use super::session::{Handled, Session, refusal};
use super::{change, look, running, saving};
use crate::cli::statement::Statement;
use crate::cli::words::split_word;

pub(super) struct Command {
    pub name: &'static str,
    /// Empty for one that takes none.
    arguments: &'static str,
    summary: &'static str,
    run: fn(&mut Session<'_>, &str) -> Handled,
}

macro_rules! commands {
    ($($name:literal $arguments:literal $summary:literal => $run:path,)*) => {
        &[$(Command { name: $name, arguments: $arguments, summary: $summary, run: $run }),*]
    };
}

const GROUPS: [(&str, &[Command]); 5] = [
    (
        "Look",
        commands![
            "facts" "[PATTERN]" "working memory, or the matches of any conditions" => look::facts,
            "frames" "[NAME]" "semantic memory" => look::frames,
            "episodes" "[NAME]" "a line for each episode, or one in full" => look::episodes,
            "recall" "[N] [CUE]" "the episodes most like some facts, or like the present" => look::recall,
            "rules" "[TEXT]" "the rules whose names hold the text, or one rule's source" => look::rules,
            "learned" "" "the source of the rules learned so far" => look::learned,
            "weights" "[TEXT]" "the weights that rewards have updated" => look::weights,
            "goals" "" "the goal stack" => look::goals,
            "agenda" "" "the matches that are waiting to fire, in order" => look::agenda,
            "operators" "" "the suggested operators, with each preference and score term" => look::operators,
        ],
    ),
    (
        "Ask",
        commands![
            "why" "[DEPTH] SUBJECT" "the rules and facts behind a fact, an operator or a rule" => look::why,
            "why-not" "SUBJECT" "the condition that fails, or what it lost to" => look::why_not,
            "graph" "FILE [why…]" "write working memory, or an answer, as Graphviz DOT" => look::graph,
        ],
    ),
    (
        "Run",
        commands![
            "step" "[N]" "run N cycles, and trace them" => running::step,
            "run" "" "run until a stop, a breakpoint or Ctrl-C" => running::run,
            "back" "[N]" "undo N cycles or changes" => running::back,
            "break" "[RULE|impasse|learning]" "set a breakpoint, or list them" => running::set_breakpoint,
            "unbreak" "[RULE|impasse|learning]" "clear a breakpoint, or all" => running::clear_breakpoint,
            "trace" "[on|off]" "whether `run` traces too" => running::trace,
        ],
    ),
    (
        "Change",
        commands![
            "drop" "RULE" "remove a rule" => change::drop_rule,
            "reset" "" "start again, keeping the declarations that were typed" => change::reset,
            "reload" "" "start again, from the files as they are now" => change::reload,
            "save" "FILE" "write the whole agent to a file" => saving::save,
            "restore" "FILE" "go on from a saved agent instead" => saving::restore,
        ],
    ),
    (
        "Other",
        commands![
            "help" "[COMMAND]" "this list, or one line of it" => help,
            "quit" "" "leave; so does Ctrl-D" => quit,
        ],
    ),
];

const TYPING: &str = "\
Anything else is a declaration, which replaces any of the same name, or a lasting action:
  rule greet { when guest { name: ?n } then print \"hello, {?n}\" }
  add guest { name: Ada }
  when ?g = guest then set ?g { name: Grace }";

pub(super) fn all() -> impl Iterator<Item = &'static Command> {
    GROUPS.iter().flat_map(|(_, commands)| commands.iter())
}

/// The words that can start a statement.
pub(super) fn first_words(is_soar: bool) -> Vec<&'static str> {
    let (language, others): (_, &[&str]) = if is_soar { (Language::Soar, &[]) } else { (Language::Rules, &["when"]) };
    let of_language = [language.declaration_words(), language.action_words(), others];
    all().map(|command| command.name).chain(of_language.concat()).collect()
}

pub(super) fn dispatch(session: &mut Session<'_>, statement: &Statement) -> Handled {
    let words: Vec<_> = statement.words().map(|(_, word)| word).collect();
    let is_recall_action = matches!(words[..], ["recall", .., "as", _] | ["recall", .., "as", "local" | "outer", _]);
    let (is_soar, code, statement) = (session.is_soar(), &statement.code, statement.text.trim());
    let (word, rest) = split_word(code);
    let is_declaration = match (word, split_word(rest)) {
        ("facts", _) => rest.starts_with('{'),
        ("break", (second, more)) => second == "ties" && !more.is_empty(),
        ("learn", (second, _)) => second != "rule",
        _ => Language::Rules.declaration_words().contains(&word),
    };
    match all().find(|command| command.name == if word == "exit" { "quit" } else { word }) {
        _ if code.trim().is_empty() => Ok(()),
        _ if is_declaration && !is_soar => change::declare(session, statement),
        _ if is_recall_action => change::act(session, statement),
        Some(command) if command.arguments.is_empty() && !rest.is_empty() => {
            Err(refusal(format!("`{word}` takes nothing after it")))
        }
        Some(command)
            if rest.is_empty() && command.arguments.trim_start_matches("[DEPTH] ").starts_with(char::is_alphabetic) =>
        {
            Err(refusal(format!("write it as `{word} {}`", command.arguments)))
        }
        Some(command) => (command.run)(session, rest),
        None if is_soar => {
            change::declare(session, statement).map_err(|error| advice(word, true).map_or(error, Into::into))
        }
        None if Language::Rules.action_words().contains(&word) || word == "when" || word.starts_with('?') => {
            change::act(session, statement)
        }
        None => Err(advice(word, false).unwrap_or_else(|| unknown(word).help("`help` lists the commands")).into()),
    }
}

fn unknown(word: &str) -> Diagnostic {
    Diagnostic::error(format!("`{word}` is not a command, and starts no declaration or action"))
}

/// An error that names what was probably meant.
fn advice(word: &str, is_soar: bool) -> Option<Diagnostic> {
    let words = Some(first_words(is_soar)).filter(|words| !words.contains(&word))?;
    Diagnostic::did_you_mean(word, words).map(|advice| unknown(word).help(advice))
}

fn help(session: &mut Session<'_>, name: &str) -> Handled {
    let paint = session.paint;
    let line = |command: &Command| {
        let padding = 32_usize.saturating_sub(command.name.len());
        format!("  {} {:padding$}{}", paint.notable(command.name), command.arguments, command.summary)
    };
    if !name.is_empty() {
        let command = all()
            .find(|command| command.name == name)
            .ok_or_else(|| refusal(format!("there is no command `{name}`")))?;
        session.say(line(command));
        return Ok(());
    }
    for (group, commands) in GROUPS {
        session.say(group);
        commands.iter().for_each(|command| session.say(line(command)));
    }
    session.say(if session.is_soar() {
        "Anything else is read as a line of a Soar file, such as `sp {…}` or `source FILE`."
    } else {
        TYPING
    });
    Ok(())
}

fn quit(session: &mut Session<'_>, _: &str) -> Handled {
    session.has_quit = true;
    Ok(())
}

/// A leading whole number, if there is one, and what follows it.
pub(super) fn leading_count(text: &str) -> (Option<usize>, &str) {
    let (word, rest) = split_word(text);
    word.parse().map_or((None, text), |count| (Some(count), rest))
}

/// A name without the quotes that it may need in a rule file.
pub(super) fn unquoted(name: &str) -> &str {
    name.strip_prefix('"').and_then(|name| name.strip_suffix('"')).unwrap_or(name)
}

/// Checks that there is a rule of this name.
pub(super) fn known_rule<'n>(session: &Session<'_>, name: &'n str) -> Handled<&'n str> {
    let (agent, name) = (session.agent(), unquoted(name));
    if agent.has_rule(name) {
        return Ok(name);
    }
    let error = Diagnostic::error(format!("there is no rule `{name}`"));
    match Diagnostic::did_you_mean(name, agent.rule_names()) {
        Some(advice) => Err(error.help(advice).into()),
        None => Err(error.into()),
    }
}
