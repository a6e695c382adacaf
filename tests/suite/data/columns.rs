//! A column has one type, which its cells and the rules' use of it settle.

use ruminate::{Conventions, DateOrder, DecimalMark};

use super::{EACH, MOST, SUM, answer, answer_with, outcome};
use crate::support::Folder;

/// A table whose column `v` holds these cells, which are parted by `|`.
fn column(cells: &str) -> String {
    let rows = cells.split('|').zip('a'..).map(|(cell, name)| {
        if cell.contains(',') { format!("{name},\"{cell}\"\n") } else { format!("{name},{cell}\n") }
    });
    rows.fold("name,v\n".to_owned(), |table, row| table + &row)
}

fn over(rules: &str, cells: &str) -> String {
    answer(rules, &[("t.csv", &column(cells))])
}

#[test]
fn numbers_may_have_a_percent_or_currency_sign() {
    assert_eq!(over(MOST, "9.9 %|61.5 %|24.0 %"), "61.5");
    assert_eq!(over(MOST, "9%|0|61%|NA"), "61");
    assert_eq!(over(SUM, "$1,200|$30.50|($0.50)|-$30|$ -"), "1200.0");
    assert_eq!(over(SUM, "$1,200|$800"), "2000");
    assert_eq!(over(SUM, "1 200|800"), "2000");
    assert_eq!(answer(SUM, &[("t.csv", "name;v\na;1.234,50 €\nb;34,50- €\nc;1.000 €\n")]), "2200.0");
    assert_eq!(over(SUM, "5%|0.07"), "error: `0.07` is not in `%`, as other cells of `v` are");
    assert_eq!(over(MOST, "$5|€7"), "error: `€7` is not in `$`, as other cells of `v` are");
    assert_eq!(over(EACH, "$5|€7"), "$5 €7");
}

