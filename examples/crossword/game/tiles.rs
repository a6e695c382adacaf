//! The English tile set, and racks.

use std::fmt;
use std::str::FromStr;

/// 0 to 25 for A to Z, or [`BLANK`].
pub type Tile = u8;

pub const BLANK: Tile = 26;
pub const KINDS: usize = 27;
pub const RACK_SIZE: usize = 7;
/// For playing a whole rack at once.
pub const BINGO_BONUS: i32 = 50;
/// A set of letters has one bit for each.
pub const ALL_LETTERS: u32 = (1 << 26) - 1;

/// How many there are of each tile.
pub const COUNTS: [u8; KINDS] = [9, 2, 2, 4, 12, 2, 3, 2, 9, 1, 1, 4, 2, 6, 8, 2, 1, 6, 4, 6, 4, 2, 2, 1, 2, 1, 2];
const POINTS: [u8; KINDS] = [1, 3, 3, 2, 1, 4, 2, 4, 1, 8, 5, 1, 3, 1, 1, 3, 10, 1, 1, 1, 1, 4, 4, 8, 4, 10, 0];

pub fn points(tile: Tile) -> i32 {
    POINTS[usize::from(tile)].into()
}

pub fn is_vowel(tile: Tile) -> bool {
    matches!(tile, 0 | 4 | 8 | 14 | 20)
}

pub fn spell(tile: Tile) -> char {
    if tile == BLANK { '?' } else { char::from(b'A' + tile) }
}

/// Every tile of a collection that is given as a count of each kind.
pub fn spread_out(counts: &[u8; KINDS]) -> Vec<Tile> {
    (0..).zip(counts).flat_map(|(tile, &count)| std::iter::repeat_n(tile, count.into())).collect()
}

/// The positions of a set's bits, lowest first.
pub fn members(mut set: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lowest)
    })
}

/// Up to seven tiles, in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rack {
    tiles: [Tile; RACK_SIZE],
    length: u8,
}

impl Rack {
    pub fn tiles(&self) -> &[Tile] {
        &self.tiles[..self.len()]
    }

    pub fn len(&self) -> usize {
        self.length.into()
    }

    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    pub fn points(&self) -> i32 {
        self.tiles().iter().copied().map(points).sum()
    }

    /// The rack must have room.
    pub fn add(&mut self, tile: Tile) {
        let mut place = self.len();
        while place > 0 && self.tiles[place - 1] > tile {
            self.tiles[place] = self.tiles[place - 1];
            place -= 1;
        }
        self.tiles[place] = tile;
        self.length += 1;
    }

    /// The set of all places on this rack. A part of the rack is a subset of it.
    pub fn places(&self) -> usize {
        (1 << self.length) - 1
    }

    /// The tiles at a set of places.
    pub fn part(&self, places: usize) -> Self {
        members(places as u32).map(|place| self.tiles[place]).collect()
    }

    /// One set of places for each different part: of two equal tiles, the first is always taken first.
    pub fn distinct_parts(&self) -> impl Iterator<Item = usize> + use<> {
        let twins = (1..self.len()).filter(|&place| self.tiles[place] == self.tiles[place - 1]);
        let twins: usize = twins.map(|place| 1 << place).sum();
        (0..=self.places()).filter(move |places| places & twins & !(places << 1) == 0)
    }

    /// What is left without some tiles, if they are all here.
    pub fn without(&self, other: &Self) -> Option<Self> {
        let mut left = self.places();
        for &tile in other.tiles() {
            left ^= 1 << members(left as u32).find(|&place| self.tiles[place] == tile)?;
        }
        Some(self.part(left))
    }
}

impl FromIterator<Tile> for Rack {
    fn from_iter<I: IntoIterator<Item = Tile>>(tiles: I) -> Self {
        let mut rack = Self::default();
        tiles.into_iter().for_each(|tile| rack.add(tile));
        rack
    }
}

impl FromStr for Rack {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let tile = |letter: char| match letter.to_ascii_uppercase() {
            '?' => Ok(BLANK),
            capital @ 'A'..='Z' => Ok(capital as u8 - b'A'),
            _ => Err(format!("{letter:?} is not a tile: use A to Z, and ? for a blank")),
        };
        let tiles = text.chars().map(tile).collect::<Result<Vec<_>, _>>()?;
        if tiles.len() > RACK_SIZE {
            return Err(format!("a rack holds at most {RACK_SIZE} tiles, and {text} has {}", tiles.len()));
        }
        if text.matches('?').count() > COUNTS[usize::from(BLANK)].into() {
            return Err(format!("{text} has more than the set's two blanks"));
        }
        Ok(tiles.into_iter().collect())
    }
}

impl fmt::Display for Rack {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&self.tiles().iter().copied().map(spell).collect::<String>())
    }
}
