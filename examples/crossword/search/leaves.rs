//! What the tiles left on a rack are worth, in points of future score.
//!
//! There are nearly a million leaves, but a few thousand terms describe them well. A leave is worth the sum of a term
//! for each of its tiles, each pair and each three, and one for its shape: its numbers of vowels, consonants and blanks.

use std::fmt;

use super::generate::Worths;
use crate::game::tiles::{BLANK, COUNTS, KINDS, RACK_SIZE, Rack, Tile, is_vowel, spell};

const LARGEST_GROUP: usize = 3;
/// A group's term is at the number whose digits, in this base, are its tiles counted from 1.
const BASE: usize = KINDS + 1;
/// A shape's term is this far on, at the number whose octal digits are its blanks, consonants and vowels.
const SHAPES: usize = BASE.pow(LARGEST_GROUP as u32);
const SHAPE_LETTERS: [char; 3] = ['v', 'c', '*'];
pub const TERMS: usize = SHAPES + 8 * 8 * 8;

const SHIPPED: &str = include_str!("../leaves.tsv");

/// Where the terms of one part of a rack are.
#[derive(Clone, Copy)]
pub struct Slots {
    /// Its own term as a group. A part that is empty or too large has slot 0, which is always zero.
    pub group: usize,
    pub shape: usize,
}

impl Slots {
    const EMPTY: Self = Self { group: 0, shape: SHAPES };

    /// The slots of every part of a rack, by its set of places.
    pub fn of_parts(rack: Rack) -> [Self; 1 << RACK_SIZE] {
        let mut slots = [Self::EMPTY; _];
        for (place, &tile) in rack.tiles().iter().enumerate() {
            let (digit, step) = (usize::from(tile) + 1, shape_step(tile));
            for smaller in 0..1 << place {
                let Self { group, shape } = slots[smaller];
                let has_room = smaller == 0 || (1..SHAPES / BASE).contains(&group);
                let group = if has_room { group * BASE + digit } else { 0 };
                slots[smaller | 1 << place] = Self { group, shape: shape + step };
            }
        }
        slots
    }
}

fn shape_step(tile: Tile) -> usize {
    match tile {
        BLANK => 64,
        _ if is_vowel(tile) => 1,
        _ => 8,
    }
}

#[derive(Clone)]
pub struct Leaves {
    pub terms: Vec<f32>,
}

impl Leaves {
    /// A table in which every leave is worth nothing.
    pub fn untrained() -> Self {
        Self { terms: vec![0.0; TERMS] }
    }

    pub fn shipped() -> Result<Self, String> {
        Self::parse(SHIPPED)
    }

    /// Reads lines of a term and its points, as [`fmt::Display`] writes them. `#` starts a comment.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut leaves = Self::untrained();
        for (number, line) in (1..).zip(text.lines()) {
            let fields: Vec<_> = line.split('#').next().unwrap_or_default().split_whitespace().collect();
            let term = match fields[..] {
                [] => continue,
                [name, points] => parse_term(name).zip(points.parse().ok().filter(|points: &f32| points.abs() < 1e6)),
                _ => None,
            };
            let (slot, points) = term.ok_or_else(|| {
                format!(
                    "line {number}: expected up to three tiles (QU) or a shape (vvc*), then points, but found {line:?}"
                )
            })?;
            leaves.terms[slot] = points;
        }
        Ok(leaves)
    }

    /// The worth of every part of a rack.
    pub fn worths(&self, rack: Rack) -> Worths {
        let slots = Slots::of_parts(rack);
        let mut worths = slots.map(|slots| self.terms[slots.group]);
        // One place at a time, each part gathers the terms of the parts within it.
        for place in 0..RACK_SIZE {
            for block in worths.chunks_exact_mut(2 << place) {
                let (without, with) = block.split_at_mut(1 << place);
                with.iter_mut().zip(without).for_each(|(with, without)| *with += *without);
            }
        }
        worths.iter_mut().zip(&slots).for_each(|(worth, slots)| *worth += self.terms[slots.shape]);
        worths
    }

    pub fn worth(&self, leave: Rack) -> f32 {
        self.worths(leave)[leave.places()]
    }

    /// How much more one tile adds to a leave if it is drawn from `unseen` than if it is drawn from a whole set.
    pub fn draw_gain(&self, leave: Rack, unseen: &[u8; KINDS]) -> f32 {
        if leave.len() == RACK_SIZE {
            return 0.0;
        }
        let mut usual = COUNTS;
        leave.tiles().iter().for_each(|&tile| usual[usize::from(tile)] = usual[usize::from(tile)].saturating_sub(1));
        let added: [f32; KINDS] = std::array::from_fn(|tile| self.added(leave, tile as Tile));
        let mean = |counts: &[u8; KINDS]| {
            let total: f32 = counts.iter().zip(added).map(|(&count, added)| f32::from(count) * added).sum();
            total / counts.iter().map(|&count| f32::from(count)).sum::<f32>().max(1.0)
        };
        mean(unseen) - mean(&usual)
    }

    /// The terms that a tile brings to a leave, with that of the new shape.
    fn added(&self, leave: Rack, tile: Tile) -> f32 {
        let tiles = leave.tiles();
        let term = |group: &[Tile]| self.terms[group_slot(group.iter().copied().collect())];
        let mut sum = term(&[tile]);
        for (place, &first) in tiles.iter().enumerate() {
            sum += term(&[first, tile]) + tiles[..place].iter().map(|&other| term(&[other, first, tile])).sum::<f32>();
        }
        sum + self.terms[SHAPES + shape_step(tile) + tiles.iter().copied().map(shape_step).sum::<usize>()]
    }
}

fn group_slot(group: Rack) -> usize {
    group.tiles().iter().fold(0, |slot, &tile| slot * BASE + usize::from(tile) + 1)
}

fn parse_term(name: &str) -> Option<usize> {
    let digit = |letter| SHAPE_LETTERS.iter().position(|&known| known == letter);
    match name.chars().map(digit).collect::<Option<Vec<_>>>() {
        Some(digits) => {
            (digits.len() <= RACK_SIZE).then(|| SHAPES + digits.iter().map(|digit| 1 << (3 * digit)).sum::<usize>())
        }
        None if name.len() > LARGEST_GROUP || name.contains(char::is_lowercase) => None,
        None => name.parse().ok().map(group_slot),
    }
}

fn spell_term(slot: usize) -> String {
    match slot.checked_sub(SHAPES) {
        Some(shape) => (0..3).flat_map(|digit| vec![SHAPE_LETTERS[digit]; shape >> (3 * digit) & 7]).collect(),
        None => [slot / BASE / BASE, slot / BASE % BASE, slot % BASE]
            .into_iter()
            .filter_map(|digit| Some(spell(digit.checked_sub(1)? as Tile)))
            .collect(),
    }
}

impl fmt::Display for Leaves {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut terms = self.terms.iter().enumerate().filter(|(_, points)| points.abs() >= 0.05);
        terms.try_for_each(|(slot, points)| writeln!(out, "{}\t{points:.2}", spell_term(slot)))
    }
}
