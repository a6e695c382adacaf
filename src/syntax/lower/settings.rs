//! Lowering settings, and blocks of them such as `activation { decay: 0.5 }`.

use super::Lowering;
use crate::program::{Advice, Nearness, SubgoalLearning, TieBreaker};
use crate::syntax::parse::{Form, Node};
use crate::syntax::report::Problem;
use crate::value::{Datum, Value};

const TIE_BREAKERS: [(&str, TieBreaker); 4] = [
    ("priority", TieBreaker::Priority),
    ("specificity", TieBreaker::Specificity),
    ("recency", TieBreaker::Recency),
    ("random", TieBreaker::Random),
];

impl Lowering<'_> {
    /// A later setting replaces an earlier one, so a file can overrule those that it uses.
    pub(super) fn setting(&mut self, node: &Node<'_>) {
        match node.form {
            Form::break_ties => {
                self.vocabulary.settings.tie_breakers = self.choices(node, "break ties by", &TIE_BREAKERS)
            }
            Form::learn_from => {
                let sources = self.choices(node, "learn from", &[("episodes", true), ("subgoals", false)]);
                let learning = &mut self.vocabulary.settings.learning;
                learning.from_episodes = sources.contains(&true);
                learning.from_subgoals =
                    if sources.contains(&false) { SubgoalLearning::Always } else { SubgoalLearning::Never };
            }
            Form::likeness => self.likeness(node.last()),
            Form::tuning => self.tuning(node),
            Form::nearness => self.nearness(node),
            Form::decision_time => {
                let time = node.last();
                let seconds = self.constant(time).and_then(|it| self.read_dial("takes", Dial::AtLeastZero, it, time));
                self.vocabulary.settings.decision_time = seconds.unwrap_or_default();
            }
            Form::irrelevant => {
                let kind = self.kind(&node.parts[1], "a kind");
                let names = node.all(Form::attributes).flat_map(Node::items);
                let attributes: Vec<_> = names.map(|name| self.symbol(name)).collect();
                let irrelevant = &mut self.vocabulary.settings.learning.irrelevant;
                if attributes.is_empty() {
                    irrelevant.push((kind, None));
                }
                irrelevant.extend(attributes.into_iter().map(|attribute| (kind, Some(attribute))));
            }
            _ => {}
        }
    }

    fn choices<T: Copy>(&mut self, node: &Node<'_>, setting: &str, options: &[(&str, T)]) -> Vec<T> {
        let names = || options.iter().map(|(name, _)| *name);
        let choose = |word: &Node<'_>| {
            let choice = options.iter().find(|(name, _)| *name == word.text);
            if choice.is_none() {
                let advice = Advice::nearest("", word.text, names()).unwrap_or_else(|| {
                    format!("the choices are `{}`", names().collect::<Vec<_>>().join("`, `")).into()
                });
                self.error(format!("cannot {setting} `{}`", word.text), word.span, "not one of the choices", advice);
            }
            choice.map(|(_, choice)| *choice)
        };
        node.all(Form::word).filter_map(choose).collect()
    }

    fn nearness(&mut self, node: &Node<'_>) {
        let (kind, names, distance) = (self.kind(&node.parts[1], "a kind"), &node.parts[2], node.last());
        if names.items().next().is_none() {
            self.error("this names no attribute", names.span, "", "write `likeness car { speed } within 10`");
        }
        let within = self.constant(distance).and_then(|it| self.read_dial("within", Dial::AtLeastZero, it, distance));
        for name in names.items() {
            let (attribute, nearness) = (self.symbol(name), &mut self.vocabulary.settings.learning.nearness);
            nearness.retain(|earlier| (earlier.kind, earlier.attribute) != (kind, attribute));
            nearness.extend(within.filter(|&within| within > 0.0).map(|within| Nearness { kind, attribute, within }));
        }
    }

    fn likeness(&mut self, node: &Node<'_>) {
        let Some(value) = self.constant(node) else { return };
        match value.as_float().filter(|share| (0.0..=1.0).contains(share)) {
            Some(share) => self.vocabulary.settings.learning.likeness = share,
            None => {
                let advice = "it is the share of an episode's features that the present must have, such as 0.5";
                self.error("`likeness` must be a number from 0 to 1", node.span, "out of range", advice);
            }
        }
    }
}

/// The values that a setting can have, besides `none`.
#[derive(Clone, Copy)]
pub(super) enum Dial {
    Number,
    AtLeastZero,
    /// From 0 to 1.
    Share,
    /// `true` or `false`, read as 1 or 0.
    Switch,
}

