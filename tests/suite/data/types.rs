use std::collections::BTreeMap;

use ruminate::Fact;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize, Debug, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Hand {
    Left,
    Both { stronger: Box<Hand> },
}

#[derive(Serialize, Deserialize, Debug, PartialEq)]
struct Club {
    city: String,
    nickname: Vec<String>,
}

#[derive(Serialize, Deserialize, Debug, PartialEq)]
struct Player {
    batting_average: f32,
    active: bool,
    hand: Hand,
    age: Option<u8>,
    hobby: Vec<String>,
    club: Club,
    position: (i32, i32),
    innings: Vec<Vec<u8>>,
    hits: BTreeMap<String, u64>,
}

#[test]
fn a_struct_goes_into_a_fact_and_comes_back() {
    let player = Player {
        batting_average: 0.1,
        active: true,
        hand: Hand::Both { stronger: Box::new(Hand::Left) },
        age: None,
        hobby: vec!["chess".into()],
        club: Club { city: "true".into(), nickname: Vec::new() },
        position: (3, 3),
        innings: vec![vec![0, 0]],
        hits: [("At_Home".into(), 4)].into(),
    };
    let fact = Fact::from_serde("player", &player).unwrap();
    assert_eq!(
        fact.to_string(),
        "player { batting-average: 0.1, active: true, hand: { both: { stronger: left } }, hobby: chess, \
         club: { city: true }, position: { item-1: 3, item-2: 3 }, innings: { item-1: 0, item-2: 0 }, \
         hits: { At_Home: 4 } }"
    );
    assert_eq!(fact.to_serde::<Player>().unwrap(), player);
}

#[test]
fn fields_take_what_plainly_fits() {
    #[derive(Deserialize, Debug, PartialEq)]
    struct Row<'a> {
        name: &'a str,
        code: String,
        whole: u8,
        real: f64,
        #[serde(default)]
        absent: i32,
    }
    let fact = Fact::new("").with("Name", "Ada").with("code", 100).with("whole", 2.0).with("real", 3).with("more", 1);
    let row = Row { name: "Ada", code: "100".into(), whole: 2, real: 3.0, absent: 0 };
    assert_eq!(fact.to_serde::<Row>().unwrap(), row);
}

#[test]
fn errors_name_the_attribute_and_the_cause() {
    #[derive(Deserialize, Serialize, Debug)]
    struct Person {
        shoe_size: u8,
    }
    let error = |fact: Fact| fact.to_serde::<Person>().unwrap_err().message().to_owned();
    let person = || Fact::new("person");
    let start = "cannot read this `person`: in `shoe-size`,";
    assert_eq!(error(person()), format!("{start} there is no value"));
    assert_eq!(error(person().with("shoe-size", 300)), format!("{start} expected u8, found integer `300`"));
    let two = person().with("shoe-size", 1).with("shoe-size", 2);
    assert_eq!(error(two), format!("{start} expected one value, found 2"));
    let error = Fact::from_serde("p", &BTreeMap::from([("x", f64::NAN)])).unwrap_err();
    assert_eq!(error.message(), "cannot make a `p` fact: in `x`, NaN is not a finite number");
    assert!(Fact::from_serde("p", &[1, 2].as_slice()).unwrap_err().message().contains("a struct or a map"));
}
