//! `forget`, and what a file keeps of how frames were used.

use super::{Home, PITCHER, frames};

#[test]
fn a_forgotten_frame_episode_or_rule_leaves_the_file() {
    let home = Home::new();
    home.run(
        "rule pose { when not done then suggest go }
         rule go { when doing go then add done  outcome 1  outcome 2  outcome 3  remember ?_ is pair { n: 1 }
                   remember ?_ is pair { n: 2 }  learn rule greet { then print hello } }",
    );
    home.run("rule wipe { then forget pair-2  forget episode episode-1  forget episode episode-3  forget rule greet }");
    assert_eq!(["frames", "episodes", "rules"].map(|table| home.count(table)), [2, 1, 0]);

    // Neither a name nor a time is given twice.
    let agent = home.run(
        "rule pose { when not done then suggest go }
         rule go { when doing go then add done  outcome 4  remember ?_ is pair { n: 3 } }",
    );
    let episodes: Vec<_> = agent.episodes().map(|episode| format!("{} {}", episode.time, episode.name)).collect();
    assert_eq!(episodes, ["2 episode-2", "4 episode-4"]);
    assert_eq!(frames(&agent), ["frame pair {}", "frame pair-1 is pair { n: 1 }", "frame pair-3 is pair { n: 3 }"]);
    assert!(agent.output().is_empty());
}

#[test]
fn a_parent_that_was_gained_outlasts_the_declared_ones() {
    let home = Home::new();
    home.run("frame ann is pilot  rule r { then remember ann is parent }");
    assert!(frames(&home.run("frame ann is captain")).contains(&"frame ann is captain, parent {}".to_owned()));
}

#[test]
fn a_declaration_is_one_use_however_often_it_is_loaded() {
    let home = Home::new();
    let source = "frame ann is pilot  rule r takes 2 { then recall pilot as answer }";
    home.run(source);
    assert_eq!(home.run(source).frames()[0].uses, [(0.0, 1), (2.0, 1), (4.0, 1)]);
}

#[test]
fn a_file_of_format_1_is_untouched_until_a_save_and_its_frames_can_be_recalled() {
    let home = Home::new();
    home.sql(include_str!("../../fixtures/release-0.1/pitcher-memory.sql"));
    let before = home.files();
    let (agent, memory) = home.open(PITCHER).unwrap();
    assert_eq!((agent.now(), &agent.frames()[0].uses[..]), (0.0, &[(0.0, 1)][..]));
    drop(memory);
    assert!(before == home.files());
    home.run("rule r takes 3 { then remember Parra is batter  recall batter as answer }");
    assert_eq!(home.count("pragma_user_version WHERE user_version = 2"), 1);
    assert_eq!(home.run("").frames()[0].uses, [(0.0, 1), (3.0, 2)]);
}

#[test]
fn a_frame_of_a_file_that_a_live_agent_loaded_goes_when_that_file_drops_it() {
    let home = Home::new();
    let path = home.folder.path().join("people.rules");
    std::fs::write(&path, "frame Bob { age: 40 }  frame Eve { age: 30 }").unwrap();
    let (mut agent, mut memory) = home.open("").unwrap();
    agent.load("typed", format!("use {:?}", path.display().to_string())).unwrap();
    agent.act("typed", "remember Eve { age: 31 }").unwrap();
    memory.save(&agent).unwrap();
    drop(memory);
    assert!(home.command("people.rules", "").status().unwrap().success());
    assert_eq!(frames(&home.run("")), ["frame Eve { age: 31 }"]);
}

#[test]
fn a_remembered_parent_gives_way_to_a_declaration_that_would_close_a_ring() {
    let home = Home::new();
    home.run("rule link { then remember a is b { v: 2 } }");
    let mut found = frames(&home.run("frame b is a { w: 1 }"));
    found.sort();
    assert_eq!(found, ["frame a { v: 2 }", "frame b is a { w: 1 }"]);
}

#[test]
fn an_agent_that_has_a_frame_of_its_own_by_a_stored_name_is_refused() {
    let home = Home::new();
    home.run("rule study { then remember ?_ is pair { word: cat } }");
    let source = "rule study { then remember ?_ is pair { word: dog } }";
    let mut agent = ruminate::Program::from_text(source).unwrap().agent(0);
    agent.run();
    let error = ruminate::MemoryFile::open(&home.path, &mut agent).unwrap_err();
    assert!(error.to_string().contains("holds a frame `pair-1`"), "{error}");
}
