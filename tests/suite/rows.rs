//! `--stream` and `--out`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::support::{Folder, ruminate};

const ECHO: &str = "rule echo { when row { name: ?n, size: ?s > 0 } then report { name: ?n, twice: ?s * 2 } }";
const PEOPLE: &str = r#"input person { tags: many text }
    param n = 1
    facts { person { name: "=1+1", size: -2, tags: [a, b] }  person { name: "Bo, \"B\"", tags: c, steps: list(1, 1) } }
    rule count { then print hello  report { n: 1 / $n } }"#;

fn stream(rules: &str, flags: &str, input: impl AsRef<[u8]>) -> String {
    let ran = Folder::with(&[("a.rules", rules)]).run_on(&format!("run a.rules --stream row{flags}"), input);
    ran.stdout + &ran.stderr
}

#[test]
fn every_form_of_stream_gives_the_same_facts() {
    let wide: Vec<_> = "\u{feff}name\tsize\r\nZoë\t2\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        "Name,Size\nZoë,2",
        "\u{feff}sep=;\r\n\r\nname;size\r\n\"Zoë\"; 2\r\n",
        "\n{\"name\": \"Zoë\", \"size\": \"2\"}\n",
    ];
    for input in texts.map(str::as_bytes).into_iter().chain([&wide[..], b"name,size\rZo\xeb,2\r"]) {
        assert_eq!(stream(ECHO, " --encoding latin1", input), "{ name: Zoë, twice: 4 }\n");
    }
    assert_eq!(stream(ECHO, " --out -", "name,size\n\"a\n\"\"b\",1\n"), "{\"name\":\"a\\n\\\"b\",\"twice\":2}\n");
}

#[test]
fn a_streamed_code_is_text_unless_a_rule_calculates_with_it() {
    let codes = "02134\n007\n+4930123456\n12E3\n";
    assert_eq!(stream("rule r { when row { a: ?a } then print ?a }", "", format!("a\n{codes}")), codes);
    assert_eq!(stream("rule r { when row { a: ?a } then print ?a + 1 }", "", "a\n007\n"), "8\n");
}

#[test]
fn codes_and_totals_are_read_as_in_a_file() {
    let rules =
        r#"facts { town { zip: "10001" } }  rule r { when row { zip: ?z, n: ?n }  town { zip: ?z } then print ?n }"#;
    assert_eq!(stream(rules, "", "zip,n\n10001,5\n"), "5\n");
    let shown = stream(ECHO, "", "name,size\na,120\nb,345\nTotal,465\n");
    assert!(shown.matches("twice").count() == 2 && shown.contains("sums up others"), "{shown}");
}

#[test]
fn a_bad_row_is_named_by_its_line() {
    let good = "name,size\na,1\n";
    for row in ["b,twelve", "b", "b,1,2", "\"b,1\nc,2", "b,\"1,234\""] {
        let shown = stream(ECHO, "", format!("{good}{row}\n"));
        assert!(shown.starts_with("{ name: a, twice: 2 }\nerror") && shown.contains("standard input:3:"), "{shown}");
    }
    assert!(stream(ECHO, "", "{}\n{\"size\": 1\n{}").contains("standard input:2:"));
    assert!(stream(ECHO, "", format!("{good}b,{}", i64::MAX)).contains("line 3 of standard input"));
    assert!(stream(ECHO, "", b"name,size\n\xeb,1").contains("line 2 is not UTF-8"));
    assert!(stream(ECHO, "", format!("Export,\n{good}")).contains("names no attribute"));
}

