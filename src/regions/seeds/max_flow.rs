//! The minimum cut of a graph between a source and a sink, by Dinic's algorithm.

use crate::error::Result;
use crate::exec::Exec;

pub(super) const UNLIMITED: i64 = 1 << 60;
const UNREACHED: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
struct Arc {
    to: u32,
    reverse: u32,
    capacity: i64,
}

pub(super) struct Network {
    /// What each node may still take from the source or, if negative, give to the sink.
    terminals: Vec<i64>,
    /// Where each node's arcs start, and where the last one's end.
    starts: Vec<u32>,
    arcs: Vec<Arc>,
}

impl Network {
    /// Each of the `edges` has its capacity both ways.
    pub fn new(terminals: Vec<i64>, edges: impl Iterator<Item = ([u32; 2], i64)> + Clone) -> Self {
        let mut starts = vec![0; terminals.len() + 1];
        edges.clone().flat_map(|(ends, _)| ends).for_each(|node| starts[node as usize] += 1);
        (1..starts.len()).for_each(|node| starts[node] += starts[node - 1]);
        let mut arcs = vec![Arc::default(); starts[terminals.len()] as usize];
        for ([a, b], capacity) in edges {
            let [ours, theirs] = [a, b].map(|node| {
                starts[node as usize] -= 1;
                starts[node as usize]
            });
            arcs[ours as usize] = Arc { to: b, reverse: theirs, capacity };
            arcs[theirs as usize] = Arc { to: a, reverse: ours, capacity };
        }
        Self { terminals, starts, arcs }
    }

    /// The nodes that the source still reaches under the greatest flow.
    pub fn source_side(mut self, exec: Exec<'_>) -> Result<Vec<bool>> {
        loop {
            let (levels, mut next, mut has_flowed) = (self.levels(), self.starts.clone(), false);
            for source in 0..self.terminals.len() {
                has_flowed |= self.drain(source, &levels, &mut next);
            }
            if !has_flowed {
                return Ok(levels.into_iter().map(|level| level != UNREACHED).collect());
            }
            exec.check()?;
        }
    }

    /// Each node's fewest arcs from the source, by those that have capacity left.
    fn levels(&self) -> Vec<u32> {
        let mut levels =
            Vec::from_iter(self.terminals.iter().map(|&own| if own > 0 { 0 } else { UNREACHED }));
        let (mut queue, mut done) =
            (Vec::from_iter((0..levels.len()).filter(|&node| levels[node] == 0)), 0);
        while let Some(&node) = queue.get(done) {
            for arc in &self.arcs[self.starts[node] as usize..self.starts[node + 1] as usize] {
                if arc.capacity > 0 && levels[arc.to as usize] == UNREACHED {
                    levels[arc.to as usize] = levels[node] + 1;
                    queue.push(arc.to as usize);
                }
            }
            done += 1;
        }
        levels
    }

    /// Sends what it can from one node along rising `levels`. `next` is each node's first arc that is not spent.
    fn drain(&mut self, source: usize, levels: &[u32], next: &mut [u32]) -> bool {
        let (mut path, mut node, mut has_flowed) = (Vec::<usize>::new(), source, false);
        while self.terminals[source] > 0 {
            if self.terminals[node] < 0 {
                let flow = path
                    .iter()
                    .map(|&arc| self.arcs[arc].capacity)
                    .fold(self.terminals[source].min(-self.terminals[node]), i64::min);
                for arc in path.drain(..) {
                    let reverse = self.arcs[arc].reverse as usize;
                    self.arcs[arc].capacity -= flow;
                    self.arcs[reverse].capacity += flow;
                }
                self.terminals[source] -= flow;
                self.terminals[node] += flow;
                (node, has_flowed) = (source, true);
            } else if next[node] == self.starts[node + 1] {
                let Some(arc) = path.pop() else { break };
                node = self.arcs[self.arcs[arc].reverse as usize].to as usize;
                next[node] += 1;
            } else {
                let Arc { to, capacity, .. } = self.arcs[next[node] as usize];
                if capacity > 0 && levels[to as usize] == levels[node] + 1 {
                    path.push(next[node] as usize);
                    node = to as usize;
                } else {
                    next[node] += 1;
                }
            }
        }
        has_flowed
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn no_cut_is_cheaper() {
        for seed in 0..200 {
            let mut random = Random(seed);
            let terminals = Vec::from_iter((0..8).map(|_| random.below(21) as i64 - 10));
            let mut edges = Vec::from_iter(
                (0..14).map(|_| ([(); 2].map(|()| random.below(8) as u32), random.below(6) as i64)),
            );
            edges.retain(|([a, b], _)| a != b);
            let price = |is_source: &dyn Fn(u32) -> bool| {
                let nodes = (0..)
                    .zip(&terminals)
                    .map(|(node, &own)| if is_source(node) { -own } else { own }.max(0));
                nodes
                    .chain(
                        edges
                            .iter()
                            .filter(|([a, b], _)| is_source(*a) != is_source(*b))
                            .map(|edge| edge.1),
                    )
                    .sum::<i64>()
            };
            let found = Exec::run_to_end(|exec| {
                Network::new(terminals.clone(), edges.iter().copied()).source_side(exec)
            });
            let best = (0..256).map(|sides: u32| price(&|node| sides >> node & 1 == 1)).min();
            assert_eq!(Some(price(&|node| found[node as usize])), best);
        }
    }
}
