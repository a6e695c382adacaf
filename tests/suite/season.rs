//! The claims of `examples/season.rs`.

#[path = "../../examples/season.rs"]
mod example;

use example::{AT_BATS, AtBat, CHANCES, CHANGE, out_rate, play, program, season};

fn well_chosen<'a>(at_bats: impl IntoIterator<Item = &'a AtBat>) -> f64 {
    let choices: Vec<_> = at_bats.into_iter().map(|at_bat| f64::from(u8::from(at_bat.well_chosen))).collect();
    choices.iter().sum::<f64>() / choices.len() as f64
}

#[test]
fn the_pitcher_learns_despite_noise_and_again_when_a_batter_changes() {
    for seed in 2..=3 {
        let (at_bats, _) = season(seed, true).unwrap();
        let (before, last) = (&at_bats[CHANGE - 200..CHANGE], &at_bats[AT_BATS - 200..]);
        assert!(well_chosen(&at_bats[..50]) < well_chosen(before), "seed {seed}");
        assert!(well_chosen(before) > 0.9 && well_chosen(last) > 0.9, "seed {seed}");
        assert!(well_chosen(last.iter().filter(|at_bat| at_bat.batter == "Parra")) > 0.85, "seed {seed}");
        assert!(out_rate(last) > CHANCES.0 - 0.1, "seed {seed}");

        let lucky_hits: Vec<_> = before.iter().filter(|at_bat| at_bat.well_chosen && !at_bat.out).collect();
        let harmless = lucky_hits.iter().filter(|at_bat| at_bat.retired.is_empty()).count();
        assert!(harmless >= 10 && harmless * 4 >= lucky_hits.len() * 3, "seed {seed}");

        let soon = at_bats[CHANGE..CHANGE + 60].iter().filter(|at_bat| at_bat.batter == "Parra");
        let mut retired = soon.flat_map(|at_bat| &at_bat.retired);
        assert!(retired.any(|rule| rule.contains("prefer throw { pitch: curveball }")), "seed {seed}");
    }
}

#[test]
fn the_first_at_bats_teach_rules_and_retire_some() {
    let mut runs = String::new();
    let snapshot = program().unwrap().snapshot_with(1, |pitcher| {
        let at_bats = play(pitcher, 1, 16).unwrap();
        let pitches: Vec<_> = at_bats.iter().map(|at_bat| if at_bat.well_chosen { "right" } else { "wrong" }).collect();
        runs += &format!("pitches: {}\n", pitches.join(" "));
        pitcher.run()
    });
    insta::assert_snapshot!(format!("{runs}\n{snapshot}"));
}

#[test]
fn without_learning_he_only_guesses() {
    let (at_bats, rules) = season(1, false).unwrap();
    assert!(rules.is_empty());
    assert!((out_rate(&at_bats) - (CHANCES.0 + 2.0 * CHANCES.1) / 3.0).abs() < 0.05);
}

#[test]
fn the_curve_has_a_row_for_every_hundred_at_bats() {
    // Calling `main` would give it the arguments of the tests.
    let _ = example::main;
    let report = example::report(1).unwrap();
    assert_eq!(report.lines().filter(|line| line.ends_with('#')).count(), AT_BATS / 100);
    assert!(report.contains("Retired at at-bat"), "{report}");
}
