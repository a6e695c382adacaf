//! Taking snapshots of the top state, and the commands of `^epmem`: `query`, `retrieve`, `next` and `previous`.

use std::cell::Cell;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::answer::Answer;
use super::{StateLinks, elements, word_of};
use crate::cycle::soar::link_named;
use crate::kernel::{Kernel, Stop};
use crate::memory::episodic::{GraphCue, Likeliest, SNAPSHOT_ROOT, SnapshotQuery, Time};
use crate::memory::semantic::{concept_of, reference, referent};
use crate::memory::working::{Attribute, ElementId, Level, Place, Tag};
use crate::program::{Episode, Trigger};
use crate::value::{ObjectId, Scene, SceneObject, Symbol, Value};

/// The attribute that a snapshot has for a proposed operator.
const PROPOSED: &str = "operator*";
/// The attribute by which an object of a snapshot refers to its concept.
const CONCEPT: &str = "@";

/// The number that the next episode will have.
pub(in crate::cycle::soar) fn present_id(kernel: &Kernel) -> Value {
    Value::Int(kernel.episodic().last_number().saturating_add(1).cast_signed())
}

/// All that an object leads to.
struct Graph {
    scene: Scene,
    /// The original of each of the scene's objects.
    objects: IndexSet<Place, FxBuildHasher>,
}

impl Graph {
    fn read(root: Place, excluded: &[Symbol], kernel: &mut Kernel) -> Self {
        let [kind, proposed] = [SNAPSHOT_ROOT, PROPOSED].map(|word| kernel.environment_mut().symbols.intern(word));
        let (memory, mut scene) = (kernel.memory(), Scene { objects: Vec::with_capacity(16) });
        let mut objects = IndexSet::with_capacity_and_hasher(16, FxBuildHasher);
        objects.insert(root);
        while let Some(&object) = objects.get_index(scene.objects.len()) {
            let mut copy = SceneObject { kind: (object == root).then_some(kind), ..SceneObject::default() };
            for element in memory.elements_of(object).map(|element| &memory[element]) {
                let attribute = match memory.attribute_value(element.attribute) {
                    Value::Symbol(Symbol::SUGGESTED) if !excluded.contains(&Symbol::OPERATOR) => proposed.into(),
                    Value::Symbol(name) if name.is_hidden() || excluded.contains(&name) => continue,
                    Value::Object(_) => continue,
                    constant => constant,
                };
                let value = match (element.value, memory.place(element.value)) {
                    (_, Some(inner)) => ObjectId::first(objects.insert_full(inner).0 as u32).into(),
                    (Value::Object(_), None) => continue,
                    (constant, None) => constant,
                };
                copy.slots.push((attribute, value));
            }
            scene.objects.push(copy);
        }
        Self { scene, objects }
    }
}

/// Stores a snapshot of the top state, if the trigger says so.
pub(super) fn record(last_output: &mut Tag, kernel: &mut Kernel) {
    let mut trigger = kernel.settings().episodic.trigger;
    if let Some(forced) = kernel.settings().episodic.force {
        Arc::make_mut(&mut kernel.environment_mut().vocabulary).settings.episodic.force = None;
        trigger = forced;
    }
    let is_due = match trigger {
        Trigger::Always => true,
        Trigger::Output => has_new_output(last_output, kernel),
        Trigger::Never => false,
    };
    if !is_due {
        return;
    }
    let exclusions = kernel.settings().episodic.exclusions.iter();
    let excluded: Vec<_> = exclusions.filter_map(|attribute| kernel.symbols().find(attribute)).collect();
    let Graph { scene: mut facts, objects } = Graph::read(kernel.state(0), &excluded, kernel);
    for (copy, object) in facts.objects.iter_mut().zip(objects) {
        if let Some(concept) = concept_of(kernel.memory().id(object).into(), kernel.memory()) {
            let symbols = &mut kernel.environment_mut().symbols;
            copy.slots.push((symbols.intern(CONCEPT).into(), reference(concept, symbols)));
        }
    }
    facts.objects.shrink_to_fit();
    let name = kernel.episodic().fresh_name();
    kernel.store_episode(Arc::new(Episode { name, facts, operator: Scene::default(), outcome: 0.0, note: None }));
}

