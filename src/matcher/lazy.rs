//! Putting off a product that will probably be thrown away.
//!
//! When a phase flag turns on, a rule's other factor may hold thousands of matches, of which the first to fire turns the
//! flag off again. That first one is among those with the newest element. So only those are made at first, and the rest
//! only if the flag outlives the next firing.

use rustc_hash::FxHashSet;

use super::network::{NodeId, RuleId};
use super::tokens::{Content, RowId, State, TokenId};
use super::{Matcher, Pass};

use crate::memory::working::{ElementId, Tag, WorkingMemory};
use crate::program::Context;

/// A smaller factor is simply multiplied.
const WORTH_PUTTING_OFF: u32 = 16;

#[derive(Clone, Copy, Debug)]
pub(super) struct PutOff {
    product: NodeId,
    left: TokenId,
    has_begun: bool,
}

impl Pass<'_, '_> {
    #[inline]
    pub fn put_off(&mut self, product: NodeId, left: TokenId) -> bool {
        let node = &self.network.nodes[product];
        let is_worthwhile = node.is_lazy
            && node.users == 1
            && self.state.may_put_off
            && self.state.nodes[node.right].count >= WORTH_PUTTING_OFF;
        self.state.put_off.extend(is_worthwhile.then_some(PutOff { product, left, has_begun: false }));
        is_worthwhile
    }

    /// Notes the tag of a token's newest element.
    pub fn note_newest(&mut self, token: TokenId) {
        let (state, memory) = (&*self.state, self.memory);
        let of_row = |row: u32| state.rows[RowId(row)].iter().map(|&element| memory[element].tag).max();
        let of_step = |step: TokenId| match (state.tokens[step].content, state.tokens[step].right) {
            (Content::Element, element) => Some(memory[ElementId(element)].tag),
            (Content::Row, row) => of_row(row),
            (Content::Joined, joined) => of_row(state.tokens[TokenId(joined)].right),
            _ => None,
        };
        let newest = state.tokens.list(token, |token| token.parent).filter_map(of_step).max();
        *self.state.newest.entry(token) = newest.unwrap_or_default();
    }

    /// Pairs a token with the right-hand ones that it has not met: all of them, or those with the newest element.
    fn multiply(&mut self, PutOff { product, left, .. }: PutOff, wholly: bool) {
        let (state, node) = (&*self.state, &self.network.nodes[product]);

        let children = state
            .tokens
            .list(state.tokens[left].children, |token| token.siblings.next)
            .map(|child| &state.tokens[child]);
        let met: FxHashSet<u32> = children.filter(|child| child.node == product).map(|child| child.right).collect();
        let (mut newest, mut chosen): (Tag, Vec<TokenId>) = (0, Vec::new());
        for right in state.tokens_at(node.right).filter(|right| !met.contains(&right.0)) {
            let tag = if wholly { 0 } else { state.newest.get(right) };
            if tag > newest {
                newest = tag;
                chosen.clear();
            }
            chosen.extend((tag == newest).then_some(right));
        }
        for right in chosen {
            self.offer(product, left, Content::Joined, right.0);
        }
        self.finish();
    }
}

impl Matcher {
    /// Says that a rule's matches fire one at a time, the most recent first.
    pub fn fires_by_recency(&mut self, rule: RuleId, memory: &WorkingMemory, context: &mut Context<'_>) {
        let Some(tail) = self
            .network
            .production(rule)
            .filter(|production| production.layout.factors.len() > 1)
            .map(|production| production.tail)
        else {
            return;
        };
        let nodes = &mut std::sync::Arc::make_mut(&mut self.network).nodes;
        let right = nodes[tail].right;
        nodes[tail].is_lazy = true;
        if !std::mem::replace(&mut nodes[right].notes_newest, true) {
            self.each_token(right, |matcher, token| matcher.pass(memory, context).note_newest(token));
        }
    }

    /// Whether the next updates may put products off. A match that could be an old one returning must be seen at once.
    #[inline]
    pub fn allow_putting_off(&mut self, allowed: bool) {
        self.state.may_put_off = allowed;
    }

    #[inline]
    pub fn has_put_off(&self) -> bool {
        !self.state.put_off.is_empty()
    }

    /// Makes every match that could be the next to fire or, if `wholly`, every match.
    pub fn catch_up(&mut self, wholly: bool, memory: &WorkingMemory, context: &mut Context<'_>) {
        for put_off in std::mem::take(&mut self.state.put_off) {
            let wholly = wholly || put_off.has_begun;
            self.pass(memory, context).multiply(put_off, wholly);
            self.state.put_off.extend((!wholly).then_some(PutOff { has_begun: true, ..put_off }));
        }
    }
}

impl State {
    /// Forgets the products of deleted tokens, before their handles are used again.
    #[inline]
    pub fn forget_put_off(&mut self) {
        if !self.put_off.is_empty() {
            self.put_off.retain(|put_off| self.tokens[put_off.left].content != Content::Deleted);
        }
    }
}
