use super::{DIE, Lab, column};

const TIMES: &str = "size,words,seconds,kind\n10,4,2,a\n2,3,1,a\n2,5,4,b\n2.0,10,5,a\n2,,,\n";

#[track_caller]
fn assert_near(table: &str, name: &str, expected: &[f64]) {
    let found: Vec<f64> = column(table, name).iter().map(|cell| cell.parse().unwrap()).collect();
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6),
        "{name}: {found:?}"
    );
}

/// The expected values are R's: `t.test`, `prop.test(correct = FALSE)`, and for the ratio the delta method.
#[test]
fn estimates_and_intervals_match_r() {
    let lab = Lab::with("times.csv", TIMES);
    let table =
        lab.run("summarize times.csv --where size=2 --mean words --share kind --ratio rate=60*words/seconds --csv -");
    assert_eq!(column(&table, "measure"), ["words", "kind=a", "kind=b", "rate"]);
    assert_near(&table, "n", &[3.0; 4]);
    assert_near(&table, "value", &[6.0, 2.0 / 3.0, 1.0 / 3.0, 108.0]);
    assert_near(&table, "low", &[-2.956_686, 0.207_660, 0.061_492, 22.690_212]);
    assert_near(&table, "high", &[14.956_686, 0.938_508, 0.792_340, 193.309_788]);
}

#[test]
fn a_summary_is_sorted_and_shows_absent_categories() {
    let (table, notes) =
        Lab::with("times.csv", TIMES).expect(0, "summarize times.csv --by size --mean words --share kind");
    insta::assert_snapshot!(table + &notes);
}

/// The power curve is R's `lm(log(y) ~ log(x))`, and the line through all five points its `lm(y ~ x)`.
#[test]
fn fits_match_r_and_are_compared_on_the_same_points() {
    let lab = Lab::with("t.csv", "x,y\n0,1\n1,2\n2,3.1\n4,3.9\n8,6.2\n");
    let (table, notes) = lab.expect(0, "fit t.csv --by x --mean y --csv -");
    assert!(column(&table, "points") == ["4", "4"] && notes.contains("4 of 5 points"), "{table}{notes}");
    assert_near(&table, "a", &[2.031_860, 1.660_870]);
    assert_near(&table, "b", &[0.522_801, 0.570_435]);
    let line = lab.run("fit t.csv --by x --mean y --curve linear --csv -");
    assert_near(&line, "b", &[0.62]);
    assert_near(&line, "r2", &[0.974_892]);
}

#[test]
fn runs_that_did_not_finish_count_only_when_asked_for() {
    let lab = Lab::with("s.csv", "run,seed,ended,steps\n1,11,halted,4\n2,12,limit,10\n3,13,error,10\n4,14,quiet,6\n");
    lab.write("saved.csv", &lab.read("s.csv").replace(',', ";").replace("ended", "Ended"));
    for file in ["s.csv", "saved.csv"] {
        let (table, notes) = lab.expect(0, &format!("summarize {file} --mean steps --share ended --csv -"));
        assert_near(&table, "value", &[5.0, 0.25, 0.25, 0.25, 0.25]);
        assert!(notes.contains("left out: 1 `error`, 1 `limit`"), "{notes}");
    }
    let means = |options: &str| lab.run(&format!("summarize s.csv --mean steps --csv - {options}"));
    assert_near(&means("--all-runs"), "value", &[7.5]);
    assert_near(&means("--where ended=limit"), "value", &[10.0]);
    assert_near(&means("--by ended"), "value", &[4.0, 10.0, 10.0, 6.0]);
    lab.refuses(1, "summarize s.csv --mean steps --where run=2", "--all-runs");
}

#[test]
fn a_missing_value_is_no_category() {
    let measures = |table: &str| column(&Lab::with("t.csv", table).run("summarize t.csv --share v --csv -"), "measure");
    assert_eq!(measures("id,v\n1,TRUE\n2,FALSE\n3,NA\n"), ["v=false", "v=true"]);
    assert_eq!(measures("id,v\n1,drug\n2,none\n3,NA\n4,#N/A\n"), ["v=drug", "v=none"]);
    assert_eq!(measures("\"id\",\"v\"\n1,\"DE\"\n2,\"NA\"\n3,NA\n"), ["v=DE", "v=NA"]);
    assert_eq!(measures("id,v\n1,DE\n2,NA\n"), ["v=DE", "v=NA"]);
}

