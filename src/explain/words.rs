//! Small helpers for prose.

/// "1 impasse", "2 impasses".
pub(crate) fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Every line moved right by two spaces. An empty line stays empty, so that no editor has spaces to trim.
pub(crate) fn indent(text: &str) -> String {
    let lines: Vec<_> =
        text.split('\n').map(|line| if line.is_empty() { String::new() } else { format!("  {line}") }).collect();
    lines.join("\n")
}

/// The first word, and what follows it.
pub(crate) fn split_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    let (word, rest) = text.split_at(text.find(|next: char| next.is_whitespace() || next == '{').unwrap_or(text.len()));
    (word, rest.trim_start())
}

/// Source text on one line, and cut short if it is very long.
pub(crate) fn brief(text: &str) -> String {
    const LONGEST: usize = 200;
    let line = text.lines().map(str::trim).filter(|line| !line.starts_with('#')).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// When something happened. Holding rules can fire before the first cycle has begun.
pub(crate) fn in_cycle(cycle: u64) -> String {
    if cycle == 0 { "at the start".to_owned() } else { format!("in cycle {cycle}") }
}
