//! Line editing at a terminal: history, completion, and input over several lines.

use std::path::PathBuf;

use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Behavior, CompletionType, Config, Context, Editor};

use super::session::Session;
use super::watch::Shared;
use super::{PROMPT, commands};
use crate::cli::statement::{Statement, statements};
use crate::cli::{Status, console};

const REMEMBERED_LINES: usize = 1_000;

/// What the editor knows of the agent. It is brought up to date before each prompt.
#[derive(Default)]
struct Helper {
    is_soar: bool,
    rules: Vec<String>,
    /// Of rules, operators and kinds.
    names: Vec<String>,
    frames: Vec<String>,
    episodes: Vec<String>,
}

impl Helper {
    fn of(session: &Session<'_>) -> Self {
        // A long life holds too many memories to choose from a list.
        const MOST_MEMORIES: usize = 500;
        let agent = session.agent();
        let frames = if agent.size() < 500 * MOST_MEMORIES { agent.frames() } else { Vec::new() };
        Self {
            is_soar: session.is_soar(),
            rules: agent.rule_names().map(str::to_owned).collect(),
            names: session.inspector().names(),
            frames: frames.iter().map(|frame| frame.name.to_string()).collect(),
            episodes: agent.episodes().rev().take(MOST_MEMORIES).map(|episode| episode.name).collect(),
        }
    }

    /// The words that can follow these. `None` where a path does.
    fn choices(&self, before: &[&str]) -> Option<Vec<&str>> {
        fn texts(names: &[String]) -> Vec<&str> {
            names.iter().map(String::as_str).collect()
        }
        Some(match before {
            [] => commands::first_words(self.is_soar),
            ["graph" | "save" | "restore" | "use" | "source"] => return None,
            ["graph", _] => vec!["why", "why-not"],
            ["help"] => commands::all().map(|command| command.name).collect(),
            ["trace"] => vec!["on", "off"],
            ["break" | "unbreak"] => [texts(&self.rules), vec!["impasse", "learning"]].concat(),
            ["drop" | "rules"] | [.., "rule"] => texts(&self.rules),
            ["frames"] | [.., "known"] => texts(&self.frames),
            ["episodes"] => texts(&self.episodes),
            _ => texts(&self.names),
        })
    }
}

impl Completer for Helper {
    type Candidate = Pair;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<Pair>)> {
        let typed = line[..cursor]
            .rsplit(|next: char| next.is_whitespace() || "{([,".contains(next))
            .next()
            .unwrap_or_default();
        let start = cursor - typed.len();
        let Some(mut words) = self.choices(&line[..start].split_whitespace().collect::<Vec<_>>()) else {
            return FilenameCompleter::new().complete_path(line, cursor);
        };
        words.retain(|word| word.starts_with(typed));
        words.sort_unstable();
        words.dedup();
        Ok((
            start,
            words.into_iter().map(|word| Pair { display: word.to_owned(), replacement: format!("{word} ") }).collect(),
        ))
    }
}

impl Validator for Helper {
    fn validate(&self, context: &mut ValidationContext<'_>) -> rustyline::Result<ValidationResult> {
        let is_complete = statements(context.input(), self.is_soar).iter().all(Statement::is_complete);
        Ok(if is_complete { ValidationResult::Valid(None) } else { ValidationResult::Incomplete })
    }
}

impl Hinter for Helper {
    type Hint = String;
}

impl Highlighter for Helper {}

impl rustyline::Helper for Helper {}

fn history_file() -> Option<PathBuf> {
    let state = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let folder = state.or_else(|| Some(std::env::home_dir()?.join(".local/state")))?.join("ruminate");
    std::fs::create_dir_all(&folder).ok().map(|()| folder.join("history"))
}

pub(super) fn converse(shared: &Shared<'_>) -> Status {
    console::conclude(read_and_answer(shared).map_err(|error| format!("cannot use the terminal: {error}")))
}

fn read_and_answer(shared: &Shared<'_>) -> rustyline::Result<()> {
    let config = Config::builder().completion_type(CompletionType::List).behavior(Behavior::PreferTerm);
    let mut editor: Editor<Helper, FileHistory> =
        Editor::with_config(config.max_history_size(REMEMBERED_LINES)?.build())?;
    // A history that cannot be read or written is no reason not to work.
    let history = history_file();
    if let Some(path) = &history {
        drop(editor.load_history(path));
    }
    shared.lock().remark(concat!("Ruminate ", env!("CARGO_PKG_VERSION"), ". `help` lists the commands."));
    let mut has_stayed = false;
    while !shared.lock().is_over() {
        let prompt = shared.lock().question_prompt();
        if let Some(prompt) = prompt {
            editor.set_helper(None);
            match editor.readline(&prompt) {
                Err(ReadlineError::Interrupted | ReadlineError::Eof) => shared.lock().leave_question(),
                line => shared.lock().carry_on(&line?),
            }
            shared.lock().take_interrupt();
            continue;
        }
        editor.set_helper(Some(Helper::of(&shared.lock())));
        let text = match editor.readline(PROMPT) {
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => None,
            text => Some(text?),
        };
        if let Some(text) = &text
            && !text.trim().is_empty()
            && editor.add_history_entry(text.trim())?
            && let Some(path) = &history
        {
            drop(editor.append_history(path));
        }
        let mut session = shared.lock();
        for statement in statements(text.as_deref().unwrap_or("quit"), session.is_soar()) {
            // What is pasted after a `run` may hold its answers.
            if session.question_prompt().is_some() {
                session.carry_on(statement.text.trim());
            } else {
                session.carry_out(&statement);
            }
            if session.take_interrupt() || session.is_over() {
                break;
            }
        }
        // The person may be able to make room on the disk, or to save the agent elsewhere.
        if session.has_quit && !has_stayed && !session.try_to_save() {
            (session.has_quit, has_stayed) = (false, true);
            session.remark("mend that, or `save FILE`; quitting again leaves in any case");
        }
    }
    Ok(())
}