#[test]
fn a_sweeps_values_come_back_as_they_were() {
    let lab = Lab::with("die.rules", DIE);
    lab.run("sweep die.rules --vary name=2,none,NA,007,5% --csv rows.csv");
    assert_eq!(
        column(&lab.run("summarize rows.csv --by name --mean u --csv -"), "name"),
        ["2", "none", "NA", "007", "5%"]
    );
}

/// Ten copies of each run's row tell no more than one does.
#[test]
fn the_rows_of_one_run_do_not_narrow_an_interval() {
    let summary = |copies: usize| {
        let rows = [(1, 3, "a"), (2, 8, "b"), (3, 4, "a")]
            .map(|(run, x, kind)| format!("{run},{run}7,quiet,{x},{kind}\n").repeat(copies));
        Lab::with("s.csv", &format!("run,seed,ended,x,kind\n{}", rows.concat()))
            .run("summarize s.csv --mean x --share kind --csv -")
    };
    for end in ["low", "high"] {
        let once: Vec<f64> = column(&summary(1), end).iter().map(|cell| cell.parse().unwrap()).collect();
        assert_near(&summary(10), end, &once);
    }
}

#[test]
fn both_formats_and_a_spreadsheets_copy_give_one_summary() {
    let lab = Lab::with("die.rules", DIE);
    lab.run("sweep die.rules --vary name==a,b --runs 20 --csv rows.csv");
    lab.run("sweep die.rules --vary name==a,b --runs 20 --jsonl rows.jsonl");
    lab.write("saved.csv", &format!("\u{feff}{}", lab.read("rows.csv").replace(',', ";").replace('\n', "\r\n")));
    let summary = |file: &str| lab.run(&format!("summarize {file} --by name --mean u --share pips --csv -"));
    assert_eq!(column(&summary("rows.csv"), "name")[0], "'=a");
    assert_eq!([summary("rows.jsonl"), summary("saved.csv")], [summary("rows.csv"), summary("rows.csv")]);
    let by_file = lab.run("summarize rows.csv saved.csv --by file --mean u --csv -");
    assert_eq!(column(&by_file, "file"), ["rows", "saved"]);
}

#[test]
fn a_number_that_reads_two_ways_needs_the_decimal_mark() {
    let lab = Lab::with("people.csv", "Name;RT\nAda;1,234\n");
    lab.refuses(1, "summarize people.csv --mean RT", "--decimal-mark");
    assert_near(&lab.run("summarize people.csv --mean RT --decimal-mark comma --csv -"), "value", &[1.234]);
}

#[test]
fn mistakes_are_explained() {
    let lab = Lab::with("times.csv", TIMES);
    lab.write("cut.csv", "run,seed,ended,x\n1,2,quiet,3\n2,3");
    lab.refuses(1, "summarize times.csv --mean word", "did you mean `words`?");
    lab.refuses(1, "summarize times.csv --mean kind", "`kind` is `a`, which is not a number");
    lab.refuses(1, "summarize times.csv --mean words --where kind=c", "no row is left");
    lab.refuses(1, "summarize cut.csv --mean x", "the header has 4 cells, and this row 2");
    lab.refuses(1, "summarize times.csv --mean words --csv times.csv", "times.csv");
    lab.refuses(1, "fit times.csv --by kind --mean words", "not a number");
    lab.refuses(2, "summarize times.csv --ratio words", "errors/trials");
    lab.refuses(2, "summarize times.csv", "--mean");
    lab.refuses(2, "fit times.csv --mean words", "--by");
    assert_eq!(lab.read("times.csv"), TIMES);
}

#[test]
fn an_interval_does_not_depend_on_the_order_of_the_rows() {
    let rows = [(1, 10), (1, 11), (2, 20), (2, 21), (3, 30), (3, 31)];
    let summary = |order: [usize; 6]| {
        let lines = order.map(|place| format!("{0},{0}00,quiet,{1},k{0}\n", rows[place].0, rows[place].1));
        let lab = Lab::with("rows.csv", &format!("run,seed,ended,x,kind\n{}", lines.concat()));
        lab.run("summarize rows.csv --mean x --share kind")
    };
    assert!(summary([0, 1, 2, 3, 4, 5]).contains("45.34"));
    assert_eq!(summary([0, 2, 4, 1, 3, 5]), summary([0, 1, 2, 3, 4, 5]));
}

