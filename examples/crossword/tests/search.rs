use std::collections::{BTreeSet, HashSet};

use super::*;
use crate::game::board::{Board, CENTRE, Cell, SIZE, crossing};
use crate::game::moves::{Move, Placement};
use crate::game::notation::{parse_board, parse_past_placement, parse_placement};
use crate::game::state::Position;
use crate::game::tiles::Rack;
use crate::search::endgame::solve;
use crate::search::generate::all_placements;
use crate::search::infer::Inference;
use crate::search::openings::{NAMES, Survey};
use crate::search::regression::{Sample, regress};
use crate::search::shortlist::Criteria;
use crate::search::simulate::Simulation;
use crate::search::train::train;

type Squares = Vec<((usize, usize), u8)>;

fn squares(placement: &Placement) -> Squares {
    placement.squares().map(|(square, cell)| (placement.row_and_column(square), cell.letter())).collect()
}

/// Lays one word at one place, using nothing of the generator's or of the board's hooks.
fn lay(word: &str, lane: usize, start: usize, board: &Board, words: &HashSet<&str>) -> Option<Placement> {
    let cells = board.lanes[lane].cells;
    let is_free = |square: usize| cells.get(square).is_none_or(|cell| cell.is_empty());
    let mut placement = Placement { lane: lane as u8, cells: [Cell::EMPTY; SIZE] };
    let mut touches = false;
    for (square, letter) in (start..).zip(word.bytes().map(|byte| byte - b'A')) {
        if !is_free(square) {
            touches = true;
            (cells[square].letter() == letter).then_some(())?;
            continue;
        }
        placement.cells[square] = Cell::new(letter, false);
        let (other, place) = crossing(lane, square);
        let mut text = board.lanes[other].cells.map(|cell| if cell.is_empty() { b' ' } else { b'A' + cell.letter() });
        text[place] = b'A' + letter;
        let across =
            text.split(|&byte| byte == b' ').nth(text[..place].iter().filter(|&&byte| byte == b' ').count())?;
        (across.len() == 1 || words.contains(str::from_utf8(across).ok()?)).then_some(())?;
        touches |= across.len() > 1 || (board.is_empty() && (lane, square) == (CENTRE, CENTRE));
    }
    (touches && is_free(start.wrapping_sub(1)) && is_free(start + word.len())).then_some(placement)
}

#[test]
fn the_generator_agrees_with_trying_every_word_everywhere() {
    let words: HashSet<&str> = WORDS.iter().map(String::as_str).filter(|word| word.len() <= 4).collect();
    let short = knowing(&words.iter().copied().collect::<Vec<_>>().join("\n"));
    for (game, rack) in turns(6).step_by(9).zip(["AEINRST", "EEO?T", "??Q"]) {
        let (board, rack): (_, Rack) = (Board::from_rows(game.board.rows(), &short.lexicon), rack.parse().unwrap());
        let affords = |placement: &Placement| {
            let spend = |rack: Rack, tile| rack.without(&Rack::from_iter([tile]));
            let left =
                placement.squares().try_fold(rack, |rack, (_, cell)| spend(rack, cell.letter()).or(spend(rack, BLANK)));
            left.is_some_and(|left| left != rack)
        };
        let mut expected = BTreeSet::new();
        for word in &words {
            let places = (0..2 * SIZE).flat_map(|lane| (0..=SIZE - word.len()).map(move |start| (lane, start)));
            let laid = places.filter_map(|(lane, start)| lay(word, lane, start, &board, &words));
            expected.extend(laid.filter(affords).map(|placement| squares(&placement)));
        }
        let moves = all_placements(&board, rack, &short.lexicon);
        assert!(expected.len() > 20);
        assert_eq!(moves.iter().filter_map(Move::placement).map(squares).collect::<BTreeSet<_>>(), expected);
    }
}

#[test]
fn pruning_never_loses_one_of_the_best_moves() {
    for game in turns(7) {
        let equities = |size, margin| {
            let list = MADE_UP.shortlist(
                &game.board,
                game.rack(),
                game.bag.len(),
                Criteria { size, margin, leave_weight: 1.0 },
            );
            list.into_iter().map(|(_, equity)| equity).collect::<Vec<_>>()
        };
        let all = equities(usize::MAX, f32::INFINITY);
        assert_eq!(
            equities(5, 8.0),
            all.iter().copied().take(5).filter(|&equity| equity > all[0] - 8.0).collect::<Vec<_>>()
        );
    }
}

/// The spread with best play, by trying every line with the rules of the game itself.
fn minimax(game: &Game) -> i32 {
    let moves = all_placements(&game.board, game.rack(), &MADE_UP.lexicon).into_iter().chain([Move::pass(game.rack())]);
    let spread = |chosen: Move| {
        let mut next = game.clone();
        next.play(&chosen, &MADE_UP.lexicon);
        next.lead(game.mover) - game.lead(game.mover) - if next.is_over { 0 } else { minimax(&next) }
    };
    moves.map(spread).max().unwrap()
}

fn first_of_endgame(seed: u64) -> Game {
    turns(seed).find(|game| game.bag.is_empty() && game.position().history.last_placement.is_some()).unwrap()
}

