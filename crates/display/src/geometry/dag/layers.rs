//! Gives each node its layer.

/// Past all its inputs, and just before its first reader if that shortens more edges than it
/// lengthens. Tasks can make cycles, and the edge that closes one is taken as pointing back.
pub fn assign(count: usize, links: &[(usize, usize)]) -> Vec<usize> {
    let sorted = sorted(count, links);
    let mut rank = vec![0; count];
    sorted.iter().enumerate().for_each(|(place, &node)| rank[node] = place);
    let (mut inputs, mut readers) = (vec![Vec::new(); count], vec![Vec::new(); count]);
    for &(a, b) in links.iter().filter(|(a, b)| a != b) {
        let (from, to) = if rank[a] < rank[b] { (a, b) } else { (b, a) };
        readers[from].push(to);
        inputs[to].push(from);
    }
    let mut layers = vec![0; count];
    for &node in &sorted {
        layers[node] = inputs[node].iter().map(|&input| layers[input] + 1).max().unwrap_or(0);
    }
    for &node in sorted.iter().rev().filter(|&&node| readers[node].len() > inputs[node].len()) {
        layers[node] = readers[node].iter().map(|&reader| layers[reader] - 1).min().unwrap_or(0);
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
