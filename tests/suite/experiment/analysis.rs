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

/// The expected values are those of R's `lm(log(y) ~ log(x))` and `lm(y ~ x)`.
#[test]
fn fits_match_r_and_a_power_curve_leaves_out_zero() {
    let table = Lab::with("t.csv", "x,y\n0,1\n1,2\n2,3.1\n4,3.9\n8,6.2\n").run("fit t.csv --by x --mean y --csv -");
    assert_eq!(column(&table, "points"), ["4", "5"]);
    assert_near(&table, "a", &[2.031_860, 1.380_000]);
    assert_near(&table, "b", &[0.522_801, 0.620_000]);
    assert_near(&table, "r2", &[0.985_060, 0.974_892]);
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
    lab.refuses(1, "summarize times.csv --mean kind", "line 2: `kind` is `a`, which is not a number");
    lab.refuses(1, "summarize times.csv --mean words --where kind=c", "no row is left");
    lab.refuses(1, "summarize cut.csv --mean x", "line 3: the header has 4 cells, and this row 2");
    lab.refuses(1, "summarize times.csv --mean words --csv times.csv", "times.csv");
    lab.refuses(1, "fit times.csv --by kind --mean words", "not a number");
    lab.refuses(2, "summarize times.csv --ratio words", "errors/trials");
    lab.refuses(2, "summarize times.csv", "--mean");
    lab.refuses(2, "fit times.csv --mean words", "--by");
    assert_eq!(lab.read("times.csv"), TIMES);
}
