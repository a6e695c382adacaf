use super::*;
use crate::commands::contest::Record;

fn run_with(words: impl AsRef<[u8]>, arguments: &[&str], input: &str) -> Result<String, String> {
    let path = file(words);
    run(&[arguments, &["--words", path.to_str().unwrap()]].concat(), input)
}

fn made_up_match(a: &str, b: &str, games: &str) -> serde_json::Value {
    let arguments = ["match", a, b, "--games", games, "--seed", "7", "--json"];
    json_lines(&run_with(WORDS.join("\n"), &arguments, "").unwrap()).remove(0)
}

#[test]
fn a_seeded_match_repeats_exactly() {
    let record = made_up_match("best-fast", "naive", "4");
    assert_eq!(record, made_up_match("best-fast", "naive", "4"));
    assert_eq!(["wins", "losses", "ties"].map(|field| record[field].as_u64().unwrap()).iter().sum::<u64>(), 4);
}

#[test]
fn swapping_seats_leaves_a_player_level_with_itself() {
    let record = made_up_match("hi-leave", "hi-leave", "6");
    assert_eq!((&record["wins"], record["mean_spread"].as_f64()), (&record["losses"], Some(0.0)));
}

#[test]
fn the_interval_treats_a_pair_as_one_trial() {
    let width = |pairs: &[i32]| {
        let [low, high] = Record::of(&pairs.repeat(100)).interval;
        high - low
    };
    assert!((width(&[5, 5, -5, -5]) - 1.96 / 204_f64.sqrt()).abs() < 1e-9);
    assert!(width(&[5, -5, 5, -5]) < 0.02);
}

#[test]
fn so_does_the_interval_of_the_spread() {
    let interval = |leads: &[i32], times| Record::of(&leads.repeat(times)).spread_interval;
    assert_eq!(interval(&[55, -45], 100), Some([5.0, 5.0]));
    let [low, high] = interval(&[15, 15, -5, -5], 50).unwrap();
    assert!((low - 3.04).abs() < 1e-9 && (high - 6.96).abs() < 1e-9);
    assert_eq!(interval(&[15, 15, -5, -5], 2), None);
}

#[test]
fn a_fit_prints_a_weight_for_each_term() {
    let table = run_with(WORDS.join("\n"), &["fit", "--games", "3", "--seed", "1"], "").unwrap();
    insta::assert_snapshot!(table);
    let error = run_with("zzz", &["fit", "--games", "1"], "").unwrap_err();
    assert!(error.contains("do not show the weight of"), "{error}");
}

#[test]
fn moves_are_counted_and_scored() {
    // CATS scores 6, with the S on a plain square, and so does SCAT. A blank in place of the S makes each 5.
    let input = format!("{0}\tS?\r\n\n{0}\tQ\n", middle_row("7CAT5"));
    let answers = json_lines(&run_with("cat\ncats\nscat", &["moves", "--json"], &input).unwrap());
    let numbers = |answer: &serde_json::Value| {
        ["placements", "top_score", "score_sum"].map(|field| answer[field].as_i64().unwrap())
    };
    assert_eq!(answers.iter().map(numbers).collect::<Vec<_>>(), [[4, 6, 22], [0, 0, 0]]);
}

#[test]
fn going_out_earns_twice_the_other_rack() {
    let input = format!("{}\tS\tQ", middle_row("7CAT5"));
    let answer = run_with("cat\ncats", &["endgame"], &input).unwrap();
    assert!(answer.starts_with("8H (CAT)S for a spread of +26 (finished"), "{answer}");
}

#[test]
fn word_lists_are_read_however_they_were_saved() {
    let wide: Vec<u8> = "\u{feff}cat\r\ncats\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for words in [&wide[..], b"\xef\xbb\xbfcats\rcat", b"caf\xe9\ncats\n", b"CATS\n"] {
        let answer = run_with(words, &["moves"], &format!("{}\tS", middle_row("7CAT5"))).unwrap();
        assert_eq!(answer, "placements: 1, scoring 6 in all; the top is 8H (CAT)S for 6\n");
    }
}

#[test]
fn bad_input_is_explained() {
    let cases: [(&[&str], _, _); 7] = [
        (&["moves"], "empty\tAT\nempty\tA1", "line 2: '1' is not a tile"),
        (&["moves"], "empty\t???", "more than the set's two blanks"),
        (&["moves"], "empty\tABCDEFGH", "at most 7 tiles"),
        (&["endgame"], "empty\tAT", "and the opponent's rack"),
        (&["analyse", "empty", "ZZAAEEE"], "", "too many of Z: the set has 1"),
        (&["analyse", "empty", "ABCDEFG", "--last", "8H AT"], "", "is not a move on this board"),
        (&["match", "naive", "clever"], "", "there is no player clever"),
    ];
    for (arguments, input, expected) in cases {
        let error = run_with("at", arguments, input).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
    assert!(run_with("1\n2\n", &["moves"], "").unwrap_err().contains("it has no words"));
}

#[test]
fn analysis_shows_each_rules_term() {
    let arguments = ["analyse", &middle_row("7CAT5"), "EIQRSU?", "--top", "4"];
    insta::assert_snapshot!(run_with("cat\ncats\nquit\nquits\nsquire\nquiet\nrequits", &arguments, "").unwrap());
}

#[test]
fn a_person_is_told_why_a_move_is_refused_and_can_finish_a_game() {
    let rack = Game::new(stream(1, 0)).rack().to_string();
    let (word, backwards) = (&rack[..3], rack[..3].chars().rev().collect::<String>());
    let lower = word.to_lowercase();
    let input = format!(
        "dance\n8Z {word}\n8O {word}\n1A {word}\n8H {backwards}\n8H QQQQ\nexchange ZZ\nh8 {lower}\n{}",
        "pass\n".repeat(6)
    );
    let game = run_with(word, &["play", "naive", "--seed", "1"], &input).unwrap();
    let is_drawing =
        |line: &&str| line.is_empty() || line.starts_with(|first: char| first == ' ' || first.is_ascii_digit());
    insta::assert_snapshot!(game.lines().filter(|line| !is_drawing(line)).collect::<Vec<_>>().join("\n"));
}