#[test]
fn limits_count_from_each_row_and_spent_rows_go() {
    let rows: String = (0..3000).map(|n| format!("{{\"name\": \"n{n}\", \"size\": 1, \"key{n}\": 0}}\n")).collect();
    assert_eq!(stream(ECHO, " --cycles 1 --limit facts=50", &rows).lines().count(), 3000);
    let twins =
        "rule twin { when row { size: ?s, name: ?a }  row { size: ?s, name: ?b > ?a } then print \"{?a} {?b}\" }";
    assert_eq!(stream(twins, "", "name,size\na,1\nb,2\nc,1\n"), "a c\n");
    assert!(stream(twins, " --limit facts=50", &rows).contains("stays until a rule removes it"));
}

#[test]
fn each_row_is_answered_before_the_next_is_sent() {
    let folder = Folder::with(&[("a.rules", ECHO)]);
    let mut command = ruminate();
    command.current_dir(folder.path("")).args(["run", "a.rules", "--stream", "row"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for size in 1..3 {
        writeln!(input, "{{\"name\": \"a\", \"size\": {size}}}").unwrap();
        assert_eq!(output.next().unwrap().unwrap(), format!("{{ name: a, twice: {} }}", size * 2));
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn facts_and_reports_are_written_in_each_format() {
    let folder = Folder::with(&[("a.rules", PEOPLE)]);
    let command = "run a.rules --out person=p.csv --out person=p.json --out r.tsv --out r.jsonl";
    for _ in 0..2 {
        let ran = folder.run_on(command, "");
        assert_eq!((ran.status, &*ran.stdout, &*ran.stderr), (0, "hello\n", ""));
    }
    let table = r#"name,size,tags,steps
'=1+1,-2,"[""a"",""b""]",
"Bo, ""B""",,c,"[1,1]"
"#;
    assert_eq!(folder.read("p.csv"), table);
    let people: serde_json::Value = serde_json::from_str(&folder.read("p.json")).unwrap();
    assert_eq!((&people[0]["name"], &people[1]["tags"]), (&"=1+1".into(), &serde_json::json!(["c"])));
    assert_eq!([folder.read("r.tsv"), folder.read("r.jsonl")], ["n\n1.0\n", "{\"n\":1.0}\n"]);
}

#[test]
fn no_other_work_is_destroyed() {
    let files =
        [("a.rules", PEOPLE), ("notes.csv", "name,phone\nAda,1\n"), ("person.csv", "name\nAda\n"), ("b.json", "{}")];
    let folder = Folder::with(&files);
    for (flags, cause) in [
        ("--out person=notes.csv", "something other"),
        ("--out b.json", "something other"),
        ("--facts person.csv --out person=./person.csv", "also an input"),
        ("--out a.rules", "must end in"),
        ("--out x.csv --out person=./x.csv", "two outputs"),
        ("--out persn=x.csv", "did you mean `person`?"),
    ] {
        let ran = folder.run_on(&format!("run a.rules {flags}"), "");
        assert!(ran.status == 1 && ran.stdout.is_empty() && ran.stderr.contains(cause), "{ran:?}");
    }
    assert!(files.iter().all(|(name, text)| folder.read(name) == *text));
    folder.run_on("run a.rules --out r.csv", "");
    assert!(folder.run_on("run a.rules --out r.csv --set n=0", "").stderr.contains("left as it was"));
    assert_eq!(folder.read("r.csv"), "n\n1.0\n");
}

#[test]
fn a_table_reads_back_as_it_was_written() {
    let types = "input row { name: text, tags: many text }";
    let model =
        format!(r#"{types} facts {{ row {{ name: "@ada", tags: "[1]" }}  row {{ name: "'+44 20", tags: a }} }}"#);
    let folder = Folder::with(&[("a.rules", &model), ("b.rules", types)]);
    let direct = folder.run_on("run a.rules --out row=row.csv --out row=-", "").stdout;
    assert_eq!(direct, "{\"name\":\"@ada\",\"tags\":[\"[1]\"]}\n{\"name\":\"'+44 20\",\"tags\":[\"a\"]}\n");
    assert_eq!(folder.run_on("run b.rules --facts row.csv --out row=-", "").stdout, direct);
}