fn has_new_output(last: &mut Tag, kernel: &Kernel) -> bool {
    let (link, memory) = (link_named(kernel, "output-link"), kernel.memory());
    let newest = link.and_then(|link| elements(memory.id(link), memory).map(|element| memory[element].tag).max());
    newest.filter(|newest| newest > last).map(|newest| *last = newest).is_some()
}

/// The values of a command link's attributes.
#[derive(Default)]
struct Command {
    retrieve: Vec<u64>,
    next: Vec<ObjectId>,
    previous: Vec<ObjectId>,
    query: Vec<ObjectId>,
    neg_query: Vec<ObjectId>,
    before: Vec<i64>,
    after: Vec<i64>,
    prohibit: Vec<i64>,
}

impl Command {
    /// `None` if it is not well formed.
    fn read(link: ObjectId, kernel: &Kernel) -> Option<Self> {
        let (memory, mut command) = (kernel.memory(), Self::default());
        for element in elements(link, memory) {
            let value = memory[element].value;
            match word_of(element, memory, kernel.symbols()) {
                "retrieve" => command.retrieve.push(value.as_whole().filter(|&time| time > 0)?.cast_unsigned()),
                "next" => command.next.push(value.as_object()?),
                "previous" => command.previous.push(value.as_object()?),
                "query" => command.query.push(value.as_object()?),
                "neg-query" => command.neg_query.push(value.as_object()?),
                "before" => command.before.push(value.as_whole()?),
                "after" => command.after.push(value.as_whole()?),
                "prohibit" => command.prohibit.push(value.as_whole()?),
                _ => return None,
            }
        }
        let Self { retrieve, next, previous, query, neg_query, before, after, prohibit } = &command;
        let is_single = retrieve.len() + next.len() + previous.len() + query.len() == 1 && neg_query.len() <= 1;
        let has_modifiers = neg_query.len() + before.len() + after.len() + prohibit.len() > 0;
        let (after, before) = command.bounds();
        let is_inverted = before.is_some_and(|before| before <= after);
        (is_single && !is_inverted && !(has_modifiers && query.is_empty())).then_some(command)
    }

    /// As in Soar, `^before 0` is no bound.
    fn bounds(&self) -> (u64, Option<u64>) {
        let number = |&time: &i64| u64::try_from(time).ok().filter(|&time| time > 0);
        (self.after.iter().filter_map(number).max().unwrap_or(0), self.before.iter().filter_map(number).min())
    }
}

/// Every element that a command link leads to.
fn closure(link: ObjectId, kernel: &Kernel) -> Vec<ElementId> {
    let (memory, mut found) = (kernel.memory(), Vec::new());
    let mut seen = IndexSet::<_, FxBuildHasher>::default();
    found.extend(elements(link, memory));
    let mut next = 0;
    while let Some(value) = found.get(next).map(|&element| memory[element].value) {
        next += 1;
        if let Some(object) = memory.place(value).filter(|&object| seen.insert(object)) {
            found.extend(elements(value, memory).chain(memory.slot(object, Attribute::of(Symbol::SUGGESTED))));
        }
    }
    found
}

pub(super) fn serve(links: &mut StateLinks, level: Level, kernel: &mut Kernel) -> Result<(), Stop> {
    let watched = closure(links.epmem.command, kernel);
    if !links.seen_episodes.update(&watched, kernel.memory()) {
        return Ok(());
    }
    links.epmem.clear(kernel);
    if watched.is_empty() {
        return Ok(());
    }
    let (command, last) = (Command::read(links.epmem.command, kernel), links.last_episode);
    let mut answer = Answer::new(kernel, level, &mut links.epmem);
    let found = match command {
        None => {
            answer.report_word("status", "bad-cmd");
            last
        }
        Some(command) if let [cue] = command.query[..] => query(cue, &command, &mut answer)?.or(last),
        Some(command) => step(&command, last, &mut answer),
    };
    answer.post(&watched);
    links.last_episode = found;
    Ok(())
}

/// `retrieve`, `next` and `previous`. Returns the episode's number.
fn step(command: &Command, last: Option<u64>, answer: &mut Answer<'_>) -> Option<u64> {
    let episodic = answer.kernel.episodic();
    let time = match command.retrieve.first() {
        Some(&number) => episodic.numbered(number),
        None if command.next.is_empty() => last.and_then(|last| episodic.between(0, Some(last)).next_back()),
        None => last.and_then(|last| episodic.between(last, None).next()),
    };
    let number = time.map(|time| episodic.number(time));
    for &object in command.next.iter().chain(&command.previous) {
        answer.report(if time.is_some() { "success" } else { "failure" }, object);
    }
    match time {
        Some(time) => _ = rebuild(time, answer),
        None => answer.report_word("retrieved", "no-memory"),
    }
    number
}

