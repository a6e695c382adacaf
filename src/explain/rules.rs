//! Where a rule came from, and why it does or does not fire.

use std::sync::Arc;

use super::chain::{Chain, Maker};
use super::mismatch::encloses;
use super::point::{Explanation, Point, first_few, note};
use super::words::{brief, counted, in_cycle};
use crate::cycle::Waiting;
use crate::history::{LearnedFrom, LearningLog, Source};
use crate::kernel::{Provenance, RuleBook};
use crate::matcher::RuleId;
use crate::program::{Condition, Persistence, Rule};
use crate::value::Value;

const MOST_EPISODES: usize = 8;
const SET_ASIDE: &str = "it is set aside, since it may not be true of the present rules";

impl Chain<'_, '_> {
    pub fn rule_point(&self, id: RuleId, state: impl Into<String>) -> Point {
        let rule = &self.inspector.kernel.rules()[id].source;
        Point::Rule { rule: rule.name.to_string(), place: self.inspector.place(rule.span), state: state.into() }
    }

    pub fn why_rule(&mut self, id: RuleId) -> Explanation {
        let kernel = self.inspector.kernel;
        let (rule, story) = (&kernel.rules()[id].source, self.inspector.agent.history.learning_of(id));
        let firings = kernel.firings_of(id).0;
        let fired = match firings {
            0 => "has not fired".to_owned(),
            1 => "has fired once".to_owned(),
            _ => format!("has fired {firings} times"),
        };
        let (state, mut reasons) = match (story, kernel.rules()[id].provenance) {
            (Some(story), _) => (format!("was learned {}, and {fired}", in_cycle(story.cycle)), self.story(story)),
            (None, Provenance::Template) => (format!("was written by `learn rule`, and {fired}"), self.author(id)),
            (None, _) if rule.origins.is_empty() => (fired, Vec::new()),
            (None, _) => (
                format!("was learned earlier, and {fired}"),
                rule.origins.iter().map(|origin| self.origin(origin, None)).collect(),
            ),
        };
        if self.inspector.is_set_aside(id) {
            reasons.push(note(SET_ASIDE));
        }
        reasons.extend(self.guards(id));
        if self.inspector.agent.learner.retired().contains(&id) {
            reasons.push(note("it was retired, when a later episode contradicted it or it led to no outcome"));
        }
        if let Some((place, _)) = self.inspector.agent.history.firings().find(|(_, deed)| deed.rule == id) {
            reasons.push(self.firing(Maker::logged(place), String::new()));
        }
        self.rule_point(id, state).because(reasons)
    }

    /// Which rule each guard of a chunk keeps out.
    fn guards(&mut self, id: RuleId) -> Vec<Explanation> {
        if self.inspector.kernel.rules()[id].source.chunk.is_none() {
            return Vec::new();
        }
        let chunk = self.inspector.written(id);
        let guard = |(place, rule): &(usize, Arc<str>)| {
            let text = self.inspector.excerpt(chunk.conditions.get(*place)?.span);
            Some(note(format!("guard: `{text}` keeps out rule {rule}")))
        };
        chunk.chunk.iter().flat_map(|header| &header.guards).filter_map(guard).collect()
    }

    /// A chunk is in no matcher, so it has no matches to tell of.
    fn why_not_chunk(&mut self, id: RuleId) -> Explanation {
        let mut chunk = Rule::clone(&self.inspector.written(id));
        let is_specific = chunk.conditions.iter().position(Condition::is_situation_test);
        chunk.conditions.truncate(is_specific.unwrap_or(usize::MAX));
        if self.inspector.is_set_aside(id) {
            return self.rule_point(id, "cannot fire").because(vec![note(SET_ASIDE)]);
        }
        if let Some(mismatch) = self.mismatch(&chunk, &chunk.conditions, vec![Value::UNBOUND; chunk.variables.len()]) {
            return self.rule_point(id, "does not match").because(vec![mismatch]);
        }
        let mut reasons =
            vec![note("a chunk fires only where its subgoal would open, and only if that ends the impasse")];
        if is_specific.is_some() {
            reasons.push(note("this one also needs the very situation that it was learned in"));
        }
        self.rule_point(id, "fits the facts").because(reasons)
    }

    fn story(&self, story: &LearningLog) -> Vec<Explanation> {
        let mut reasons = vec![note(format!("impasse: {}", story.impasse))];
        match &story.from {
            LearnedFrom::Episodes { recalled, kept, dropped, contrary } => {
                reasons.extend(first_few(recalled.iter().collect(), MOST_EPISODES, "episode", |(name, likeness)| {
                    self.origin(name, Some(*likeness))
                }));
                reasons.extend(
                    (*contrary > 0)
                        .then(|| note(format!("{} to the contrary, outweighed", counted(*contrary, "episode")))),
                );
                reasons.extend(
                    [(true, kept), (false, dropped)]
                        .map(|(are_kept, features)| Point::Features { are_kept, features: features.clone() }.alone()),
                );
            }
            LearnedFrom::Subgoal { steps, earlier } => {
                if *earlier > 0 {
                    reasons.push(note(counted(*earlier, "earlier step")));
                }
                reasons.extend(steps.iter().map(|step| {
                    let bindings =
                        step.bindings.iter().map(|(name, value)| (self.inspector.variable_name(name), brief(value)));
                    Point::Step { rule: step.rule.to_string(), bindings: bindings.collect() }.alone()
                }));
            }
        }
        reasons
    }

