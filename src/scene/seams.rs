//! Which pieces of two neighbouring tiles are one region.
//!
//! Both tiles have labelled a strip along their seam. Where they agree, the result is theirs exactly. Where
//! they do not, a piece near the seam joins the one that it overlaps most, so that no border is left along the
//! seam. A piece that reaches far must also be chosen in turn, or a slight leak would join two vast regions.

use std::collections::BTreeMap;
use std::fmt;

use super::pieces::{Strip, layer_of};
use super::{Edges, Tile};
use crate::error::{Error, Result};

/// A piece lies near the seam if it is less than this many times its part of the strip.
const NEAR_FACTOR: u32 = 12;

/// How a tile's pieces meet those of the tiles after it.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Seams {
    pub(super) tile: usize,
    pub(super) pieces: u32,
    /// Each piece that touches a seam or has a contact, rising, with its pixels.
    pub(super) outer: Vec<(u32, u32)>,
    /// Each later tile and this one itself, with the contacts there.
    pub(super) contacts: Vec<(usize, Vec<Contact>)>,
}

/// Where a piece of one tile touches a piece of the next, or another of its own.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Contact {
    pub pieces: [u32; 2],
    pub length: u32,
    pub is_joined: bool,
}

impl Seams {
    pub(super) fn between(tile: &Tile, edges: &Edges, next: &[&Edges]) -> Result<Self> {
        let found = Vec::from_iter(next.iter().map(|edges| edges.tile));
        let refusal = || {
            Error::parameter(
                "the next tiles",
                format!("{found:?}"),
                format!("{:?} of this scene", tile.next()),
            )
        };
        if found != tile.next() {
            return Err(refusal());
        }
        let ours = edges
            .strips
            .iter()
            .enumerate()
            .filter_map(|(axis, [_, after])| Some((axis, after.as_ref()?)));
        let contacts = ours.zip(next).map(|((axis, ours), next)| {
            let theirs = next.strips.get(axis).and_then(|[before, _]| before.as_ref());
            let theirs =
                theirs.filter(|theirs| theirs.runs.grid == ours.runs.grid).ok_or_else(refusal)?;
            let axis = axis + 3 - edges.strips.len();
            Ok((next.tile, contacts([ours, theirs], [&edges.sizes, &next.sizes], axis)))
        });

        let mut is_outer = vec![false; edges.sizes.len()];
        let faces = edges.strips.iter().flatten().flatten().flat_map(|strip| &strip.face);
        faces.for_each(|&piece| is_outer[piece as usize] = true);
        edges
            .inner
            .iter()
            .flat_map(|contact| contact.pieces)
            .for_each(|piece| is_outer[piece as usize] = true);
        let sizes = (0..).zip(edges.sizes.iter().copied()).skip(1);
        Ok(Self {
            tile: tile.index(),
            pieces: edges.sizes.len() as u32 - 1,
            outer: sizes.filter(|&(piece, _)| is_outer[piece as usize]).collect(),
            contacts: contacts
                .chain([Ok((tile.index(), edges.inner.clone()))])
                .collect::<Result<_>>()?,
        })
    }
}

/// What one tile's piece of the strip is to the other tile.
#[derive(Clone, Copy, Default)]
struct Match {
    /// The other's piece that it overlaps most, which may be label 0, and by how many pixels.
    partner: u32,
    overlap: u32,
    pixels: u32,
}

/// The match of each piece in each of the two strips.
fn matches(strips: [&Strip; 2]) -> [Vec<Match>; 2] {
    let (grid, mut overlaps) = (strips[0].runs.grid, foldhash::HashMap::<[u32; 2], u32>::default());
    let mut theirs = vec![0; grid.width()];
    for line in 0..grid.lines() {
        strips[1].runs.paint_line(line, &mut theirs, |piece| piece);
        strips[0].runs.for_each_run(line, |ours, run| {
            for equal in theirs[run].chunk_by(|a, b| a == b) {
                *overlaps.entry([ours, equal[0]]).or_default() += equal.len() as u32;
            }
        });
    }
    [0, 1].map(|side| {
        let mut all = vec![Match::default(); strips[side].runs.count as usize + 1];
        for (pair, &overlap) in &overlaps {
            let own = &mut all[pair[side] as usize];
            (own.overlap, own.partner) = (own.overlap, own.partner).max((overlap, pair[1 - side]));
            own.pixels += overlap;
        }
        all
    })
}

/// The contacts across a seam at right angles to an `axis` of (z, y, x). `sizes` has the pixels of the cores' pieces.
fn contacts(strips: [&Strip; 2], sizes: [&[u32]; 2], axis: usize) -> Vec<Contact> {
    let (matches, middle) = (matches(strips), strips[0].runs.grid.extent()[axis] / 2);
    let layers =
        [layer_of(&strips[0].runs, axis, middle - 1), layer_of(&strips[1].runs, axis, middle)];
    let mut contacts = BTreeMap::new();
    for at in 0..layers[0].len() {
        let (pieces, in_strip) =
            ([0, 1].map(|side| strips[side].face[at]), [0, 1].map(|side| layers[side][at]));
        if pieces.contains(&0) {
            continue;
        }
        let found = [0, 1].map(|side| matches[side][in_strip[side] as usize]);
        let is_chosen = [0, 1].map(|side| found[side].partner == in_strip[1 - side]);
        let is_near = [0, 1]
            .map(|side| sizes[side][pieces[side] as usize] / NEAR_FACTOR < found[side].pixels);
        let contact =
            contacts.entry(pieces).or_insert(Contact { pieces, length: 0, is_joined: false });
        contact.length += 1;
        contact.is_joined |= [0, 1]
            .into_iter()
            .any(|side| is_chosen[side] && (is_chosen[1 - side] || is_near[side]));
    }
    contacts.into_values().collect()
}

impl fmt::Debug for Seams {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Seams").field("tile", &self.tile).finish_non_exhaustive()
    }
}
