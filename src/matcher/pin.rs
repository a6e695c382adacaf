//! Matches that no rule made: they hold while certain elements stay, and certain conditions without variables hold.

use std::sync::Arc;

use super::network::{NodeId, ROOT, RuleId};
use super::plan::{Request, plan};
use super::tokens::Content;
use super::{MatchRef, Matcher};
use crate::arena::{Handle, handle};
use crate::memory::working::{ElementId, WorkingMemory};
use crate::program::{Context, Rule};

handle!(
    /// A pinned match's conditions, and the nodes that watch them. They stay until [`Matcher::unpin`].
    Guard
);

impl Matcher {
    /// `None` if the rule's conditions, all of them groups, do not hold now.
    pub fn pin(
        &mut self,
        elements: &[ElementId],
        groups: &Rule,
        memory: &WorkingMemory,
        context: &mut Context<'_>,
    ) -> Option<(MatchRef, Guard)> {
        let (mut guard, mut tail) = (Guard::NONE, ROOT);
        if !groups.conditions.is_empty() {
            let request = Request { single_factor: true, ..Request::of(groups, context.vocabulary, memory) };
            tail = self.build(plan(request).factors, &mut Vec::new(), memory, context);
            guard = self.guards.insert((tail, Arc::new(groups.clone())));
        }
        let Some(parent) = self.first_token(tail) else {
            self.unpin(MatchRef::default(), guard, memory);
            return None;
        };
        let hub = self.state.insert(NodeId::NONE, parent, Content::Nothing, 0);
        for element in elements {
            self.state.insert(NodeId::NONE, hub, Content::Pin, element.0);
        }
        Some((self.state.insert_match(RuleId::NONE, hub), guard))
    }

    /// Ends a pinned match unannounced, if it still holds, and frees its guard.
    pub fn unpin(&mut self, pinned: MatchRef, guard: Guard, memory: &WorkingMemory) {
        if self.holds(pinned) {
            self.set_mark(pinned, None);
            self.state.delete(self.token_of(pinned), &self.network, memory);
        }
        if guard.is_some() {
            self.release(self.guards[guard].0, memory);
            self.guards.free(guard);
        }
    }

    /// The conditions that a match was pinned with, if there were any.
    pub fn guarded(&self, guard: Guard) -> Option<&Rule> {
        self.guards.get(guard).map(|(_, groups)| &**groups)
    }

    pub(super) fn pinned(&self, found: MatchRef) -> impl Iterator<Item = ElementId> {
        let tokens = &self.state.tokens;
        tokens
            .list(tokens[self.token_of(found)].children, |token| token.siblings.next)
            .map(|pin| ElementId(tokens[pin].right))
    }
}
