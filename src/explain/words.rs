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
