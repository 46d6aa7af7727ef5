//! Merges the regions that meet first, in rounds.
//!
//! A round makes the cheapest merges that do not disturb one another, and then rebuilds the graph.
//! That comes close to merging one pair at a time, needs no priority queue, and stays linear when
//! one region has a million neighbours.

use super::cost::{self, Weights};
use super::graph::{Graph, Region};

use crate::error::Result;
use crate::exec::{Exec, Level, dispatch};
use crate::regions::{self, Merge};

/// The share of the regions whose cheapest borders are tried in a round: more while they are many
/// and their order matters little.
const EARLY_SHARE: f32 = 0.9;
const LATE_SHARE: f32 = 0.3;
const MANY: usize = 600;
/// A region takes in others during a round until it has grown by this factor.
const GROWTH: f32 = 1.25;

impl Graph {
    /// Merges until no border costs `limit` or less.
    pub fn merge_up_to(
        &mut self,
        limit: f32,
        weights: &Weights,
        merges: &mut Vec<Merge>,
        exec: Exec<'_>,
    ) -> Result<()> {
        let (start, mut before) = (self.regions.len(), self.regions.len());
        while self.round(limit, weights, merges, exec.simd()).is_some() {
            exec.part((before - self.regions.len()) as f64).tick(start)?;
            before = self.regions.len();
        }
        Ok(())
    }

    /// Returns each region's new label, unless nothing merged.
    pub fn round(
        &mut self,
        limit: f32,
        weights: &Weights,
        merges: &mut Vec<Merge>,
        simd: Level,
    ) -> Option<Vec<u32>> {
        self.update_costs(weights, simd);
        let candidates = self.candidates(limit);
        if candidates.is_empty() {
            return None;
        }
        let sizes: Vec<f32> = self.regions.iter().map(|region| region.size).collect();
        let (mut hosts, mut changed) =
            ((0..sizes.len() as u32).collect::<Vec<_>>(), vec![false; sizes.len()]);
        dispatch!(simd, _ => for (cost, index) in candidates {
            let border = self.borders[index as usize];
            let [a, b] = border.regions.map(|label| label as usize);
            let (host, guest) = if sizes[a] >= sizes[b] { (a, b) } else { (b, a) };
            let is_full = self.regions[host].size > GROWTH * sizes[host];
            if changed[guest] || hosts[host] as usize != host || is_full {
                continue;
            }
            (hosts[guest], changed[host], changed[guest]) = (host as u32, true, true);
            self.take_in(host, guest, cost);
            merges.push(Merge { leaves: border.total.leaves, level: cost::level(self.regions[host].cost) });
        });
        Some(self.contract(&hosts, &changed))
    }

    /// The cheapest of the regions' cheapest borders, in order.
    fn candidates(&self, limit: f32) -> Vec<(f32, u32)> {
        let mut cheapest = vec![(f32::INFINITY, 0); self.regions.len()];
        for (index, border) in (0..).zip(&self.borders) {
            let cost = border.total.cost.unwrap_or(f32::INFINITY);
            for label in border.regions {
                let best = &mut cheapest[label as usize];
                *best = std::hint::select_unpredictable(cost < best.0, (cost, index), *best);
            }
        }
        cheapest.retain(|&(cost, _)| cost <= limit);
        // Ties are shuffled, or a round would take only the top of a regular pattern.
        let key = |&(cost, index): &(f32, u32)| {
            let ordered = cost.to_bits() ^ ((cost.to_bits() as i32 >> 31) as u32 | 1 << 31);
            u64::from(ordered) << 32 | u64::from(index.wrapping_mul(0x9e37_79b9))
        };
        let share = if self.regions.len() > MANY { EARLY_SHARE } else { LATE_SHARE };
        let tried = (share * self.regions.len() as f32) as usize + 1;
        if tried < cheapest.len() {
            cheapest.select_nth_unstable_by_key(tried, key);
            cheapest.truncate(tried);
        }
        cheapest.sort_unstable_by_key(key);
        cheapest
    }

    #[inline(always)]
    fn take_in(&mut self, host: usize, guest: usize, cost: f32) {
        let (other, channels) = (self.regions[guest], self.scene.channels);
        let Region { colors, grains, direction, size, cost: highest, .. } = &mut self.regions[host];
        *size += other.size;
        *highest = highest.max(other.cost).max(cost);
        let share = other.size / *size;
        let blend = |ours: &mut [f32], theirs: &[f32]| {
            ours.iter_mut().zip(theirs).for_each(|(ours, theirs)| *ours += share * (theirs - *ours))
        };
        blend(colors, &other.colors);
        blend(grains, &other.grains);
        blend(direction, &other.direction);
        for (ours, theirs) in
            (0..channels).map(|channel| (host * channels + channel, guest * channels + channel))
        {
            let apart = self.means[theirs] - self.means[ours];
            self.means[ours] += share * apart;
            self.variances[ours] += share
                * (self.variances[theirs] - self.variances[ours] + (1.0 - share) * apart * apart);
        }
    }

    /// Drops the guests, and returns each region's new label.
    fn contract(&mut self, hosts: &[u32], changed: &[bool]) -> Vec<u32> {
        let (channels, mut labels, mut count) = (self.scene.channels, vec![0; hosts.len()], 0);
        for old in (0..hosts.len()).filter(|&old| hosts[old] as usize == old) {
            labels[old] = count as u32;
            self.regions[count] = self.regions[old];
            for values in [&mut self.means, &mut self.variances] {
                (0..channels).for_each(|channel| {
                    values[count * channels + channel] = values[old * channels + channel]
                });
            }
            count += 1;
        }
        self.regions.truncate(count);
        let table: Vec<u32> = hosts.iter().map(|&host| labels[host as usize]).collect();
        for border in &mut self.borders {
            let [a, b] = border.regions.map(|label| changed[label as usize]);
            border.total.cost = border.total.cost.filter(|_| !(a | b));
        }
        self.borders = regions::unite(&self.borders, count as u32, |label| table[label as usize]);
        table
    }
}
