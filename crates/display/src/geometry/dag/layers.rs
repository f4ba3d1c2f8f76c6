//! Gives each node its layer.

/// Past all its inputs and the groups that feed its own, and just before its first reader if that
/// shortens more edges than it lengthens. Tasks can make cycles, and the edge that closes one is
/// taken as pointing back.
pub fn assign(groups: &[usize], ancestors: &[Vec<usize>], links: &[(usize, usize)]) -> Vec<usize> {
    let count = groups.len();
    // Groups that feed each other have the same ancestors. Any other that feeds one has fewer.
    let depth = |group: usize| ancestors[group].len();
    let mut sorted = sorted(count, links);
    sorted.sort_by_key(|&node| depth(groups[node]));
    let mut rank = vec![0; count];
    sorted.iter().enumerate().for_each(|(place, &node)| rank[node] = place);
    let (mut inputs, mut readers) = (vec![Vec::new(); count], vec![Vec::new(); count]);
    for &(a, b) in links.iter().filter(|(a, b)| a != b) {
        let (from, to) = if rank[a] < rank[b] { (a, b) } else { (b, a) };
        readers[from].push(to);
        inputs[to].push(from);
    }
    let mut layers = vec![0; count];
    // The first layer past each group.
    let mut ends = vec![0; ancestors.len()];
    for &node in &sorted {
        let group = groups[node];
        let before = ancestors[group].iter().filter(|&&other| depth(other) < depth(group));
        let past_inputs = inputs[node].iter().map(|&input| layers[input] + 1);
        layers[node] = past_inputs.chain(before.map(|&other| ends[other])).max().unwrap_or(0);
        ends[group] = ends[group].max(layers[node] + 1);
    }
    for &node in sorted.iter().rev().filter(|&&node| readers[node].len() > inputs[node].len()) {
        let ahead = readers[node].iter().map(|&reader| layers[reader]);
        layers[node] = ahead.fold(ends[groups[node]], usize::min) - 1;
    }
    layers
}

/// The nodes, each before its readers as far as cycles allow.
fn sorted(count: usize, links: &[(usize, usize)]) -> Vec<usize> {
    let (mut readers, mut is_source) = (vec![Vec::new(); count], vec![true; count]);
    for &(from, to) in links {
        readers[from].push(to);
        is_source[to] = false;
    }
    let (mut finished, mut seen, mut path) = (Vec::new(), vec![false; count], Vec::new());
    let mut is_new = |node: usize| !std::mem::replace(&mut seen[node], true);
    for root in (0..count).filter(|&node| is_source[node]).chain(0..count) {
        path.extend(is_new(root).then_some(root));
        while let Some(&node) = path.last() {
            match readers[node].pop() {
                Some(reader) => path.extend(is_new(reader).then_some(reader)),
                None => finished.extend(path.pop()),
            }
        }
    }
    finished.reverse();
    finished
}
