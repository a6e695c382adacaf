//! The commands that change settings: `chunk`, `soar`, `decide` and `output`.

use std::str::FromStr;

use super::script::Word;
use super::{Mistake, unsupported};
use crate::program::{Exploration, Learning, Policy, Settings, Span, SubgoalLearning};
use crate::value::Symbols;

/// The words of a command that have yet to be read.
pub(super) struct CommandWords<'a> {
    pub rest: &'a [Word<'a>],
    /// The whole command.
    pub span: Span,
}

impl<'a> CommandWords<'a> {
    pub fn next(&mut self) -> Option<Word<'a>> {
        self.rest.split_off_first().copied()
    }

    pub fn required(&mut self, what: &str) -> Result<Word<'a>, Mistake> {
        self.next().ok_or_else(|| Mistake::new(format!("this command needs {what}"), self.span))
    }

    /// For a command that only affects display, whatever follows.
    pub fn skip(&mut self) {
        self.rest = &[];
    }

    pub fn finish(&self) -> Result<(), Mistake> {
        self.rest.first().map_or(Ok(()), |extra| {
            Err(Mistake::new("this command has a word too many", extra.span)
                .help("a command ends at a new line or `;`"))
        })
    }

    /// The next word, which may be any start of just one of these names.
    pub fn choice(&mut self, names: &[&'static str]) -> Result<Option<&'static str>, Mistake> {
        self.next().map(|word| complete(word, names)).transpose()
    }

    /// `None` where the command only asks for the setting.
    pub fn number<Number: FromStr>(
        &mut self,
        what: &str,
        is_fit: fn(&Number) -> bool,
    ) -> Result<Option<Number>, Mistake> {
        let read = |word: Word<'_>| {
            let number = word.text.parse().ok().filter(is_fit);
            number.ok_or_else(|| Mistake::new(format!("expected {what}, but found `{}`", word.text), word.span))
        };
        self.next().map(read).transpose()
    }

    pub fn count(&mut self, setting: &mut u32) -> Result<(), Mistake> {
        let count = self.number("a whole number above 0", |&count: &u64| count > 0)?;
        *setting = count.map_or(*setting, |count| count.try_into().unwrap_or(u32::MAX));
        Ok(())
    }

    pub fn fraction(&mut self, setting: &mut f64) -> Result<(), Mistake> {
        *setting = self.number("a number from 0 to 1", |number| (0.0..=1.0).contains(number))?.unwrap_or(*setting);
        Ok(())
    }

    pub fn switch(&mut self, setting: &mut bool) -> Result<(), Mistake> {
        let Some(word) = self.next() else { return Ok(()) };
        *setting = match word.text.trim_start_matches('-') {
            "on" | "enable" | "e" | "yes" => true,
            "off" | "disable" | "d" | "no" => false,
            other => return Err(Mistake::new(format!("expected `on` or `off`, but found `{other}`"), word.span)),
        };
        Ok(())
    }

    /// A switch that is supported only while it is off.
    fn off(&mut self, name: &str, reason: &str) -> Result<(), Mistake> {
        let mut on = false;
        self.switch(&mut on)?;
        if on { Err(unsupported::refuse(name, self.span, reason)) } else { Ok(()) }
    }
}

pub(super) fn complete(word: Word<'_>, names: &[&'static str]) -> Result<&'static str, Mistake> {
    let fitting: Vec<_> = names.iter().copied().filter(|name| name.starts_with(word.text)).collect();
    match fitting.as_slice() {
        _ if let Some(name) = fitting.iter().find(|name| **name == word.text) => Ok(name),
        [name] => Ok(name),
        [] => Err(Mistake::new(format!("`{}` is not a command or setting here", word.text), word.span)
            .suggest(word.text, names.iter().copied())),
        several => Err(Mistake::new(format!("`{}` is the start of several words", word.text), word.span)
            .help(format!("write one of `{}`", several.join("`, `")))),
    }
}

pub(super) const CHUNK: &[&str] = &[
    "always",
    "never",
    "only",
    "except",
    "flagged",
    "unflagged",
    "all-except",
    "enabled",
    "disabled",
    "off",
    "all",
    "none",
    "bottom-only",
    "naming-style",
    "max-chunks",
    "max-dupes",
    "interrupt",
    "explain-interrupt",
    "warning-interrupt",
    "singleton",
    "automatically-create-singletons",
    "add-ltm-links",
    "add-osk",
    "allow-local-negations",
    "allow-opaque",
    "lhs-repair",
    "rhs-repair",
    "stats",
    "help",
    "?",
];

