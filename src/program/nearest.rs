//! Guessing what a misspelt name should have been.

/// The candidate that is fewest slips of the keyboard away, if any is near. The first wins a tie.
pub(crate) fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST: usize = 100;
    let length = name.chars().count();
    let allowed = (length / 3).max(1);
    let plain = |text: &str| text.to_lowercase().replace('_', "-");
    let wanted = plain(name);
    candidates
        .into_iter()
        .filter(|&candidate| {
            length <= LONGEST && candidate != name && candidate.chars().count().abs_diff(length) <= allowed
        })
        .map(|candidate| (strsim::osa_distance(&wanted, &plain(candidate)), candidate))
        .filter(|&(distance, _)| distance <= allowed && distance < length)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

/// Advice that names the nearest candidate, with its sign (`?`, `$` or none) before it.
pub(crate) fn did_you_mean<'a>(
    sign: &str,
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    nearest(name, candidates).map(|near| format!("did you mean `{sign}{near}`?"))
}
