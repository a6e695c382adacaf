//! Finding the strongly connected components of a graph.

/// Labels each node with its component, by Kosaraju's two searches.
pub(super) fn components(count: usize, edges: &[(usize, usize)]) -> Vec<Option<usize>> {
    let (mut next, mut previous) = (vec![Vec::new(); count], vec![Vec::new(); count]);
    for &(from, to) in edges {
        next[from].push(to);
        previous[to].push(from);
    }
    let (mut seen, mut finished) = (vec![false; next.len()], Vec::new());
    let mut pending: Vec<_> = (0..next.len()).map(|node| (node, false)).collect();
    while let Some((node, is_finished)) = pending.pop() {
        if is_finished {
            finished.push(node);
        } else if !std::mem::replace(&mut seen[node], true) {
            pending.push((node, true));
            pending.extend(next[node].iter().map(|&later| (later, false)));
        }
    }
    let mut component = vec![None; next.len()];
    let mut pending: Vec<_> = finished.into_iter().map(|node| (node, node)).collect();
    while let Some((node, root)) = pending.pop() {
        if component[node].is_none() {
            component[node] = Some(root);
            pending.extend(previous[node].iter().map(|&earlier| (earlier, root)));
        }
    }
    component
}