pub(super) fn chunk(
    name: &str,
    words: &mut CommandWords<'_>,
    learning: &mut Learning,
    symbols: &mut Symbols,
) -> Result<(), Mistake> {
    learning.from_subgoals = match name {
        "always" | "enabled" | "all" => SubgoalLearning::Always,
        "never" | "disabled" | "off" | "none" => SubgoalLearning::Never,
        "only" | "flagged" => SubgoalLearning::OnlyAllowed,
        "except" | "unflagged" | "all-except" => SubgoalLearning::UnlessForbidden,
        "bottom-only" => return words.switch(&mut learning.bottom_only),
        "max-chunks" => return words.count(&mut learning.rules_per_cycle),
        "max-dupes" => return words.count(&mut learning.duplicates_per_cycle),
        "interrupt" => return words.switch(&mut learning.interrupts),
        "add-ltm-links" => return words.switch(&mut learning.links_concepts),
        "add-osk" => return words.switch(&mut learning.through_preferences),
        "allow-local-negations" => return words.switch(&mut learning.through_local_negations),
        "automatically-create-singletons" => return words.switch(&mut learning.merges_conditions),
        "singleton" => return singleton(words, learning, symbols),
        "lhs-repair" | "rhs-repair" => return words.choice(&["on"]).map(drop),
        "warning-interrupt" => {
            return words.off("chunk warning-interrupt", "`--trace` says why a rule was not learned");
        }
        // The rest concern names, or modules that are refused themselves.
        _ => {
            words.skip();
            return Ok(());
        }
    };
    Ok(())
}

fn singleton(words: &mut CommandWords<'_>, learning: &mut Learning, symbols: &mut Symbols) -> Result<(), Mistake> {
    const TYPES: &[&str] = &["any", "constant", "identifier", "operator", "state"];
    let removes =
        words.rest.first().is_some_and(|word| matches!(word.text, "-r" | "--remove")) && words.next().is_some();
    if words.choice(TYPES)?.is_some() {
        let attribute = symbols.intern(words.required("an attribute")?.text);
        complete(words.required("the type of the value")?, TYPES)?;
        learning.singletons.retain(|&other| other != attribute);
        if !removes {
            learning.singletons.push(attribute);
        }
    }
    Ok(())
}

/// The form that `chunk` has replaced.
pub(super) fn learn(words: &mut CommandWords<'_>, learning: &mut Learning) -> Result<(), Mistake> {
    const OPTIONS: [(&str, char); 13] = [
        ("--enable", 'e'),
        ("--on", 'e'),
        ("--disable", 'd'),
        ("--off", 'd'),
        ("--only", 'o'),
        ("--except", 'E'),
        ("--all-levels", 'a'),
        ("--bottom-up", 'b'),
        ("--local-negations", 'n'),
        ("--no-local-negations", 'N'),
        ("--desirability-prefs", 'p'),
        ("--no-desirability-prefs", 'P'),
        ("--list", 'l'),
    ];
    while let Some(word) = words.next() {
        let refusal = || {
            Mistake::new(format!("`learn` has no option `{}`", word.text), word.span).help("`chunk` has replaced it")
        };
        let letters: String = match word.text.strip_prefix('-').ok_or_else(refusal)? {
            long if long.starts_with('-') => {
                let name = complete(word, &OPTIONS.map(|option| option.0)).map_err(|_| refusal())?;
                OPTIONS.iter().filter(|option| option.0 == name).map(|option| option.1).collect()
            }
            letters => letters.to_owned(),
        };
        for letter in letters.chars() {
            match letter {
                'e' => learning.from_subgoals = SubgoalLearning::Always,
                'd' => learning.from_subgoals = SubgoalLearning::Never,
                'o' => learning.from_subgoals = SubgoalLearning::OnlyAllowed,
                'E' => learning.from_subgoals = SubgoalLearning::UnlessForbidden,
                'a' | 'b' => learning.bottom_only = letter == 'b',
                'n' | 'N' => learning.through_local_negations = letter == 'n',
                'p' | 'P' => learning.through_preferences = letter == 'p',
                'l' => {}
                _ => return Err(refusal()),
            }
        }
    }
    Ok(())
}

pub(super) const SOAR: &[&str] = &[
    "init",
    "stop",
    "version",
    "keep-all-top-oprefs",
    "max-elaborations",
    "max-goal-depth",
    "max-nil-output-cycles",
    "max-dc-time",
    "max-memory-usage",
    "max-gp",
    "stop-phase",
    "tcl",
    "timers",
    "wait-snc",
    "help",
    "?",
];

pub(super) fn soar(name: &str, words: &mut CommandWords<'_>, settings: &mut Settings) -> Result<(), Mistake> {
    match name {
        "max-elaborations" => words.count(&mut settings.waves_per_phase)?,
        "max-goal-depth" => {
            settings.goal_depth = words.number("a whole number above 0", |&depth| depth > 0)?.or(settings.goal_depth);
        }
        "max-nil-output-cycles" => {
            let cycles = words.number("a whole number above 0", |&cycles| cycles > 0)?;
            settings.cycles_without_output = cycles.or(settings.cycles_without_output);
        }
        "wait-snc" => words.switch(&mut settings.wait_when_stuck)?,
        "tcl" => words.off("soar tcl", "there is no Tcl")?,
        "max-dc-time" if words.rest.first().is_some_and(|word| !matches!(word.text, "0" | "-d" | "--disable")) => {
            return Err(unsupported::refuse("soar max-dc-time", words.span, "a run never depends on the clock"));
        }
        // Before a run, `init` has nothing to undo. The rest concern Soar's own command line and bookkeeping.
        _ => words.skip(),
    }
    Ok(())
}

