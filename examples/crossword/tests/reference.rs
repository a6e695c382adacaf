//! Positions with known answers, on the ENABLE list. `RUMINATE_DATA` names the folder that holds `crossword/`.

use super::{json_lines, run};

fn path(name: &str) -> String {
    format!("{}/crossword/{name}", std::env::var("RUMINATE_DATA").expect("RUMINATE_DATA should be set"))
}

/// Feeds a command the `inputs` columns after the id, and compares `fields` of its answers with the columns after those.
fn agree(command: &str, table: &str, inputs: usize, fields: &[&str]) -> Vec<serde_json::Value> {
    let text = std::fs::read_to_string(path(table)).unwrap();
    let rows: Vec<Vec<_>> = text.lines().skip(1).map(|line| line.split('\t').collect()).collect();
    let input: String = rows.iter().map(|row| row[1..=inputs].join("\t") + "\n").collect();
    let answers = json_lines(&run(&[command, "--json", "--words", &path("enable.txt")], &input).unwrap());
    for (row, answer) in rows.iter().zip(&answers) {
        for (field, expected) in fields.iter().zip(&row[inputs + 1..]) {
            assert_eq!(answer[field].to_string(), *expected, "{field} of {}", row[0]);
        }
    }
    answers
}

#[test]
#[ignore = "needs RUMINATE_DATA"]
fn positions_agree() {
    assert_eq!(agree("moves", "positions.tsv", 2, &["placements", "top_score", "score_sum"]).len(), 150);
}

#[test]
#[ignore = "needs RUMINATE_DATA"]
fn endgames_agree() {
    let answers = agree("endgame", "endgames.tsv", 3, &["spread"]);
    assert_eq!(answers.iter().filter(|answer| answer["finished"] == true).count(), 14);
}

#[test]
#[ignore = "needs RUMINATE_DATA"]
fn hi_leave_beats_naive_in_english() {
    let arguments = ["match", "hi-leave", "naive", "--games", "200", "--json", "--words", &path("enable.txt")];
    let record = &json_lines(&run(&arguments, "").unwrap())[0];
    assert!(record["interval"][0].as_f64().unwrap() > 0.5, "{record}");
}
