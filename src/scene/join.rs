//! Numbers a scene's regions. Only the pieces on seams take part, so one machine can do it for many.

use std::cmp::Reverse;

use super::Seams;
use crate::error::{Error, Result};
use crate::regions::UnionFind;

/// The scene's label for each of one tile's [`Pieces`](super::Pieces).
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Numbers {
    pub(super) tile: usize,
    pub(super) pieces: u32,
    /// How many regions start in earlier tiles. The pieces that start one here are numbered on from it.
    before: u64,
    /// The other pieces, rising, each with its label.
    joined: Vec<(u32, u64)>,
}

impl Numbers {
    /// How many regions start in this tile or an earlier one. For the last tile, that is all of them.
    pub fn count(&self) -> u64 {
        self.label_of_new(self.pieces)
    }

    /// The label of a `piece` that is after all `joined` ones and starts a region.
    fn label_of_new(&self, piece: u32) -> u64 {
        self.before + u64::from(piece) - self.joined.len() as u64
    }

    /// The label of each piece, starting with piece 0, which is left out.
    pub(super) fn labels(&self) -> impl Iterator<Item = u64> {
        let (mut joined, mut latest) = (self.joined.iter().peekable(), self.before);
        let label = move |piece| match joined.next_if(|joined| joined.0 == piece) {
            Some(&(_, label)) => label,
            None => {
                latest += 1;
                latest
            }
        };
        std::iter::once(0).chain((1..=self.pieces).map(label))
    }
}

/// Where tiles disagree, a region may be left under `min_size`. It joins the neighbour of longest border, or the
/// ground if regions are objects.
pub(super) fn number(seams: &[Seams], min_size: u64, has_ground: bool) -> Result<Vec<Numbers>> {
    // Pieces on seams are the members of the sets, from 1 and tile by tile.
    let (mut firsts, mut sizes) = (Vec::new(), vec![0]);
    for tile in seams {
        firsts.push(sizes.len());
        sizes.extend(tile.outer.iter().map(|&(_, pixels)| u64::from(pixels)));
    }
    let (found, limit) = (sizes.len() as u128 - 1, u32::MAX.into());
    let last = u32::try_from(found).map_err(|_| Error::TooLarge {
        found,
        limit,
        unit: "pieces on seams",
    })?;
    let member = |tile: usize, piece: u32| {
        let place = seams
            .get(tile)
            .and_then(|seams| seams.outer.binary_search_by_key(&piece, |outer| outer.0).ok());
        let refusal = || Error::parameter("the list of seams", "of several pictures", "of one");
        place.map(|place| (firsts[tile] + place) as u32).ok_or_else(refusal)
    };
    let mut contacts = Vec::new();
    for tile in seams {
        for (other, across) in &tile.contacts {
            for contact in across {
                contacts.push((
                    contact,
                    [member(tile.tile, contact.pieces[0])?, member(*other, contact.pieces[1])?],
                ));
            }
        }
    }

    contacts.sort_by_key(|(contact, _)| Reverse((contact.is_joined, contact.length)));
    let mut sets = UnionFind::new(last);
    for (contact, members) in contacts {
        let [a, b] = members.map(|member| sets.root(member) as usize);
        if a != b && (contact.is_joined || (!has_ground && sizes[a].min(sizes[b]) < min_size)) {
            sets.join(a as u32, b as u32);
            sizes[a.min(b)] = sizes[a] + sizes[b];
        }
    }

    let (mut labels, mut all) = (vec![0; sizes.len()], Vec::<Numbers>::new());
    for (tile, first) in seams.iter().zip(firsts) {
        let before = all.last().map_or(0, Numbers::count);
        let mut numbers =
            Numbers { tile: tile.tile, pieces: tile.pieces, before, joined: Vec::new() };
        for (member, &(piece, _)) in (first..).zip(&tile.outer) {
            let root = sets.root(member as u32) as usize;
            if root == member && (!has_ground || sizes[root] >= min_size) {
                labels[root] = numbers.label_of_new(piece);
            } else {
                numbers.joined.push((piece, labels[root]));
            }
        }
        all.push(numbers);
    }
    Ok(all)
}