#[test]
fn the_endgame_search_agrees_with_minimax() {
    for seed in 0..4 {
        let mut game = first_of_endgame(seed);
        game.racks =
            game.racks.map(|rack| rack.tiles().iter().rev().copied().filter(|&tile| tile != BLANK).take(2).collect());
        let solution = solve(&game.board, [game.rack(), game.racks[1 - game.mover]], false, u64::MAX, &MADE_UP.lexicon);
        assert!(solution.finished);
        assert_eq!(solution.spread, minimax(&game), "seed {seed}");
    }
}

#[test]
fn an_endgame_search_out_of_budget_says_so_and_still_moves() {
    let board = first_of_endgame(0).board;
    let racks = ["AEINRST", "DEILORU"].map(|rack| rack.parse().unwrap());
    let solution = solve(&board, racks, false, 10, &MADE_UP.lexicon);
    assert!(!solution.finished);
    assert!(all_placements(&board, racks[0], &MADE_UP.lexicon).contains(&solution.best));
}

#[test]
fn a_leave_is_the_sum_of_its_terms() {
    let leaves = Leaves::parse("Q -10\nU -4 # alone\nQU 12\nUU -5\nQUU 1\nvvc 0.5\n? 25").unwrap();
    let worth = |leave: &str| leaves.worth(leave.parse().unwrap());
    assert_eq!([worth(""), worth("UQ"), worth("QUU"), worth("?Q")], [0.0, -2.0, 2.5, 15.0]);
    assert_eq!(Leaves::parse(&leaves.to_string()).unwrap().terms, leaves.terms);
    assert!(Leaves::parse("Q -10\nQUIZ 3").err().unwrap().starts_with("line 2:"));
}

#[test]
fn a_few_games_of_training_find_that_a_blank_is_good_and_a_q_is_bad() {
    let without_q: Vec<_> = WORDS.iter().map(String::as_str).filter(|word| !word.contains('Q')).collect();
    let leaves = train(Lexicon::parse(&without_q.join("\n")).unwrap(), 6, 1, || {});
    let [blank, e, q] = ["?", "E", "Q"].map(|leave| leaves.worth(leave.parse().unwrap()));
    assert!(blank > e && e > q, "{blank} {e} {q}");
}

#[test]
fn regression_finds_planted_weights_whatever_each_group_adds() {
    let mut random = stream(0, 0);
    let mut sample = |level: f64| {
        let [x, y, noise] = [(); 3].map(|()| random.random_range(-1.0..1.0));
        let terms = [x + level, x + y];
        Sample { terms, result: 2.0 * terms[0] - 0.5 * terms[1] + 100.0 * level + noise }
    };
    let groups = (0..1000).map(|level| vec![sample(level.into()), sample(level.into())]).collect();
    // In theory the errors are the roots of 2/1000 and 1/1000.
    for (found, (weight, error)) in regress(groups).unwrap().into_iter().zip([(2.0, 0.045), (-0.5, 0.032)]) {
        assert!((found.weight - weight).abs() < 3.0 * error && (found.error / error - 1.0).abs() < 0.15, "{found:?}");
    }
    let twins = [1.0, 2.0, 4.0].map(|x| Sample { terms: [x, 2.0 * x], result: x });
    assert_eq!(regress(vec![twins.into()]).unwrap_err(), 1);
}

#[test]
fn a_tile_on_the_edge_opens_triple_words() {
    let board = parse_board(&middle_row("15").replacen("15/15", "15/4T10", 1), &MADE_UP.lexicon).unwrap();
    let opened = |start, word| {
        let change =
            Survey::new(&COUNTS).change(&board, &parse_placement(start, word, &board).unwrap(), &MADE_UP.lexicon);
        ["triple-words", "triple-triples"].map(|name| change[NAMES.iter().position(|&known| known == name).unwrap()])
    };
    assert!(opened("E1", "AT").iter().all(|&change| change > 0.0));
    assert_eq!(opened("E2", "TO")[1], 0.0);
}

#[test]
fn whoever_passes_up_a_high_score_did_not_hold_its_tile() {
    let knowledge = knowing("at zat");
    let board = parse_board(&middle_row("7AT6"), &knowledge.lexicon).unwrap();
    let mut position = Position::new(board, "EEIIOOU".parse().unwrap(), 0).unwrap();
    position.history.last_placement = Some(parse_past_placement("8H AT", &position.board).unwrap());
    let flat = Knowledge { lexicon: Lexicon::parse("at\nzat").unwrap(), leaves: Leaves::untrained() };
    let chances = Inference::new(&position, 1000, &flat, &mut stream(0, 0)).chances();
    let [x, z] = [b'X', b'Z'].map(|letter| chances[usize::from(letter - b'A')]);
    assert!(z < x / 5.0, "Z {z}, X {x}");
}

#[test]
fn a_simulation_can_be_continued_and_favours_the_leader() {
    let game = turns(8).nth(6).unwrap();
    let (chosen, _) = MADE_UP.greedy(&game.board, game.rack(), game.bag.len());
    let run = |lead, deals| {
        let position = &Position { lead, ..game.position() };
        Simulation { knowledge: &MADE_UP, position, inference: &Inference::default(), plies: 3, seed: 1 }
            .run(&chosen, deals)
    };
    assert_eq!(run(0, 0..6), [run(0, 0..2), run(0, 2..6)].concat());
    assert!(run(300, 0..6).iter().all(|outcome| outcome.chance > 0.9));
    assert!(run(-300, 0..6).iter().all(|outcome| outcome.chance < 0.1));
}
