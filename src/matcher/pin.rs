//! Matches that no rule made: they hold while certain elements stay, and certain conditions without variables hold.

use super::network::{NodeId, ROOT, RuleId};
use super::plan::{Request, plan};
use super::tokens::Content;
use super::{MatchRef, Matcher};
use crate::arena::Handle;
use crate::memory::working::{ElementId, WorkingMemory};
use crate::program::{Context, Rule};

/// The nodes that watch a pinned match's conditions. They stay until [`Matcher::unpin`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Guard(NodeId);

impl Matcher {
    /// `None` if the rule's conditions, all of them groups, do not hold now.
    pub fn pin(
        &mut self,
        elements: &[ElementId],
        groups: &Rule,
        memory: &WorkingMemory,
        context: &mut Context<'_>,
    ) -> Option<(MatchRef, Guard)> {
        let mut guard = Guard(NodeId::NONE);
        if !groups.conditions.is_empty() {
            let request = Request { single_factor: true, ..Request::of(groups, context.vocabulary, memory) };
            guard = Guard(self.build(plan(request).factors, &mut Vec::new(), memory, context));
        }
        let Some(parent) = self.first_token(guard.0.get().unwrap_or(ROOT)) else {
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
        if guard.0.is_some() {
            self.release(guard.0, memory);
        }
    }

    pub(super) fn pinned(&self, found: MatchRef) -> impl Iterator<Item = ElementId> {
        let tokens = &self.state.tokens;
        tokens
            .list(tokens[self.token_of(found)].children, |token| token.siblings.next)
            .map(|pin| ElementId(tokens[pin].right))
    }
}
