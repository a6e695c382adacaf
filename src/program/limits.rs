//! Bounds on what a load or a run may use.

/// Bounds that stop a runaway program or a hostile file. The defaults are well above real use.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Bytes in one source or data file.
    pub file_size: usize,
    /// Brackets, groups and expressions inside one another.
    pub nesting: usize,
    /// Calls of functions inside one another.
    pub function_depth: usize,
    /// Subgoals inside one another.
    pub goal_depth: usize,
    /// Objects and attribute values in working memory, together.
    pub facts: usize,
    /// Partial and whole matches of all rules.
    pub matches: usize,
    /// Bytes in one string.
    pub string_length: usize,
    /// Cycles in an agent's life.
    pub cycles: u64,
    /// Decisions in an agent's life.
    pub decisions: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            file_size: 256 << 20,
            nesting: 64,
            function_depth: 10_000,
            goal_depth: 1_000,
            facts: 8_000_000,
            matches: 8_000_000,
            string_length: 16 << 20,
            cycles: 50_000_000,
            decisions: u64::MAX,
        }
    }
}
