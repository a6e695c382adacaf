//! Rows that sum up others, and notes, are not data.

use ruminate::{Conventions, Totals};

use super::{SUM, answer, answer_with};

fn sum(table: &str) -> String {
    answer(SUM, &[("t.csv", table)])
}

#[test]
fn a_row_whose_label_and_numbers_say_totals_is_left_out() {
    for table in [
        "item,v\na,10\nb,20\nc,5\nTotal,35\n",
        "item,v\na,30\nTotal for a,30\nb,3\nc,2\nTotal for the rest,5\n",
        "item,v,rate,year\na,10,2.5,2024\nb,25,3.5,2024\nTotal,35,3.0,2024\nExported by Ann,,,\n",
        "item,year,v,area,rate\nTotal,2024,35,1234,4.1\na,2024,10,1000,3.9\nb,2024,25,234,4.4\n",
        "item,v,area\nAfrica,10,1000\nWorld,35,1234\nZealandia,25,234\n",
        "item,v\nTOTAL:,35\na,10\nb,20\nc,5\n",
        "v,item\n10,a\n20,b\n5,c\n35,Grand Total\n",
        "id,v\n1,10\n2,20\n3,5\nИтого,35\n",
        "item;v\na;10 €\nb;20 €\nc;5 €\n;\nSumme;35 €\nMittelwert;11,67 €\n",
        "area,item,v\nNorth,a,10\nNorth,b,20\nNorth Total,,30\nSouth,c,5\nSouth Total,,5\nGrand Total,,35\n",
        "year,sex,v\n2020,Total,30\n2020,F,10\n2020,M,20\n2021,Total,5\n2021,F,2\n2021,M,3\n",
        "name,age,v,avg\na,31,10,.250\nb,24,20,.300\nc,28,5,.100\nTeam Totals,27.7,35,.241\n",
        "item,v\na,10\nb,20\nc,5\nAverage,11.67\nTotal,35\n",
        "item,v\n----,---\na,10\nb,20\nc,5\n(3 rows affected)\n",
        "item,v,cost\na,10,10.25\nb,20,20.5\nc,5,1\n,35,31.75\n",
        "item,v\na,10\nb,20\nc,5\nTotal,35\n\nSource: the club\nFigures are provisional\n",
    ] {
        assert_eq!(sum(table), "35", "{table}");
    }
    assert_eq!(sum("item,v\na,33.3\nb,33.3\nc,33.3\nTotal,100\n").parse::<f64>().unwrap().round(), 100.0);
    let json = r#"[{"item": "a", "v": 10}, {"item": "b", "v": 25}, {"item": "Total", "v": 35}]"#;
    assert_eq!(answer(SUM, &[("t.json", json)]), "35");
}

#[test]
fn totals_are_found_in_nested_json() {
    let lines = r#"[{"item": "a", "v": 10}, {"item": "b", "v": 25}, {"item": "Total", "v": 35}]"#;
    let orders = format!(r#"[{{"id": "x", "lines": {lines}}}, {{"id": "y", "lines": {lines}}}]"#);
    let rule = "rule r { when let ?t = sum ?v of { t { lines: { v: ?v } } } then print ?t }";
    assert_eq!(answer(rule, &[("t.json", &orders)]), "70");
    let knowing = "rule r { when t { id: x, lines: { item: Total, v: ?v } } then print ?v }";
    assert_eq!(answer(knowing, &[("t.json", &orders)]), "35");

    let in_doubt = orders.replace("35", "50");
    assert!(answer(rule, &[("t.json", &in_doubt)]).contains("may hold totals"));
    assert_eq!(answer("rule r { when t { id: ?id } then print ?id }", &[("t.json", &in_doubt)]), "x y");

    let nested = lines.replace(r#""v""#, r#""lines": {"v""#).replace('}', "}}");
    assert_eq!(answer(rule, &[("t.json", &nested)]), "35");
}

#[test]
fn a_label_or_a_sum_alone_is_data() {
    assert_eq!(sum("firm,v\nShell,10\nTotal,7\nBP,5\n"), "22");
    assert_eq!(sum("film,v\nAlien,10\nHeat,7\nTotal Recall,5\n"), "22");
    assert_eq!(sum("id,item,v\n1,Milk,5\n2,Soap,7\n3,Colgate Total,9\n4,Tea,2\n"), "23");
    assert_eq!(sum("sex,v\nF,10\nF,20\nM,15\n"), "45");
    assert_eq!(sum("item,v\na,1\nb,2\nc,3\nd,6\n"), "12");
    assert_eq!(sum("item,v\na,10\nb,20\n,5\n"), "35");
    assert_eq!(sum("year,rating,v\n2020,Good,10\n2020,Poor,30\n2020,Average,20\n2020,Average,7\n"), "67");
    assert_eq!(sum("name,v\nAda,10\nBo,20\nSubtotal,30\nMax,4\nCy,1\n"), "35");
    assert_eq!(sum("name,v\nAda,10\nBo,21\nMax,4\n"), "35");
    let knowing = "rule r { when t { item: Total, v: ?v } then print ?v }";
    assert_eq!(answer(knowing, &[("t.csv", "item,v\na,10\nb,25\nTotal,35\n")]), "35");
}

#[test]
fn a_row_in_doubt_is_the_users_to_settle() {
    for (table, skipped, kept) in [
        ("item,v\na,10\nb,20\nc,5\n,35\n", "35", "70"),
        ("item,v\na,100\nb,200\n,300\nc,500\nd,150\n,650\n", "950", "1900"),
        ("item,v\nWorld,35\na,10\nb,25\n", "35", "70"),
        ("item,v\na,1000\nb,200\nc,34\nNet amount,1234\nPrinted 2024-01-31,\n", "1234", "2468"),
        ("id,v\n1,1010\n2,1030\n3,1023\nM,1021\nSD,10\n", "3063", "4094"),
        ("item,v\na,10\nb,25\nTotal,50\n", "35", "85"),
        ("eclipse,v\nPartial,1\nPartial,1\nTotal,2\nTotal,7\nPartial,3\n", "5", "14"),
        ("item,v\na,1000\nb,200\nc,34\nKopā,1234\n", "1234", "2468"),
        ("item,v\na,10\nb,20\nc,5\nTotal,35\nCount,3\nMax,20\n", "35", "93"),
        ("item,v\na,10\nb,20\nMean,15\nSD,7\n", "30", "52"),
    ] {
        assert!(sum(table).ends_with("may hold totals, or be data like the others"), "{table}");
        for (choice, expected) in [(Totals::Skip, skipped), (Totals::Keep, kept)] {
            let mut conventions = Conventions::default();
            conventions.totals = Some(choice);
            assert_eq!(answer_with(SUM, &[("t.csv", table)], &conventions), expected);
        }
    }
}
