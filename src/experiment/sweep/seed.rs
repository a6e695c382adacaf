//! The seed of each run. Published results rest on these functions, so they must never change.

use std::fmt;

use crate::Datum;

/// Seeds have eleven digits: the most that a spreadsheet shows, and saves again, without rounding.
const LEAST: u64 = 10_000_000_000;
const COUNT: u64 = 80_000_000_000;
/// It shares no factor with `COUNT`, so runs never repeat a seed. It is `COUNT` over the golden ratio, which keeps
/// their seeds far apart and leaves the numbers after each one free for its later trials.
const STRIDE: u64 = 49_442_719_101;

/// A 64-bit FNV-1a hash, which is the same on every platform and in every release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Digest(u64);

impl Digest {
    pub const EMPTY: Self = Self(0xcbf2_9ce4_8422_2325);

    pub fn bytes(self, bytes: &[u8]) -> Self {
        Self(bytes.iter().fold(self.0, |state, &byte| (state ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)))
    }

    /// With its length, so that two texts cannot run together.
    pub fn text(self, text: &str) -> Self {
        self.number(text.len() as u64).bytes(text.as_bytes())
    }

    pub fn number(self, number: u64) -> Self {
        self.bytes(&number.to_le_bytes())
    }

    /// Equal values, such as 1000 and 1000.0, count alike.
    fn value(self, value: &Datum) -> Self {
        match (value.as_i64(), value.as_f64()) {
            (Some(whole), _) => self.bytes(b"i").number(whole as u64),
            (None, Some(float)) => self.bytes(b"f").number(float.to_bits()),
            (None, None) => self.bytes(b"t").text(&value.to_string()),
        }
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:016x}", self.0)
    }
}

/// The seeds of the runs that share their parameter values.
#[derive(Clone, Copy, Debug)]
pub(super) struct Seeds {
    offset: u64,
}

impl Seeds {
    pub fn new(base: u64, mut parameters: Vec<(String, Datum)>) -> Self {
        parameters.sort_by(|left, right| left.0.cmp(&right.0));
        let start = Digest::EMPTY.number(base);
        let Digest(hash) = parameters.iter().fold(start, |digest, (name, value)| digest.text(name).value(value));
        // FNV barely stirs the last bytes, and similar values must not get related seeds.
        let stirred = (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Self { offset: (stirred ^ stirred >> 32) % COUNT }
    }

    /// The seed of a run's first trial. Each later trial has the next number.
    pub fn of_run(self, run: u64) -> u64 {
        LEAST + ((u128::from(self.offset) + u128::from(run) * u128::from(STRIDE)) % u128::from(COUNT)) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_million_runs_leave_room_for_ten_thousand_trials_each() {
        let seeds = Seeds::new(0, Vec::new());
        let mut all: Vec<_> = (1..=1_000_000).map(|run| seeds.of_run(run)).collect();
        all.sort_unstable();
        assert!(all.array_windows().all(|[seed, next]| next - seed >= 10_000));
        assert_eq!([all[0].ilog10(), all[all.len() - 1].ilog10()], [10, 10]);
    }
}
