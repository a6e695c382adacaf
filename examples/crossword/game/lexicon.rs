//! The word list, indexed by anagram.
//!
//! A collection of letters has a key: the sum of a random number for each letter. So the key of some rack tiles
//! together with the tiles that they are played through costs one addition, and one look-up gives every word they spell.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::board::SIZE;
use super::tiles::{BLANK, Tile, members};

/// One byte a letter, the first lowest, with A as 1.
pub type Word = u128;
pub type Key = u64;

const KEYS: [Key; 26] = {
    let mut keys = [0; 26];
    let mut letter = 0;
    while letter < keys.len() {
        keys[letter] = scramble(letter as u64 + 1);
        letter += 1;
    }
    keys
};

/// Spreads a number over all 64 bits.
pub const fn scramble(number: u64) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let once = number.wrapping_mul(ODD);
    let twice = (once ^ once >> 31).wrapping_mul(ODD);
    let thrice = (twice ^ twice >> 29).wrapping_mul(ODD);
    thrice ^ thrice >> 32
}

/// The key of a collection with one more letter.
pub fn with_letter(key: Key, letter: Tile) -> Key {
    key.wrapping_add(KEYS[usize::from(letter)])
}

fn letters(word: Word) -> impl Iterator<Item = Tile> {
    word.to_le_bytes().into_iter().map_while(|byte| byte.checked_sub(1))
}

/// A key for letters in their order.
fn spelling_key(word: Word) -> Key {
    scramble(word as u64 ^ scramble((word >> 64) as u64))
}

fn hooks(words: &[Word]) -> FxHashMap<Key, u32> {
    let mut hooks = FxHashMap::with_capacity_and_hasher(words.len() * 2, Default::default());
    for &word in words {
        for shift in [0, word.ilog2() / 8 * 8] {
            *hooks.entry(spelling_key(word & !(0xff << shift))).or_default() |= 1 << ((word >> shift) as u8 - 1);
        }
    }
    hooks
}

/// A map behind a table of bits. Most look-ups miss, and the bits say so without leaving the processor's cache.
struct Index<T> {
    bits: Vec<u64>,
    shift: u32,
    entries: FxHashMap<Key, T>,
}

impl<T> Index<T> {
    fn new(entries: FxHashMap<Key, T>) -> Self {
        let size = (entries.len() * 12).next_power_of_two().max(64);
        let shift = Key::BITS - size.ilog2();
        let mut bits = vec![0; size / 64];
        for key in entries.keys() {
            bits[(key >> shift) as usize / 64] |= 1 << ((key >> shift) % 64);
        }
        Self { bits, shift, entries }
    }

    #[inline]
    fn may_have(&self, key: Key) -> bool {
        let bit = key >> self.shift;
        self.bits[bit as usize / 64] >> (bit % 64) & 1 == 1
    }

    #[inline]
    fn get(&self, key: Key) -> Option<&T> {
        if self.may_have(key) { self.entries.get(&key) } else { None }
    }
}

pub struct Lexicon {
    /// Anagrams lie together.
    words: Vec<Word>,
    anagrams: Index<Range<u32>>,
    /// For letters that are one short of a word, the set of letters that complete them.
    completions: Index<u32>,
    /// For a word without its first or last letter, the set of letters that may go there.
    hooks: Index<u32>,
}

impl Lexicon {
    /// Reads the first word of each line, so a list may carry definitions or counts.
    ///
    /// Only words of 2 to 15 letters from A to Z count. In a list that is mostly in lower case, as a system's
    /// dictionary is, a capital marks a name or an abbreviation, and those are left out.
    pub fn parse(text: &str) -> Result<Self, String> {
        let entries = text.lines().filter_map(|line| line.split_whitespace().next()?.split([',', ';']).next());
        let mut entries: Vec<_> = entries
            .map(|entry| entry.trim_matches('"'))
            .filter(|entry| (2..=SIZE).contains(&entry.len()) && entry.bytes().all(|byte| byte.is_ascii_alphabetic()))
            .collect();
        let is_lower = |entry: &&str| entry.bytes().all(|byte| byte.is_ascii_lowercase());
        if entries.iter().copied().filter(is_lower).count() * 2 > entries.len() {
            entries.retain(is_lower);
        }
        if entries.is_empty() {
            return Err("it has no words: expected one on each line, of 2 to 15 letters from A to Z".into());
        }
        let pack = |entry: &str| entry.bytes().rev().fold(0, |word, byte| word << 8 | Word::from(byte & 31));
        Ok(Self::index(entries.into_iter().map(pack)))
    }

