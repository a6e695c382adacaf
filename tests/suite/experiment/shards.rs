use std::process::Command;

use super::{DIE, Lab};

/// Runs differ in their number of rows, in their columns, and in text that needs quoting.
const UNEVEN: &str = r#"param name = a
    facts { n { v: 0 } }
    rule say {
      when ?n = n { v: ?v }  if ?v < 3
      then let ?k = "k{random-int(1, 30)}"  report { ?k: "=\"run\":{?v},\n" }  remove ?n  add n { v: ?v + random-int(1, 3) }
    }"#;

#[test]
fn merged_shards_are_the_unsharded_file() {
    let lab = Lab::with("m.rules", UNEVEN);
    let designs =
        [("--vary name=a,=b,1 --runs 4 --trials 2 --learning on,off", 5), ("--vary name=1..6", 2), ("--runs 2", 3)];
    for format in ["csv", "jsonl"] {
        for (design, count) in designs {
            let parts: Vec<_> = (1..=count).rev().map(|number| format!("part{number}")).collect();
            for (number, part) in (1..=count).rev().zip(&parts) {
                lab.run(&format!("sweep m.rules {design} --shard {number}/{count} --{format} {part}"));
            }
            lab.run(&format!("merge {} part1.receipt --{format} merged", parts.join(" ")));
            assert_eq!(lab.read("merged"), lab.run(&format!("sweep m.rules {design} --{format} -")));
        }
    }
}

#[test]
fn a_merge_names_what_is_wrong_and_writes_nothing() {
    let lab = Lab::with("die.rules", DIE);
    let shard = |options: &str| lab.run(&format!("sweep die.rules --runs 20 {options}"));
    let refuses = |files: &str, cause: &str| lab.refuses(1, &format!("merge {files} --csv out"), cause);
    for number in 1..=5 {
        shard(&format!("--shard {number}/5 --csv {number}"));
    }
    refuses("1 2 4 5", "shard 3/5 is missing");
    refuses("2", "shards 1,3-5 of 5 are missing");
    refuses("1 2 3 4 5 2", "shard 2/5 is given twice");
    lab.refuses(1, "merge 1 2 3 4 5 --csv 5", "`5`");
    lab.refuses(2, "merge 1 2 3 4 5 --jsonl out", "--csv");
    let others = [
        ("5/5 --seed 1", "base seed"),
        ("5/6", "number of shards"),
        ("5/5 --set sides=7", "parameter values"),
        ("5/5 --cycles 9", "limits"),
    ];
    for (options, difference) in others {
        shard(&format!("--csv other --shard {options}"));
        refuses("1 2 3 4 other", &format!("differ in their {difference}"));
    }
    lab.write("die.rules", &DIE.replace("random()", "0"));
    shard("--csv other --shard 5/5");
    refuses("1 2 3 4 other", "differ in their rules");

    lab.write("5", lab.read("5").trim_end().rsplit_once('\n').unwrap().0);
    refuses("1 2 3 4 5", "(shard 5/5) was cut short");
    lab.write("unfinished", "run,seed,ended\n");
    refuses("1 2 3 4 unfinished", "not a finished shard");
    assert!(!lab.path("out").exists());
}

#[test]
fn shards_that_read_different_data_do_not_merge() {
    let lab = Lab::with("die.rules", DIE);
    for number in [1, 2] {
        lab.write("people.csv", &format!("name,age\nAda,{number}\n"));
        lab.run(&format!("sweep die.rules --facts people.csv --runs 2 --shard {number}/2 --csv {number}"));
    }
    lab.refuses(1, "merge 1 2", "differ in their rules or data");
    lab.refuses(1, "sweep die.rules --facts people.csv --csv people.csv", "also an input");
}

#[test]
fn a_shard_needs_a_number_in_range_and_a_file() {
    let lab = Lab::with("die.rules", DIE);
    lab.refuses(2, "sweep die.rules --shard 0/4 --csv out", "counted from 1");
    lab.refuses(2, "sweep die.rules --shard 1/4", "file");
}

/// Runs the manual's own recipe.
#[test]
#[ignore = "needs GNU parallel"]
fn gnu_parallel_runs_the_shards() {
    let manual = include_str!("../../../docs/experiments.md");
    let recipe =
        manual.split_once("### GNU parallel").unwrap().1.split("```").nth(1).unwrap().strip_prefix("sh").unwrap();
    let lab = Lab::with("search.rules", include_str!("../../../rules/search.rules"));
    let programs = std::path::Path::new(env!("CARGO_BIN_EXE_ruminate")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let script = format!("mkdir rules; cp search.rules rules{recipe}");
    assert!(
        Command::new("sh")
            .args(["-ec", &script])
            .current_dir(lab.path(""))
            .env("PATH", path)
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(lab.read("rows.csv"), lab.run("sweep search.rules --vary chunks=0..150000:50000 --runs 100"));
}
