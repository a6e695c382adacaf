//! The mentions of some programs, and which of them mean the same thing.

use std::cell::OnceCell;
use std::ops::Range;

use indexmap::IndexSet;
use lsp_types::Location;
use ruminate::{Mention, Namespace, Usage};

use super::document::Document;
use super::objects::Objects;
use super::project::{Place, Project};

pub(super) struct Index<'a> {
    pub project: &'a Project,
    pub programs: IndexSet<usize>,
    pub files: IndexSet<usize>,
    /// The mentions of each file in turn, starting with those of the file that is asked about.
    pub entries: Vec<Entry<'a>>,
    objects: OnceCell<Objects>,
}

#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub id: usize,
    pub file: usize,
    pub document: &'a Document,
    mention: &'a Mention,
    /// The id of the file's first mention.
    first: usize,
}

impl<'a> std::ops::Deref for Entry<'a> {
    type Target = &'a Mention;

    fn deref(&self) -> &Self::Target {
        &self.mention
    }
}

impl<'a> Entry<'a> {
    /// As it is written.
    pub fn spelling(&self) -> &'a str {
        self.document.excerpt(&self.range)
    }

    pub fn location(&self) -> Location {
        self.document.location(&self.range)
    }

    pub fn whereabouts(&self) -> String {
        self.document.whereabouts(self.range.start)
    }

    pub fn is_keyword(&self, words: &[&str]) -> bool {
        self.namespace == Namespace::Keyword && words.contains(&self.name.as_str())
    }

    /// Whether it is one of these keywords that stands before it.
    pub fn follows(&self, words: &[&str]) -> bool {
        let earlier = &self.document.mentions()[..self.id - self.first];
        let last = earlier.iter().rfind(|it| it.namespace != Namespace::Comment);
        last.is_some_and(|it| it.namespace == Namespace::Keyword && words.contains(&it.name.as_str()))
    }

    /// The name of the declaration that it stands in, or else its keyword.
    pub fn declarer(&self) -> &'a Mention {
        let all = self.document.mentions();
        let own = &all[all.partition_point(|it| it.range.start < self.declaration.start)..];
        let name = own.iter().find(|it| !matches!(it.namespace, Namespace::Keyword | Namespace::Comment));
        let is_name = |it: &&Mention| {
            it.usage == Usage::Declares && !matches!(it.namespace, Namespace::Variable | Namespace::Kind)
        };
        name.filter(is_name).or(own.first()).unwrap_or(self.mention)
    }
}

impl<'a> Index<'a> {
    /// That of the programs of a file.
    pub fn of(project: &'a Project, file: usize) -> Self {
        Self::new(project, file, project.programs_of(file).into_iter().collect())
    }

    pub fn new(project: &'a Project, file: usize, programs: IndexSet<usize>) -> Self {
        let parts = programs.iter().flat_map(|&program| project.parts(program));
        let (files, mut entries): (IndexSet<_>, _) = (std::iter::once(file).chain(parts).collect(), Vec::new());
        for &file in &files {
            let (document, first) = (&*project[file], entries.len());
            let mentions = document.mentions().iter().zip(first..);
            entries.extend(mentions.map(|(mention, id)| Entry { id, file, document, mention, first }));
        }
        Self { project, programs, files, entries, objects: OnceCell::new() }
    }

    /// The name under the cursor, in an index of all the programs that share a file with that name in it.
    pub fn at(place: &'a Place) -> Option<(Self, Entry<'a>)> {
        let (project, mentions) = (&place.project, place.document().mentions());
        let started = &mentions[..mentions.partition_point(|it| it.range.start <= place.byte)];
        let id = started.iter().rposition(|it| !it.is_computed).filter(|&id| place.byte <= mentions[id].range.end)?;
        let target = &mentions[id];
        let (mut programs, mut seen) = (IndexSet::from_iter(project.programs_of(place.file)), IndexSet::new());
        let mut next = 0;
        while let Some(&program) = programs.get_index(next).filter(|_| is_shared(target.namespace)) {
            for part in project.parts(program) {
                if seen.insert(part) && project[part].mentions().iter().any(|it| is_namesake(target, it)) {
                    programs.extend(project.programs_of(part));
                }
            }
            next += 1;
        }
        let index = Self::new(project, place.file, programs);
        let target = index.entries[id];
        Some((index, target))
    }

    pub fn objects(&self) -> &Objects {
        self.objects.get_or_init(|| Objects::new(self))
    }

    pub fn all(&self, namespace: Namespace) -> impl Iterator<Item = Entry<'a>> {
        self.entries.iter().copied().filter(move |entry| entry.namespace == namespace)
    }

    pub fn parent(&self, entry: Entry<'_>) -> Option<Entry<'a>> {
        Some(self.entries[entry.first + entry.parent?])
    }

    /// Whether it belongs to a keyword, as a column does to `report`.
    pub fn is_under_keyword(&self, entry: Entry<'_>) -> bool {
        std::iter::successors(self.parent(entry), |&it| self.parent(it)).any(|it| it.namespace == Namespace::Keyword)
    }

    /// The class of the objects that have an attribute.
    pub fn holder(&self, attribute: Entry<'_>) -> Option<usize> {
        Some(self.objects().class(self.parent(attribute)?))
    }

    /// The mentions that start in a range of the first file.
    pub fn within(&self, bytes: Range<usize>) -> impl Iterator<Item = Entry<'a>> {
        let own = self.entries.iter().copied().take_while(|entry| entry.first == 0 && entry.file == self.files[0]);
        own.filter(move |entry| bytes.contains(&entry.range.start))
    }

    /// All the mentions of the thing that one names.
    pub fn occurrences(&self, target: Entry<'_>) -> Vec<Entry<'a>> {
        let mut found: Vec<_> = self.entries.iter().copied().filter(|entry| is_namesake(&target, entry)).collect();
        match target.namespace {
            Namespace::Variable => found.retain(|entry| entry.file == target.file && entry.scope == target.scope),
            Namespace::Attribute => {
                let is_apart = self.is_under_keyword(target);
                found.retain(|&entry| self.is_under_keyword(entry) == is_apart);
                // If one is of an object that might be any, it ties them all together.
                if found.iter().all(|&entry| self.holder(entry).is_some_and(|it| !self.objects().may_be_any(it))) {
                    found.retain(|&entry| self.holder(entry) == self.holder(target));
                }
            }
            other if !is_shared(other) => found.clear(),
            _ => {}
        }
        found
    }
}

fn is_shared(namespace: Namespace) -> bool {
    !matches!(
        namespace,
        Namespace::Variable | Namespace::Number | Namespace::Keyword | Namespace::Comment | Namespace::File
    )
}

pub(super) fn is_namesake(one: &Mention, other: &Mention) -> bool {
    use Namespace::{Episode, Origin, Rule};
    let is_origin = matches!((one.namespace, other.namespace), (Origin, Rule | Episode) | (Rule | Episode, Origin));
    (one.namespace == other.namespace || is_origin) && one.name == other.name && !other.is_computed
}

/// What people call the things of a namespace.
pub(super) fn noun(namespace: Namespace) -> String {
    match namespace {
        Namespace::Text => "value".into(),
        other => format!("{other:?}").to_lowercase(),
    }
}
