//! The readers on generated files. `PROPTEST_CASES` makes the search longer.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use ruminate::Fact;

use super::read;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    ",", ",", ";", "\t", "|", "\n", "\n", "\r", "\"", "\"", " ", "\u{a0}", "a", "B", "é", "e\u{301}", "名", "0", "1",
    "234", ".", "-", "−", "+", "e", "'", "#", "# ", "%", "sep=", "```", "NA", "total", "{", "}", "[", "]", ":", "\\",
    "\\u", "d800", "null", "\"a\":", "{\"a\":", "1e999", "\u{feff}", "\u{1a}", "\0", "\u{2028}", "\u{1b}",
];

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_file_gives_facts_or_a_message(
        pieces in prop::collection::vec(select(PIECES), 0..30),
        damage in prop::option::weighted(0.1, any::<(usize, u8)>()),
    ) {
        let mut bytes = pieces.concat().into_bytes();
        if let Some((place, byte)) = damage {
            bytes.insert(place % (bytes.len() + 1), byte);
        }
        for name in ["t.csv", "t.tsv", "t.json"] {
            let diagnostics = read(name, &bytes).map_or_else(|error| vec![error], |data| data.warnings);
            for diagnostic in diagnostics {
                prop_assert!(diagnostic.to_string().contains(name), "{diagnostic}");
            }
        }
    }

    #[test]
    fn what_other_writers_write_is_read_back(
        rows in prop::collection::vec(("x[a-c,;\t|\"\n# é]{0,6}x", any::<i64>(), -1e3..1e3f64), 1..6),
        separator in select(b",;\t|".as_slice()),
    ) {
        let facts: Vec<_> = rows
            .iter()
            .map(|(text, whole, real)| Fact::new("t").with("text", &**text).with("whole", *whole).with("real", *real))
            .collect();
        let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
        writer.write_record(["text", "whole", "real"]).unwrap();
        rows.iter().for_each(|row| writer.serialize(row).unwrap());
        prop_assert_eq!(&read("t.csv", writer.into_inner().unwrap()).unwrap().facts, &facts);
        prop_assert_eq!(&read("t.json", serde_json::to_vec_pretty(&facts).unwrap()).unwrap().facts, &facts);
    }
}