    fn index(words: impl Iterator<Item = Word>) -> Self {
        let mut keyed: Vec<_> = words.map(|word| (letters(word).fold(0, with_letter), word)).collect();
        keyed.sort_unstable();
        keyed.dedup();
        let mut anagrams = FxHashMap::default();
        let mut completions = FxHashMap::with_capacity_and_hasher(keyed.len() * 5, Default::default());
        let mut start = 0;
        for group in keyed.chunk_by(|left, right| left.0 == right.0) {
            let (key, word) = group[0];
            let end = start + group.len() as u32;
            anagrams.insert(key, start..end);
            start = end;
            for letter in letters(word) {
                *completions.entry(key.wrapping_sub(KEYS[usize::from(letter)])).or_default() |= 1 << letter;
            }
        }
        let words: Vec<_> = keyed.into_iter().map(|(_, word)| word).collect();
        let hooks = Index::new(hooks(&words));
        Self { words, anagrams: Index::new(anagrams), completions: Index::new(completions), hooks }
    }

    #[inline]
    fn anagrams(&self, key: Key) -> &[Word] {
        self.anagrams.get(key).map_or(&[], |range| &self.words[range.start as usize..range.end as usize])
    }

    #[inline]
    fn completions(&self, key: Key) -> u32 {
        self.completions.get(key).copied().unwrap_or(0)
    }

    pub fn word_count(&self) -> usize {
        self.words.len()
    }

    pub fn contains(&self, word: Word) -> bool {
        self.anagrams(letters(word).fold(0, with_letter)).contains(&word)
    }

    /// A quick test that is true whenever some letters and up to two blanks spell a word, and seldom otherwise.
    #[inline]
    pub fn may_spell(&self, key: Key, blanks: u8) -> bool {
        match blanks {
            0 => self.anagrams.may_have(key),
            1 => self.completions.may_have(key),
            _ => true,
        }
    }

    /// Visits every word that some letters and up to two blanks spell, with the letters that the blanks stand for.
    #[inline]
    pub fn each_word(&self, key: Key, blanks: u8, mut visit: impl FnMut(Word, &[Tile])) {
        let mut spell = |key, stand_ins: &[Tile]| self.anagrams(key).iter().for_each(|&word| visit(word, stand_ins));
        match blanks {
            0 => spell(key, &[]),
            1 => members(self.completions(key)).for_each(|only| spell(with_letter(key, only as Tile), &[only as Tile])),
            _ => {
                for first in 0..BLANK {
                    let key = with_letter(key, first);
                    for second in members(self.completions(key) >> first << first) {
                        spell(with_letter(key, second as Tile), &[first, second as Tile]);
                    }
                }
            }
        }
    }

    /// The set of letters that make a word of one whose byte at `gap` is zero. `key` is that of its other letters.
    pub fn fillers(&self, gapped: Word, key: Key, gap: usize) -> u32 {
        if gap == 0 || gapped >> (8 * gap) == 0 {
            return self.hooks.get(spelling_key(gapped)).copied().unwrap_or(0);
        }
        let fits = |&letter: &usize| {
            self.anagrams(with_letter(key, letter as Tile)).contains(&(gapped | (letter as Word + 1) << (8 * gap)))
        };
        members(self.completions(key)).filter(fits).map(|letter| 1 << letter).sum()
    }
}