    /// What a name after `from` stands for.
    fn origin(&self, name: &str, likeness: Option<f64>) -> Explanation {
        match self.inspector.agent.episode(name) {
            Some(episode) => Point::Episode { summary: episode.summary(), episode: episode.name, likeness }.alone(),
            None if self.inspector.kernel.rules().named(name).is_some() => {
                note(format!("from a subgoal, in which rule {name} gave the result"))
            }
            None => note(format!("from {name}, which this agent does not have")),
        }
    }

    /// The rule whose `learn rule` action wrote this one.
    fn author(&self, id: RuleId) -> Vec<Explanation> {
        let rules = self.inspector.kernel.rules();
        let authors = rules.ids().filter(|&other| encloses(rules[other].source.span, rules[id].source.name_span));
        authors.map(|author| self.rule_point(author, "wrote it").alone()).collect()
    }

    pub fn why_not_rule(&mut self, id: RuleId) -> Explanation {
        let kernel = self.inspector.kernel;
        if kernel.rules()[id].source.chunk.is_some() && kernel.rules().contains(id) {
            return self.why_not_chunk(id);
        }
        if !kernel.rules().contains(id) {
            return self.rule_point(id, "was retired, when an episode contradicted it or it led to no outcome").alone();
        }
        let last = self
            .inspector
            .agent
            .history
            .firings()
            .find(|(_, deed)| deed.rule == id)
            .map(|(_, deed)| in_cycle(deed.cycle));
        let matcher = self.inspector.scratch().kernel.matcher();
        let matches: Vec<_> = matcher.matches(id).collect();
        let is_waiting = matches.iter().any(|&matched| matcher.is_ready(matched));
        if matches.is_empty() {
            let rule = self.inspector.written(id);
            let reasons = self.mismatch(&rule, &rule.conditions, vec![Value::UNBOUND; rule.variables.len()]);
            let state =
                last.map_or("does not match".to_owned(), |last| format!("no longer matches; it last fired {last}"));
            return self.rule_point(id, state).because(reasons.into_iter().collect());
        }
        if is_waiting {
            let reasons = self.turn(id);
            return self.rule_point(id, "matches, and is waiting to fire").because(reasons);
        }
        let matched = if matches.len() == 1 { "one match".to_owned() } else { format!("{} matches", matches.len()) };
        if kernel.rules()[id].rule.persistence == Persistence::Lasting {
            let state = format!(
                "has already fired for its {matched}{}",
                last.map(|last| format!(", last {last}")).unwrap_or_default()
            );
            return self
                .rule_point(id, state)
                .because(vec![note("a match fires again only after something that it tested has changed")]);
        }
        let suggests = |source: &Source| source.holder.is_some_and(|holder| holder.rule == id);
        let operators = self.present_operators(|contender| contender.suggestions.iter().any(suggests));
        self.rule_point(id, format!("has fired, and has {matched} now")).because(operators)
    }

    /// What goes before a rule's first waiting match.
    fn turn(&mut self, id: RuleId) -> Vec<Explanation> {
        let waiting = self.inspector.waiting();
        let Some(place) = waiting.iter().position(|waiting| waiting.matched.rule == id) else { return Vec::new() };
        let (first, own) = (&waiting[0], &waiting[place]);
        let Some(cause) = precedence(first, own, self.inspector.kernel.rules()).filter(|_| place > 0) else {
            let proviso = if own.level > 0 { ", unless a higher state has a choice to make first" } else { "" };
            return vec![note(format!("it fires in the next cycle{proviso}"))];
        };
        let text = format!("goes first: {cause}");
        let ahead = (place > 1).then(|| note(format!("{place} matches are ahead of it")));
        [self.rule_point(first.matched.rule, text).alone()].into_iter().chain(ahead).collect()
    }
}

/// Why one match goes before another. `None` if they fire together.
fn precedence(first: &Waiting, other: &Waiting, book: &RuleBook) -> Option<String> {
    if first.level < other.level {
        return Some("it belongs to a higher state".to_owned());
    }
    if first.applies && !other.applies {
        return Some("it applies the selected operator".to_owned());
    }
    let [earlier, later] = [first, other].map(|waiting| book[waiting.matched.rule].source.module.as_deref());
    let (first, other) = first.rank.as_ref().zip(other.rank.as_ref())?;
    let number = |value: Value| value.as_float().unwrap_or_default();
    Some(match () {
        () if let Some(later) = later.filter(|_| earlier != later) => match earlier {
            Some(earlier) => format!("its module, {earlier}, comes before {later}"),
            None => format!("it is in no module, and so comes before {later}"),
        },
        () if first.priority != other.priority => {
            format!(
                "its priority is {} against {}",
                number(first.priority.number.value()),
                number(other.priority.number.value())
            )
        }
        () if first.specificity.0 != other.specificity.0 => {
            format!("it makes {} against {}", counted(first.specificity.0, "test"), other.specificity.0)
        }
        () if first.specificity != other.specificity => "more of its tests narrow a value down".to_owned(),
        () if first.recency != other.recency => "it matches newer facts".to_owned(),
        () => "it comes earlier in the file".to_owned(),
    })
}