pub(super) const DECIDE: &[&str] = &[
    "indifferent-selection",
    "numeric-indifferent-mode",
    "set-random-seed",
    "srand",
    "predict",
    "select",
    "help",
    "?",
];

pub(super) fn decide(name: &str, words: &mut CommandWords<'_>, settings: &mut Settings) -> Result<(), Mistake> {
    match name {
        "indifferent-selection" => indifferent_selection(words, &mut settings.exploration)?,
        "numeric-indifferent-mode" => {
            let mode = words.choice(&["--avg", "--average", "-a", "--sum", "-s"])?;
            settings.exploration.averages = mode.map_or(settings.exploration.averages, |mode| mode.contains('a'));
        }
        "set-random-seed" | "srand" => {
            settings.seed = words.number("a whole number", |_: &i128| true)?.map(|seed| seed as u64);
        }
        _ => {}
    }
    Ok(())
}

fn indifferent_selection(words: &mut CommandWords<'_>, exploration: &mut Exploration) -> Result<(), Mistake> {
    const OPTIONS: &[&str] = &[
        "--boltzmann",
        "-b",
        "--epsilon-greedy",
        "-g",
        "--softmax",
        "-x",
        "--first",
        "-f",
        "--last",
        "-l",
        "--epsilon",
        "-e",
        "--temperature",
        "-t",
        "--auto-reduce",
        "-a",
        "--reduction-policy",
        "-p",
        "--reduction-rate",
        "-r",
        "--stats",
        "-s",
    ];
    while let Some(option) = words.choice(OPTIONS)? {
        match option {
            "--boltzmann" | "-b" => exploration.policy = Policy::Boltzmann,
            "--epsilon-greedy" | "-g" => exploration.policy = Policy::EpsilonGreedy,
            "--softmax" | "-x" => exploration.policy = Policy::Proportional,
            "--first" | "-f" => exploration.policy = Policy::First,
            "--last" | "-l" => exploration.policy = Policy::Last,
            "--epsilon" | "-e" => words.fraction(&mut exploration.epsilon)?,
            "--temperature" | "-t" => {
                let temperature =
                    words.number("a number above 0", |&degrees: &f64| degrees > 0.0 && degrees.is_finite())?;
                exploration.temperature = temperature.unwrap_or(exploration.temperature);
            }
            "--auto-reduce" | "-a" => words.switch(&mut exploration.declines)?,
            "--reduction-policy" | "-p" | "--reduction-rate" | "-r" => {
                let decline = match complete(words.required("a parameter")?, &["epsilon", "temperature"])? {
                    "epsilon" => &mut exploration.epsilon_decline,
                    _ => &mut exploration.temperature_decline,
                };
                let Some(policy) = words.choice(&["exponential", "linear"])? else { continue };
                if matches!(option, "--reduction-policy" | "-p") {
                    decline.is_linear = policy == "linear";
                } else if policy == "linear" {
                    let step =
                        words.number("a number that is not below 0", |&step: &f64| step >= 0.0 && step.is_finite())?;
                    decline.step = step.unwrap_or(decline.step);
                } else {
                    words.fraction(&mut decline.factor)?;
                }
            }
            _ => words.skip(),
        }
    }
    Ok(())
}

pub(super) const OUTPUT: &[&str] = &[
    "enabled",
    "console",
    "callbacks",
    "agent-logs",
    "agent-writes",
    "log",
    "command-to-file",
    "echo-commands",
    "print-depth",
    "warnings",
    "help",
    "?",
];

pub(super) fn output(name: &str, words: &mut CommandWords<'_>, settings: &mut Settings) -> Result<(), Mistake> {
    match name {
        "agent-writes" => words.switch(&mut settings.writes)?,
        "enabled" => {
            let mut is_on = !settings.is_muted;
            words.switch(&mut is_on)?;
            settings.is_muted = !is_on;
        }
        "agent-logs" => {
            if let Some(channel) = words.number("a channel from 1 to 100", |channel| (1..=100).contains(channel))? {
                let mut is_on = !settings.silent_logs.contains(&channel);
                words.switch(&mut is_on)?;
                settings.silent_logs.retain(|&other| other != channel);
                if !is_on {
                    settings.silent_logs.push(channel);
                }
            }
        }
        _ => words.skip(),
    }
    Ok(())
}
