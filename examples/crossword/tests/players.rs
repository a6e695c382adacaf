use super::*;
use crate::commands::analyse::write_ranking;
use crate::game::state::Position;
use crate::player::{Player, Ranking};
use crate::search::endgame::solve;
use crate::search::generate::all_placements;

fn rank(name: &str, position: Position) -> Ranking {
    Player::load(name, &MADE_UP).unwrap().rank(position, 10, 1).unwrap()
}

/// A player of one's own, on top of one of ours.
fn own_player(base: &str, rules: &str) -> Result<Player, String> {
    let directory = env!("CARGO_MANIFEST_DIR").replace('\\', "/");
    let path = file(format!("use \"{directory}/rules/crossword/{base}.rules\"\n{rules}"));
    Player::load(path.to_str().unwrap(), &MADE_UP)
}

fn midgame() -> Position {
    turns(1).nth(6).unwrap().position()
}

#[test]
fn the_players_load_without_warnings() {
    for name in ["naive", "hi-leave", "best-fast", "simulate"] {
        assert_eq!(Player::load(name, &MADE_UP).unwrap().warnings().collect::<Vec<_>>(), [""; 0]);
    }
}

/// What a player makes of three turns of one game, each with the scores level.
fn judgement(name: &str) -> String {
    let mut text = Vec::new();
    for fullest in [60, 7, 0] {
        let game = turns(1).find(|game| game.bag.len() <= fullest).unwrap();
        text.extend(format!("\nRack {}, {} in the bag\n", game.rack(), game.bag.len()).bytes());
        write_ranking(&rank(name, Position { lead: 0, ..game.position() }), 4, &game.board, &mut text).unwrap();
    }
    String::from_utf8(text).unwrap().trim().into()
}

#[test]
fn each_player_judges_the_middle_the_last_draw_and_the_endgame() {
    for name in ["naive", "hi-leave", "best-fast", "simulate"] {
        insta::assert_snapshot!(name, judgement(name));
    }
}

#[test]
fn naive_plays_the_top_score() {
    let naive = Player::load("naive", &MADE_UP).unwrap();
    for game in turns(1) {
        let top = all_placements(&game.board, game.rack(), &MADE_UP.lexicon).iter().map(|found| found.score).max();
        assert_eq!(naive.choose(game.position(), 1).unwrap().score, top.unwrap_or(0));
    }
}

#[test]
fn the_terms_add_up_and_the_highest_total_is_played() {
    let ranking = rank("best-fast", midgame());
    assert!(ranking.moves.is_sorted_by(|left, right| left.total >= right.total));
    for ranked in &ranking.moves {
        assert!((ranked.terms.values().sum::<f64>() - ranked.total).abs() < 1e-6);
        let rules: std::collections::BTreeSet<_> = ranked.terms.keys().map(String::as_str).collect();
        assert_eq!(rules, ["points", "leave", "hooks", "premiums", "lanes", "bag", "risk"].into());
    }
}

#[test]
fn what_is_a_risk_when_ahead_is_a_hope_when_behind() {
    let [ahead, behind] = [100, -100].map(|lead| rank("best-fast", Position { lead, ..midgame() }));
    let risky = ahead
        .moves
        .iter()
        .max_by(|left, right| left.terms["risk"].abs().total_cmp(&right.terms["risk"].abs()))
        .unwrap();
    let same = behind.moves.iter().find(|ranked| ranked.chosen == risky.chosen).unwrap();
    assert!(risky.terms["risk"] * same.terms["risk"] < 0.0);
}

#[test]
fn best_fast_plays_the_move_of_the_endgame_search() {
    let position = turns(2).filter(|game| game.bag.is_empty()).last().unwrap().position();
    let racks = [position.rack, position.opponent().unwrap()];
    let solution = solve(&position.board, racks, position.history.just_passed, u64::MAX, &MADE_UP.lexicon);
    let ranking = rank("best-fast", position);
    assert_eq!(ranking.moves[0].chosen, solution.best);
    assert_eq!(ranking.notes, [format!("The endgame search expects a spread of {} (proved).", solution.spread)]);
}

#[test]
fn a_game_that_is_as_good_as_decided_is_not_simulated() {
    for lead in [-400, 400] {
        let [simulate, best_fast] = ["simulate", "best-fast"].map(|name| rank(name, Position { lead, ..midgame() }));
        assert_eq!((simulate.moves[0].chosen, simulate.notes), (best_fast.moves[0].chosen, vec![]));
    }
}

#[test]
fn one_more_rule_changes_the_move() {
    let usual = Player::load("hi-leave", &MADE_UP).unwrap().choose(midgame(), 1).unwrap();
    let rules = format!(
        "facts {{ shortlist {{ size: 50 }} }}
         rule dislike {{ when move {{ id: ?move, points: {} }} then dismiss play {{ move: ?move }} }}",
        usual.score
    );
    assert_ne!(own_player("hi-leave", &rules).unwrap().choose(midgame(), 1).unwrap().score, usual.score);
}

#[test]
fn mistakes_in_a_player_are_explained() {
    let cases = [
        ("", "chose no move"),
        ("facts { shortlist { size: 0 } }", "size must be a number from 1"),
        ("facts { shortlist { sise: 3 } }", "sise is not one of size"),
        ("rule wild { when position then suggest play { move: 9999 } }", "expected the id of a move"),
        ("rule early { when position then suggest play { move: endgame-move(10) } }", "only once the bag is empty"),
        ("rule odd { when position then print leave-value(\"A1\") }", "'1' is not a tile"),
    ];
    for (rules, expected) in cases {
        let error = own_player("host", rules).and_then(|player| player.choose(midgame(), 1)).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}