/// Returns the episode's number.
fn query(cue: ObjectId, command: &Command, answer: &mut Answer<'_>) -> Result<Option<u64>, Stop> {
    let graph = Graph::read(Place(cue.index), &[], answer.kernel);
    let unwanted = command.neg_query.first().map(|cue| Graph::read(Place(cue.index), &[], answer.kernel));
    let (after, before) = command.bounds();
    let query = SnapshotQuery {
        root: answer.word(SNAPSHOT_ROOT),
        wanted: GraphCue::of(&graph.scene),
        unwanted: unwanted.map(|graph| GraphCue::of(&graph.scene)).unwrap_or_default(),
        after,
        before,
        prohibited: command.prohibit.iter().map(|time| time.cast_unsigned()).collect(),
        matches_graphs: answer.kernel.settings().episodic.matches_graphs,
    };
    let limit = answer.kernel.environment().limits.work;
    let work = Cell::new(limit);
    let found = query.likeliest(answer.kernel.episodic(), &work);
    if work.get() == 0 {
        return Err(answer
            .kernel
            .limit_reached("work", format_args!("{limit} steps, in the graph match of an `epmem` query")));
    }
    for &cue in [&cue].into_iter().chain(&command.neg_query) {
        answer.report(if found.is_some() { "success" } else { "failure" }, cue);
    }
    let Some(Likeliest { time, score, leaves: [wanted, unwanted], mapping }) = found else { return Ok(None) };
    let copies = rebuild(time, answer);
    answer.report("cue-size", Value::Int((wanted + unwanted) as i64));
    answer.report("match-cardinality", Value::Int(score));
    answer.report("match-score", Value::StrictFloat(score as f64));
    answer.report("normalized-match-score", Value::StrictFloat(score as f64 / wanted.max(1) as f64));
    if query.matches_graphs {
        answer.report("graph-match", Value::Int(mapping.is_some().into()));
    }
    if let Some(pairs) = mapping {
        let (mapping, [node, cue, retrieved]) =
            (answer.object(b'M', None), ["node", "cue", "retrieved"].map(|word| answer.word(word)));
        answer.report("mapping", mapping);
        for (in_cue, in_episode) in pairs {
            let (pair, original) = (answer.object(b'N', None), graph.objects[in_cue as usize]);
            answer.add(mapping, node, pair.into());
            answer.add(pair, cue, answer.kernel.memory().id(original).into());
            answer.add(pair, retrieved, copies[in_episode as usize].into());
        }
    }
    Ok(Some(answer.kernel.episodic().number(time)))
}

/// Makes an episode again. Returns the copy of each of its objects.
fn rebuild(time: Time, answer: &mut Answer<'_>) -> Vec<ObjectId> {
    let (episodic, symbols) = (answer.kernel.episodic(), answer.kernel.symbols());
    let (episode, number) = (Arc::clone(episodic.shared_episode(time)), episodic.number(time));
    let objects = &episode.facts.objects;
    // An object takes its letter from an attribute that leads to it.
    let mut names = vec![(b'R', None); objects.len().max(1)];
    for (place, object) in objects.iter().enumerate().rev() {
        for &(attribute, value) in &object.slots {
            names[place].1 = referent(value, symbols).or(names[place].1);
            if let Some(inner) = value.as_object().filter(|inner| inner.index > 0) {
                let initial = attribute.as_symbol().and_then(|attribute| symbols.text(attribute).bytes().next());
                names[inner.index as usize].0 = initial.unwrap_or(b'E');
            }
        }
    }
    let copies: Vec<_> = names.into_iter().map(|(letter, concept)| answer.object(letter, concept)).collect();
    let copy = |value: Value| value.as_object().map_or(value, |inner| copies[inner.index as usize].into());
    for (object, &made) in objects.iter().zip(&copies) {
        for &(attribute, value) in object.slots.iter().rev().filter(|slot| slot.1.as_list().is_none()) {
            answer.add(made, copy(attribute), copy(value));
        }
    }
    answer.report("retrieved", copies[0]);
    answer.report("memory-id", Value::Int(number.cast_signed()));
    answer.report("present-id", present_id(answer.kernel));
    copies
}
