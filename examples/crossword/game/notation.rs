//! Boards and moves as text.
//!
//! A board is 15 rows joined by `/`, with a number for each run of empty squares and lower case for blanks.
//! `8D WORD` goes across from row 8, column D, and `D8 WORD` goes down. Tiles already there are in brackets.

use super::board::{Board, Cell, Premium, SIZE, premiums};
use super::lexicon::Lexicon;
use super::moves::{Action, Move, Placement};
use super::tiles::{BLANK, KINDS, RACK_SIZE, spell};

fn spell_cell(cell: Cell) -> char {
    let letter = spell(cell.letter());
    if cell.tile() == BLANK { letter.to_ascii_lowercase() } else { letter }
}

fn parse_cell(letter: char) -> Result<Cell, String> {
    if !letter.is_ascii_alphabetic() {
        return Err(format!("{letter:?} is not a letter from A to Z"));
    }
    Ok(Cell::new(letter.to_ascii_uppercase() as u8 - b'A', letter.is_ascii_lowercase()))
}

pub fn parse_board(text: &str, lexicon: &Lexicon) -> Result<Board, String> {
    if text == "empty" {
        return Ok(Board::EMPTY);
    }
    let row = |(number, text)| parse_row(text).map_err(|cause| format!("row {number} of the board: {cause}"));
    let count = text.split('/').count();
    if count != SIZE {
        return Err(format!("a board is {SIZE} rows joined by /, and this has {count}"));
    }
    let rows = (1..).zip(text.split('/')).map(row).collect::<Result<Vec<_>, _>>()?;
    Ok(Board::from_rows(std::array::from_fn(|row| rows[row]), lexicon))
}

fn parse_row(mut text: &str) -> Result<[Cell; SIZE], String> {
    let mut cells = Vec::new();
    while let Some(first) = text.chars().next() {
        let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        if digits.is_empty() {
            cells.push(parse_cell(first)?);
            text = &text[1..];
        } else {
            let run: u8 = digits.parse().map_err(|_| format!("{digits} empty squares do not fit"))?;
            cells.resize(cells.len() + usize::from(run), Cell::EMPTY);
            text = rest;
        }
    }
    cells.try_into().map_err(|cells: Vec<_>| format!("it has {} squares instead of {SIZE}", cells.len()))
}

/// A move that is yet to be made on `board`.
pub fn spell_move(chosen: &Move, board: &Board) -> String {
    let placement = match &chosen.action {
        Action::Place(placement) => placement,
        Action::Exchange(tiles) => return format!("exchange {tiles}"),
        Action::Pass => return "pass".into(),
    };
    let extent = placement.extent(board);
    let (row, column) = placement.row_and_column(extent.start);
    let (row, column) = (row + 1, spell(column as u8));
    let letter = |square: usize| match placement.cells[square] {
        Cell::EMPTY => format!("({})", spell_cell(board.lanes[usize::from(placement.lane)].cells[square])),
        cell => spell_cell(cell).into(),
    };
    let word = extent.map(letter).collect::<String>().replace(")(", "");
    if placement.is_across() { format!("{row}{column} {word}") } else { format!("{column}{row} {word}") }
}

/// The lane and square that `8D` or `D8` names.
fn parse_start(text: &str) -> Option<(usize, usize)> {
    let across = text.starts_with(|first: char| first.is_ascii_digit());
    let (left, right) = text.split_at_checked(if across { text.len() - 1 } else { 1 })?;
    let (row, column) = if across { (left, right) } else { (right, left) };
    let row = row.parse::<usize>().ok()?.checked_sub(1).filter(|&row| row < SIZE)?;
    let column = "ABCDEFGHIJKLMNO".find(&column.to_ascii_uppercase())?;
    Some(if across { (row, column) } else { (SIZE + column, row) })
}

/// The new tiles of a word written from a square such as `8D`. They may yet be illegal.
pub fn parse_placement(start: &str, word: &str, board: &Board) -> Result<Placement, String> {
    let (lane, first) =
        parse_start(start).ok_or_else(|| format!("{start} is not a square: 8D starts across, and D8 down"))?;
    let mut placement = Placement { lane: lane as u8, cells: [Cell::EMPTY; SIZE] };
    for (square, letter) in (first..).zip(word.chars().filter(|letter| !"()".contains(*letter))) {
        let cell = parse_cell(letter)?;
        match board.lanes[lane].cells.get(square) {
            None => return Err(format!("{word} runs off the board")),
            Some(&Cell::EMPTY) => placement.cells[square] = cell,
            Some(there) if there.letter() == cell.letter() => {}
            Some(&there) => return Err(format!("the {letter} of {word} falls on {}", spell_cell(there))),
        }
    }
    if placement.squares().next().is_none() { Err(format!("{word} adds no tile")) } else { Ok(placement) }
}

/// A move that is already on the board, written with brackets around the tiles that were there before it.
pub fn parse_past_placement(text: &str, board: &Board) -> Result<Placement, String> {
    let wrong =
        || format!("{text:?} is not a move on this board: write it like \"8D WO(R)D\", with older tiles in brackets");
    let (start, word) = text.trim().split_once(' ').ok_or_else(wrong)?;
    let (lane, mut square) = parse_start(start).ok_or_else(wrong)?;
    let mut placement = Placement { lane: lane as u8, cells: [Cell::EMPTY; SIZE] };
    for (piece, letters) in word.trim().split(['(', ')']).enumerate() {
        for letter in letters.chars() {
            let typed = parse_cell(letter)?;
            let cell =
                board.lanes[lane].cells.get(square).filter(|cell| cell.byte() == typed.byte()).ok_or_else(wrong)?;
            placement.cells[square] = if piece % 2 == 0 { *cell } else { Cell::EMPTY };
            square += 1;
        }
    }
    if (1..=RACK_SIZE).contains(&placement.squares().count()) { Ok(placement) } else { Err(wrong()) }
}

pub fn spell_unseen(unseen: &[u8; KINDS]) -> String {
    let groups = (0..).zip(unseen).filter(|&(_, &count)| count > 0);
    groups.map(|(tile, &count)| spell(tile).to_string().repeat(count.into())).collect::<Vec<_>>().join(" ")
}

pub fn draw(board: &Board) -> String {
    let square = |(cell, premium): (Cell, &Premium)| match (premium.word, premium.letter) {
        _ if !cell.is_empty() => spell_cell(cell),
        (3, _) => '=',
        (2, _) => '-',
        (_, 3) => '"',
        (_, 2) => '\'',
        _ => '.',
    };
    let key = ["= triple word", "- double word", "\" triple letter", "' double letter"];
    let mut text = String::from("    A B C D E F G H I J K L M N O\n");
    for (row, cells) in board.rows().into_iter().enumerate() {
        let squares: String = cells.into_iter().zip(premiums(row)).flat_map(|pair| [' ', square(pair)]).collect();
        text += format!("{:>2} {squares}    {}", row + 1, key.get(row).unwrap_or(&"")).trim_end();
        text.push('\n');
    }
    text
}
