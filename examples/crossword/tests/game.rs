use super::*;
use crate::game::board::Board;
use crate::game::moves::{Action, Move};
use crate::game::notation::{parse_board, parse_past_placement, parse_placement, spell_move};
use crate::game::state::Position;
use crate::game::tiles::Rack;

#[test]
fn no_tile_is_lost_or_made() {
    for game in turns(1) {
        let position = game.position();
        let counted = Position::new(game.board.clone(), game.rack(), 0).unwrap();
        assert_eq!((counted.unseen, counted.bag), (position.unseen, position.bag));
    }
}

#[test]
fn a_board_kept_up_move_by_move_gives_the_same_hooks_as_one_built_at_once() {
    for game in turns(2) {
        let fresh = Board::from_rows(game.board.rows(), &MADE_UP.lexicon);
        for (kept, fresh) in game.board.lanes.iter().zip(&fresh.lanes) {
            assert_eq!(kept.hooks, fresh.hooks);
            for square in crate::game::tiles::members(kept.hooks) {
                assert_eq!(
                    (kept.allowed[square], kept.hook_points[square]),
                    (fresh.allowed[square], fresh.hook_points[square])
                );
            }
        }
    }
}

#[test]
fn a_move_reads_back_as_it_is_written_before_and_after_it_is_made() {
    for mut game in turns(3) {
        let (chosen, _) = MADE_UP.greedy(&game.board, game.rack(), game.bag.len());
        let Some(placement) = chosen.placement() else { continue };
        let text = spell_move(&chosen, &game.board);
        let (start, word) = text.split_once(' ').unwrap();
        assert_eq!(parse_placement(start, word, &game.board).as_ref(), Ok(placement));
        game.play(&chosen, &MADE_UP.lexicon);
        assert_eq!(parse_past_placement(&text, &game.board).as_ref(), Ok(placement));
    }
}

#[test]
fn two_passes_end_the_game_and_cost_each_side_its_tiles() {
    let mut game = Game::new(stream(4, 0));
    game.play(&Move::pass(game.rack()), &MADE_UP.lexicon);
    assert!(!game.is_over);
    game.play(&Move::pass(game.rack()), &MADE_UP.lexicon);
    assert!(game.is_over);
    assert_eq!(game.scores, game.racks.map(|rack| -rack.points()));
}

#[test]
fn six_exchanges_end_the_game() {
    let mut game = Game::new(stream(5, 0));
    for _ in 0..6 {
        assert!(!game.is_over);
        game.play(&Move { action: Action::Exchange(game.rack()), score: 0, leave: Rack::default() }, &MADE_UP.lexicon);
        assert_eq!((game.bag.len(), game.racks.map(|rack| rack.len())), (86, [7, 7]));
    }
    assert!(game.is_over);
}

#[test]
fn a_dictionary_loses_its_names_but_a_list_in_capitals_loses_nothing() {
    let count = |text| Lexicon::parse(text).unwrap().word_count();
    assert_eq!(count("cat\ndog\ndog\nParis\ncat's\na\ncafé\n"), 2);
    assert_eq!(count("CAT a small animal\nDOG,12\n"), 2);
}

#[test]
fn a_bad_board_is_explained() {
    let error = |text: &str| parse_board(text, &MADE_UP.lexicon).err().unwrap();
    assert_eq!(error("15/15"), "a board is 15 rows joined by /, and this has 2");
    assert_eq!(error(&middle_row("7CAT6")), "row 8 of the board: it has 16 squares instead of 15");
    assert_eq!(error(&middle_row("7É7")), "row 8 of the board: 'É' is not a letter from A to Z");
    assert_eq!(error(&middle_row("99999999999")), "row 8 of the board: 99999999999 empty squares do not fit");
}