impl Dial {
    fn read(self, value: Value) -> Option<f64> {
        match self {
            Self::Number => value.as_float(),
            Self::AtLeastZero => value.as_float().filter(|&number| number >= 0.0),
            Self::Share => value.as_float().filter(|share| (0.0..=1.0).contains(share)),
            Self::Switch => [Value::FALSE, Value::TRUE].iter().position(|&it| it == value).map(|place| place as f64),
        }
    }

    fn wanted(self) -> &'static str {
        match self {
            Self::Number => "a number",
            Self::AtLeastZero => "a number that is 0 or more",
            Self::Share => "a number from 0 to 1",
            Self::Switch => "`true` or `false`",
        }
    }
}

impl Lowering<'_> {
    /// A later block replaces only the settings that it names.
    pub(super) fn tuning(&mut self, node: &Node<'_>) {
        match node.parts[0].text {
            "activation" => self.activation(node),
            "chunking" => self.chunking(node),
            "rewards" => self.rewards(node),
            other => unreachable!("the grammar has no settings for `{other}`"),
        }
    }

    fn activation(&mut self, node: &Node<'_>) {
        let dials = [
            ("decay", Dial::AtLeastZero),
            ("noise", Dial::AtLeastZero),
            ("threshold", Dial::Number),
            ("latency", Dial::AtLeastZero),
            ("spread", Dial::Number),
        ];
        for (name, value) in self.dials(node, &dials) {
            let settings = &mut self.vocabulary.settings.activation;
            *match name {
                "decay" => &mut settings.decay,
                "noise" => &mut settings.noise,
                "threshold" => &mut settings.threshold,
                "latency" => &mut settings.latency,
                _ => &mut settings.spread,
            } = value;
        }
    }

    fn chunking(&mut self, node: &Node<'_>) {
        for (name, value) in self.dials(node, &[("bottom-up", Dial::Switch), ("chance", Dial::Share)]) {
            let learning = &mut self.vocabulary.settings.learning;
            match name {
                "chance" => learning.chance = value,
                _ => learning.bottom_only = value == Some(1.0),
            }
        }
    }

    fn rewards(&mut self, node: &Node<'_>) {
        let dials = [
            ("rate", Dial::Share),
            ("discount", Dial::Share),
            ("explore", Dial::Share),
            ("noise", Dial::AtLeastZero),
            ("start", Dial::Number),
        ];
        for (name, value) in self.dials(node, &dials) {
            let settings = &mut self.vocabulary.settings.rewards;
            *match name {
                "rate" => &mut settings.rate,
                "discount" => &mut settings.discount,
                "explore" => &mut settings.explore,
                "noise" => &mut settings.noise,
                _ => &mut settings.start,
            } = value.unwrap_or(0.0);
        }
    }

    /// The settings that a block names, each with its value, or with `None` for `none`.
    pub(super) fn dials(
        &mut self,
        node: &Node<'_>,
        dials: &[(&'static str, Dial)],
    ) -> Vec<(&'static str, Option<f64>)> {
        let (block, names) = (node.parts[0].text, || dials.iter().map(|dial| dial.0));
        let mut found: Vec<(&str, _)> = Vec::new();
        for slot in node.last().items() {
            let (word, given) = (&slot.parts[0], slot.last());
            let Some(&(name, dial)) = dials.iter().find(|dial| dial.0 == word.text) else {
                let advice = Advice::nearest("", word.text, names()).unwrap_or_else(|| {
                    format!("its settings are `{}`", names().collect::<Vec<_>>().join("`, `")).into()
                });
                self.error(format!("`{block}` has no setting `{}`", word.text), word.span, "unknown", advice);
                continue;
            };
            if found.iter().any(|earlier| earlier.0 == name) {
                self.error(format!("`{name}` is set twice"), word.span, "set again here", "remove one of them");
            }
            if matches!(given.form, Form::slots | Form::value_list) {
                self.error(format!("`{name}` takes one value"), given.span, "", format!("give {}", dial.wanted()));
            } else if let Some(value) = self.constant(given) {
                let is_none = value.as_symbol().is_some_and(|word| self.symbols.text(word) == "none");
                found.push((name, if is_none { None } else { self.read_dial(name, dial, value, given) }));
            }
        }
        found
    }

    /// With `None`, an error has been reported.
    pub(super) fn read_dial(&mut self, name: &str, dial: Dial, value: Value, node: &Node<'_>) -> Option<f64> {
        let number = dial.read(value);
        if number.is_none() {
            let label = format!("this is `{}`", Datum::from_value(value, self.symbols).to_source());
            let problem = Problem::error(format!("`{name}` must be {}", dial.wanted()), node.span, label);
            self.report.add(problem);
        }
        number
    }
}