#[test]
fn one_code_makes_the_whole_column_text() {
    let texts = "rule t { when t { v: ?v }  if is-text(?v) then print ?v }";
    assert_eq!(over(EACH, "AB12|12E3|1.50|TRUE"), "1.50 12E3 AB12 TRUE");
    assert_eq!(over(EACH, "12E3|4567"), "12E3 4567");
    assert_eq!(over(EACH, "1e6|1.5E+03"), "1000000.0 1500.0");
    assert_eq!(outcome("t.csv", "v\n02134\nNA\n10001\n"), [r#"t { v: "02134" }"#, r#"t { v: "10001" }"#]);
    assert_eq!(over(texts, "02134|10001"), "02134 10001");
    assert_eq!(over(EACH, "=\"007\"|=\"100\""), "007 100");
}

#[test]
fn codes_match_what_the_rules_and_other_files_call_them() {
    assert_eq!(over("rule r { when t { name: ?n, v: 10001 } then print ?n }", "02134|10001"), "b");
    assert_eq!(over("rule r { when t { name: ?n, v: \"10001\" } then print ?n }", "94110|10001"), "b");
    let declared = "facts { want { v: 101 } }  rule r { when want { v: ?v }  t { name: ?n, v: ?v } then print ?n }";
    assert_eq!(over(declared, "A12|101"), "b");
    let join = "rule r { when order { to: ?z }  town { zip: ?z, name: ?n } then print ?n }";
    let towns = ("town.csv", "zip,name\n02134,Allston\n10001,Chelsea\n");
    for orders in
        [("order.csv", "to\n10001\n"), ("order.json", r#"[{"to": 10001}]"#), ("order.json", r#"[{"to": "10001"}]"#)]
    {
        assert_eq!(answer(join, &[orders, towns]), "Chelsea");
    }
}

#[test]
fn a_text_that_is_nearly_the_one_looked_for_does_not_pass_in_silence() {
    let rules = "rule r { when t { name: ?n, v: \"on hold\" } then print ?n }";
    assert_eq!(over(rules, "on\u{a0}hold|ｏｎ hold|On Hold"), "a b");
    let folder = Folder::with(&[("m.rules", rules), ("t.csv", &column("on hold|On hold."))]);
    let ran = folder.run(&["run", "m.rules", "--facts", "t.csv"]);
    assert!(ran.stderr.contains("`On hold.` is not the `on hold` that is looked for in `v`"), "{ran:?}");
    let ran = folder.run(&["summarize", "t.csv", "--share", "v"]);
    assert!(ran.stderr.contains("`On hold.` and `on hold` are counted as different values"), "{ran:?}");
}

#[test]
fn zeros_in_front_go_where_a_rule_needs_numbers() {
    assert_eq!(over(SUM, "08|12|0007.50"), "27.5");
    assert_eq!(over("rule r { when t { name: ?n, v: > 9 } then print ?n }", "08|12"), "b");
    assert_eq!(over(MOST, "08|12"), "12");
}

#[test]
fn text_is_never_put_in_the_place_of_a_number() {
    let through = "fn big(?x) = ?x > 10  rule a { when t { v: ?v } then derive u { w: ?v } }
                   rule b { when u { w: ?w }  if big(?w) then print ?w }";
    for rules in [MOST, SUM, through] {
        assert_eq!(over(rules, "9|about 70|12"), "error: `v` is `about 70`, which is not a number");
        assert_eq!(over(rules, "9|#DIV/0!|12"), "error: `v` is `#DIV/0!`, which is not a number");
    }
    for cells in [
        "9 kg|12 kg",
        "9:30|10:15",
        "999999999999999999999|2000000000000000000000",
        "900K|100M",
        "THB 900|THB 1200",
        "RM9.50|RM12.00",
        "95 m²|120 m²",
        "9 days 01:00:00|12 days 00:00:00",
        "12/23|01/24",
        "09:05 a.m.|01:30 p.m.",
        "Jan-24|Feb-23",
        "Q1 2024|Q4 2023",
        "26 kwi 2021|04 kwi 2024",
        "٩|٦١",
        "31/01/2024 10:00 CET|01/02/2024 10:00 CET",
    ] {
        assert!(over(MOST, cells).ends_with("would be put in order by its characters"), "{cells}");
    }
    assert_eq!(over(MOST, "09:30|NA|10:15"), "10:15");
    assert_eq!(over(MOST, "Ada|1984|Bo"), "Bo");
    assert_eq!(over(MOST, "2011-12|2010-11|2012-13"), "2012-13");
    assert_eq!(over("rule r { when t { v: ?v }  if is-number(?v) and ?v > 9 then print ?v }", "9|DNP|12"), "12");
    let mut conventions = Conventions::default();
    conventions.missing = vec!["DNP".into(), "-99".into()];
    assert_eq!(answer_with(SUM, &[("t.csv", &column("9|DNP|-99|12"))], &conventions), "21");
}

#[test]
fn a_list_of_choices_is_not_taken_for_a_fraction() {
    assert_eq!(over(EACH, "1,3|2"), "error: `1,3` may be a number or a list");
    assert_eq!(over(EACH, "1,3|1,2,4|2"), "1,2,4 1,3 2");
    assert_eq!(over(EACH, "1,3|0,25"), "0.25 1.3");
    let mut conventions = Conventions::default();
    conventions.decimal_mark = Some(DecimalMark::Point);
    assert_eq!(answer_with(EACH, &[("t.csv", &column("1,3|2"))], &conventions), "1,3 2");
}

#[test]
fn dates_get_one_spelling() {
    for cells in [
        "26 Apr 2021|4 Feb 2024|NA",
        "4/26/21|2/4/24",
        "26/04/2021|04/02/2024",
        "26.04.2021|4.2.2024",
        "2021/4/26|Feb 4, 2024",
    ] {
        assert_eq!(over(EACH, cells), "2021-04-26 2024-02-04", "{cells}");
    }
    assert_eq!(over(EACH, "01.02.2024"), "2024-02-01");
    assert_eq!(over(EACH, "2024-01-31 00:00:00|2/29/2024 0:00"), "2024-01-31 2024-02-29");
    assert_eq!(over(MOST, "2024-01-31 23:00:00-05:00|2024-02-01T03:00:00.5Z"), "2024-02-01T04:00:00.0Z");
    assert_eq!(over(MOST, "1/31/2024 9:05 PM|1/31/2024 11:00 AM"), "2024-01-31T21:05");
    assert_eq!(answer(EACH, &[("t.csv", "v,due\n01/02/2024,01/31/2024\n")]), "2024-01-02");
    assert_eq!(answer(MOST, &[("t.json", r#"[{"v": "26 Apr 2021"}, {"v": "04 Apr 2024"}]"#)]), "2024-04-04");
    assert_eq!(over(EACH, "1.2.10|12-05-10"), "1.2.10 12-05-10");
}

#[test]
fn a_date_in_doubt_is_refused_if_a_rule_reads_it() {
    let late = |date: &str| format!("rule l {{ when t {{ name: ?n, v: > \"{date}\" }} then print ?n }}");
    assert_eq!(over(EACH, "01/02/2024"), "error: `01/02/2024` may be 2024-02-01 or 2024-01-02");
    assert_eq!(over(MOST, "24-01-31"), "error: `24-01-31` may be 2031-01-24 or 2024-01-31");
    assert_eq!(over(EACH, "31/01/55"), "error: `31/01/55` may be in either century");
    assert!(over(EACH, "31/01/2024|01/31/2024").contains("is no date in the order of the other dates"));
    assert_eq!(over(&late("2022-01-01"), "2021-01-31|TBD"), "error: `v` is `TBD`, which is not a date");
    assert!(over(&late("2022-01-01"), "45322|44000").contains("is a number, but `v` is compared with the date"));
    assert!(over(&late("2024-01-31"), "2024-01-31 09:05").contains("holds times"));
    let january = r#"rule j { when t { v: ?v }  if "2024-01-01" <= ?v and ?v < "2024-02-01" then print ?v }"#;
    assert_eq!(over(january, "2024-01-31 09:05|2024-02-01 00:10"), "2024-01-31T09:05");
    assert!(over(&late("1 Jan 2022"), "2021-01-31").contains("is compared with the text `1 Jan 2022`"));
    assert_eq!(answer(SUM, &[("t.csv", "v,when,price\n1,01/02/2024,\"1,234\"\n")]), "1");
    let mut conventions = Conventions::default();
    conventions.date_order = Some(DateOrder::MonthDayYear);
    assert_eq!(answer_with(EACH, &[("t.csv", &column("01/02/2024"))], &conventions), "2024-01-02");
}

#[test]
fn truth_values_may_be_missing() {
    for cells in ["TRUE|NA|False", "WAHR|#NV|FALSCH", "true|None|false"] {
        assert_eq!(over(EACH, cells), "false true");
    }
    assert_eq!(over(EACH, "Yes|n/a|No"), "No Yes");
    assert_eq!(over("rule r { when t { name: ?n, v: true } then print ?n }", "Yes|n/a|No"), "a");
    assert_eq!(over(EACH, "NA|Germany"), "Germany NA");
    assert_eq!(answer(EACH, &[("t.csv", "\"v\",\"n\"\n\"NA\",1\nNA,2\n\"DE\",3\n")]), "DE NA");
}

#[test]
fn numbers_in_quotes_are_numbers_where_a_rule_needs_them() {
    let players = ("t.json", r#"[{"name": "Ada", "v": "9", "stat": {"avg": ".287"}}, {"v": "12"}, {"v": ""}]"#);
    assert_eq!(answer("rule g { when t { name: ?n, stat: { avg: > 0.25 } } then print ?n }", &[players]), "Ada");
    assert_eq!([answer(SUM, &[players]), answer(MOST, &[players])], ["21", "12"]);
    assert_eq!(answer("rule r { when t { v: \"12\" } then print yes }", &[players]), "yes");
}

#[test]
fn repeats_in_a_list_are_never_lost_from_a_sum_or_a_count() {
    let count = "rule c { when let ?n = count { t { v: ?v } } then print ?n }";
    let refusal = |item| format!("error: `{item}` is in this list twice, but `v` can hold a value only once");
    assert_eq!(answer(SUM, &[("t.json", r#"[{"v": [150, 20, 150.0]}]"#)]), refusal("150.0"));
    assert_eq!(answer(count, &[("t.json", r#"[{"v": ["a", "a"]}]"#)]), refusal("a"));
    assert_eq!(answer(SUM, &[("t.json", r#"[{"v": [150, 20]}, {"v": [150], "w": [1, 1]}]"#)]), "320");
    assert_eq!(answer(MOST, &[("t.json", r#"[{"v": [150, 150]}]"#)]), "150");
}

#[test]
fn codes_that_would_be_one_number_are_not_merged() {
    let files = [("t.csv", "v\n1.1\n1.2\n1.10\n")];
    for rules in [EACH, MOST, "rule r { when t { v: 1.1 } then print found }"] {
        assert_eq!(answer(rules, &files), "error: `1.1` and `1.10` may be one number or two codes");
    }
    assert_eq!(answer(&format!("input t {{ v: text }} {EACH}"), &files), "1.1 1.10 1.2");
    assert_eq!(answer(&format!("input t {{ v: number }} {EACH}"), &files), "1.1 1.1 1.2");
    assert_eq!(answer("rule r { when t { v: \"1.10\" } then print found }", &files), "found");
    assert_eq!(answer(SUM, &[("t.csv", "v\n1.5\n1.50\n")]), "3.0");
    assert_eq!(answer(EACH, &[("t.csv", "v\n1.10\n1.20\n1.10\n")]), "1.1 1.1 1.2");
}
