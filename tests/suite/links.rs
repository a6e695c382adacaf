//! Follows every link among the project's pages.

use std::fs;
use std::path::Path;

use regex::Regex;

use crate::support::{files_in, in_repository};

/// The lines of a page that are outside its samples.
fn prose(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    text.split("\n```").step_by(2).flat_map(str::lines).map(str::to_owned).collect()
}

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    let kept = |letter: &char| letter.is_alphanumeric() || " -_".contains(*letter);
    heading.trim().to_lowercase().chars().filter(kept).collect::<String>().replace(' ', "-")
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (path, fragment) = link.split_once('#').unwrap_or((link, ""));
    let file = if path.is_empty() { page.to_owned() } else { page.with_file_name(path) };
    // Cargo leaves the Python package out of the crate.
    if path.starts_with("../python/") && !in_repository("python").exists() {
        return true;
    }
    let is_its_heading = |line: &String| line.starts_with('#') && anchor(line.trim_start_matches('#')) == fragment;
    file.exists() && (fragment.is_empty() || prose(&file).iter().any(is_its_heading))
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\(([^):]+)\)").unwrap();
    let mut broken = Vec::new();
    for page in files_in("docs", "md").into_iter().chain(files_in("", "md")) {
        for found in link.captures_iter(&prose(&page).join("\n")) {
            if !leads_somewhere(&page, &found[1]) {
                broken.push(format!("{}: {}", page.display(), &found[1]));
            }
        }
    }
    assert!(broken.is_empty(), "\n{}", broken.join("\n"));
}

#[test]
fn the_readme_lists_every_page() {
    let readme = fs::read_to_string(in_repository("README.md")).unwrap();
    let (_, contents) = readme.split_once("## Manual").unwrap();
    for page in files_in("docs", "md") {
        let name = page.file_name().unwrap().to_str().unwrap();
        assert!(contents.contains(&format!("(docs/{name})")), "{name} is not listed");
    }
}
