//! Keeps the nodes of a group, which is a schema, in a rectangle of their own.
//!
//! Along the flow, a group comes after those that feed it. Groups that still share a layer, being
//! side by side or feeding each other, go on different tracks across the flow.

use std::ops::Range;

/// For each group, those that feed it, however indirectly, and itself.
pub fn ancestors(groups: &[usize], links: &[(usize, usize)]) -> Vec<Vec<usize>> {
    let count = groups.iter().max().map_or(0, |last| last + 1);
    let mut inputs = vec![Vec::new(); count];
    links.iter().for_each(|&(from, to)| inputs[groups[to]].push(groups[from]));
    let of = |group| {
        let (mut found, mut seen, mut stack) = (Vec::new(), vec![false; count], vec![group]);
        while let Some(next) = stack.pop() {
            if !std::mem::replace(&mut seen[next], true) {
                found.push(next);
                stack.extend(&inputs[next]);
            }
        }
        found
    };
    (0..count).map(of).collect()
}

/// The track of each group, given the layers that it spans. It follows one that feeds it, if it can.
pub fn tracks(spans: &[Range<usize>], ancestors: &[Vec<usize>]) -> Vec<usize> {
    let mut order: Vec<_> = (0..spans.len()).collect();
    order.sort_by_key(|&group| spans[group].start);
    let mut tracks = vec![None; spans.len()];
    // The first free layer of each track.
    let mut ends = Vec::new();
    for group in order {
        let of_ancestors = ancestors[group].iter().filter_map(|&ancestor| tracks[ancestor]);
        let free = of_ancestors.chain(0..ends.len()).find(|&it| ends[it] <= spans[group].start);
        let track = free.unwrap_or(ends.len());
        ends.resize(ends.len().max(track + 1), 0);
        ends[track] = spans[group].end;
        tracks[group] = Some(track);
    }
    tracks.into_iter().flatten().collect()
}