#[test]
fn a_dash_is_a_category_only_beside_another_sign() {
    let shares = |table| column(&Lab::with("t.csv", table).run("summarize t.csv --share g --csv -"), "value").join(" ");
    assert_eq!(shares("id,g\n1,a\n2,-\n3,b\n4,?\n"), "0.5 0.5");
    assert_eq!(shares("id,g\n1,+\n2,-\n3,+\n4,+\n"), "0.75 0.25");
}

#[test]
fn a_reference_that_is_spelled_in_two_ways_draws_a_warning() {
    let lab = Lab::with("t.csv", "x,y\n1,2\n2,4\n");
    lab.write("r.csv", "label,measure,x,value\npeople,y,1,3\nPeople,y,2,5\npeople,Y,3,6\n");
    let (_, warnings) = lab.expect(0, "plot t.csv --by x --mean y --reference r.csv");
    assert!(warnings.contains("`people` and `People`") && warnings.contains("`Y` is not the `y`"), "{warnings}");
}

/// The subjects' means are 2, 5 and 11, and the interval is R's `t.test(c(2, 5, 11))`.
#[test]
fn each_subject_counts_once() {
    let rows = [(1, 1, "a"), (2, 5, "b"), (1, 2, "a"), (3, 10, "a"), (1, 3, "a"), (3, 12, "b")];
    let lab = Lab::with(
        "people.csv",
        &format!("who,x,kind\n{},7,a\n", rows.map(|(w, x, k)| format!("s{w},{x},{k}\n")).concat()),
    );
    let runs = rows.map(|(run, x, kind)| format!("1,{run}7,quiet,{x},{kind}\n"));
    lab.write("runs.csv", &format!("run,seed,ended,x,kind\n{}", runs.concat()));
    for source in ["people.csv --per who", "runs.csv --per run"] {
        let table = lab.run(&format!("summarize {source} --mean x --csv -"));
        for (name, expected) in [("n", 3.0), ("value", 6.0), ("low", -5.383_749), ("sd", 21_f64.sqrt())] {
            assert_near(&table, name, &[expected]);
        }
        assert_near(&lab.run(&format!("summarize {source} --share kind --csv -")), "value", &[0.5, 0.5]);
    }
    lab.refuses(1, "summarize people.csv --mean x --per whom", "did you mean `who`?");
}

#[test]
fn a_comparison_runs_over_the_columns_that_the_reference_has() {
    let lab = Lab::with("t.csv", "x,g,y\n1,a,1\n2,a,2\n3,a,4\n1,b,2\n2,b,2\n3,b,2\n");
    lab.write("all.csv", "x,y\n1,0\n1,2\n2,3\n3,2\n9,9\n");
    lab.write("each.csv", "x,g,y\n1,a,1\n2,a,2\n1,b,2\n2,b,6\n");
    let (table, notes) = lab.expect(0, "fit t.csv --by x,g --mean y --reference all.csv --csv -");
    assert!(column(&table, "g") == ["a", "b"] && notes.contains("only 3 of the 4 points"), "{table}{notes}");
    assert_near(&table, "rmse", &[(5.0_f64 / 3.0).sqrt(), (2.0_f64 / 3.0).sqrt()]);
    assert!(column(&table, "r")[0].starts_with("0.327326") && column(&table, "r")[1].is_empty(), "{table}");
    assert_near(&lab.run("fit t.csv --by x,g --mean y --reference each.csv --csv -"), "rmse", &[2.0]);
    assert_near(&lab.run("fit t.csv --by x --where g=a --mean y --reference each.csv --csv -"), "rmse", &[0.0]);
    lab.write("huge.csv", "x,y\n1,0\n2,1e200\n");
    let table = lab.run("fit t.csv --by x --where g=a --mean y --reference huge.csv --csv -");
    assert!(column(&table, "r")[0].is_empty() && !table.contains("inf"), "{table}");
    lab.refuses(1, "fit t.csv --by x --where x=3 --mean y --reference each.csv", "no reference point");
    lab.refuses(1, "fit t.csv --by x --mean y --reference all.csv --csv all.csv", "all.csv");
}
