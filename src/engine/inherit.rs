//! Starting a task again with what an earlier attempt at it learned.

use super::Engine;
use crate::program::Rule;

impl Engine {
    /// Takes over the learned rules, episodes and frames of an engine that began as this one is now.
    pub fn inherit(&mut self, earlier: Self) {
        let frames = earlier.semantic.frames(&earlier.memory);
        // It has all of this engine's symbols, in the same places, and those that it made since.
        self.environment.symbols = earlier.environment.symbols;
        self.episodic = earlier.episodic;
        // Frames are never removed or reordered.
        let mut declared = self.semantic.frames(&self.memory).into_iter();
        for frame in frames.iter().filter(|&frame| declared.next().as_ref() != Some(frame)) {
            self.semantic.declare(frame, &mut self.memory);
        }
        let retired: Vec<_> = self.rules.ids().filter(|&rule| !earlier.rules.contains(rule)).collect();
        retired.into_iter().for_each(|rule| self.remove_rule(rule));
        for &rule in earlier.learning.learned.iter().filter(|&&rule| earlier.rules.contains(rule)) {
            let known = &earlier.rules[rule];
            let id = self.add_rule(Rule::clone(&known.source), known.provenance);
            self.learning.learned.push(id);
        }
        self.memory.collect();
        self.sync();
    }
}
