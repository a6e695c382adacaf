//! Reads the move that a person types, and says what is wrong with an illegal one.

use crate::game::board::{Board, SIZE, crossing, pack};
use crate::game::lexicon::Lexicon;
use crate::game::moves::{Action, Move, Placement};
use crate::game::notation::parse_placement;
use crate::game::state::{Position, may_exchange};
use crate::game::tiles::{BLANK, RACK_SIZE, Rack, Tile, spell};
use crate::search::generate::all_placements;

/// `8D WORD`, `exchange TILES` or `pass`.
pub fn parse_move(line: &str, position: &Position, lexicon: &Lexicon) -> Result<Move, String> {
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        [word] if word.eq_ignore_ascii_case("pass") => Ok(Move::pass(position.rack)),
        [word, tiles] if word.eq_ignore_ascii_case("exchange") => exchange(tiles.parse()?, position),
        [start, word] => place(start, word, position, lexicon),
        _ => Err("type a move such as 8D WORD, or help".into()),
    }
}

fn exchange(tiles: Rack, position: &Position) -> Result<Move, String> {
    if !may_exchange(position.bag) {
        return Err(format!("an exchange needs {RACK_SIZE} tiles in the bag"));
    }
    let leave = position.rack.without(&tiles).ok_or_else(|| format!("you do not have {tiles}"))?;
    Ok(Move { action: Action::Exchange(tiles), score: 0, leave })
}

/// In a word that mixes cases, lower case says where the blanks go. Otherwise they go only where needed, for the best score.
fn place(start: &str, word: &str, position: &Position, lexicon: &Lexicon) -> Result<Move, String> {
    let Position { board, rack, .. } = position;
    let typed = parse_placement(start, word, board)?;
    let names_blanks = word.contains(char::is_lowercase) && word.contains(char::is_uppercase);
    let squares = |placement: &Placement| -> Vec<_> {
        let squares = placement.squares();
        squares
            .map(|(square, cell)| {
                (placement.row_and_column(square), cell.letter(), names_blanks && cell.tile() == BLANK)
            })
            .collect()
    };
    let mut legal = all_placements(board, *rack, lexicon);
    if board.is_empty() && !typed.is_across() {
        for found in &mut legal {
            if let Action::Place(placement) = &mut found.action {
                placement.lane += SIZE as u8;
            }
        }
    }
    let wanted = squares(&typed);
    let blanks_kept = |found: &Move| found.leave.tiles().iter().filter(|&&tile| tile == BLANK).count();
    let matching = legal.into_iter().filter(|found| found.placement().is_some_and(|found| squares(found) == wanted));
    matching.max_by_key(|found| (blanks_kept(found), found.score)).ok_or_else(|| {
        let tiles = typed.squares().map(|(_, cell)| if names_blanks { cell.tile() } else { cell.letter() });
        lacking(tiles, *rack, names_blanks).unwrap_or_else(|| fault(&typed, board, lexicon))
    })
}

fn lacking(tiles: impl Iterator<Item = Tile>, mut rack: Rack, names_blanks: bool) -> Option<String> {
    for tile in tiles {
        let without = |tile| rack.without(&Rack::from_iter([tile]));
        match without(tile).or_else(|| without(BLANK).filter(|_| !names_blanks)) {
            Some(rest) => rack = rest,
            None if tile == BLANK => return Some("lower case among capitals means a blank, and you lack one".into()),
            None => return Some(format!("you lack the tile {}", spell(tile))),
        }
    }
    None
}

/// Why tiles that the player has cannot go there.
fn fault(typed: &Placement, board: &Board, lexicon: &Lexicon) -> String {
    let mut after = board.clone();
    after.place(typed, lexicon);
    let lane = usize::from(typed.lane);
    for (lane, square) in typed.squares().flat_map(|(square, _)| [(lane, square), crossing(lane, square)]) {
        let cells = &after.lanes[lane].cells[after.lanes[lane].word_around(square)];
        if cells.len() > 1 && !lexicon.contains(pack(cells)) {
            return format!(
                "{} is not in the word list",
                cells.iter().map(|cell| spell(cell.letter())).collect::<String>()
            );
        }
    }
    if board.is_empty() {
        "the first word must cover H8, with two letters or more"
    } else {
        "a word must touch the tiles on the board"
    }
    .into()
}
