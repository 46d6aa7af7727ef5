//! Regions: how they are labelled, merged and returned. Every method shares this code.

mod absorb;
mod adjacency;
mod agglomerate;
mod ancestors;
mod blocks;
mod classes;
mod draw;
mod edit;
mod hierarchy;
mod links;
mod means;
mod measure;
mod neighbours;
mod outlines;
mod palette;
mod runs;
mod seeds;
mod segmentation;
mod segmenter;
mod simplify;
mod sums;
mod trace;
mod union_find;
mod view;

pub(crate) use self::absorb::absorb_small;
pub(crate) use self::adjacency::{Border, borders};
pub(crate) use self::agglomerate::{Agglomerator, Criterion, Edge, Graph, Node, Pair, Pooled};
pub(crate) use self::blocks::Part;
pub use self::classes::Classes;
pub(crate) use self::classes::Numbering;
#[cfg(feature = "io")]
pub(crate) use self::draw::label_color;
pub use self::hierarchy::Hierarchy;
pub(crate) use self::hierarchy::{Merge, regions_after};
pub(crate) use self::links::{Equal, Linker, Links};
pub(crate) use self::means::Means;
#[cfg(feature = "io")]
pub(crate) use self::measure::{Column, Name};
pub use self::measure::{Measurements, Region, Table, Totals};
pub use self::neighbours::RegionGraph;
pub use self::outlines::{Outlines, Polygon};
pub use self::palette::Palette;
pub(crate) use self::runs::Runs;
pub use self::segmentation::Segmentation;
pub(crate) use self::segmenter::label;
pub use self::segmenter::{Segmenter, Summary};
pub(crate) use self::sums::LabelSums;
pub(crate) use self::union_find::UnionFind;
pub(crate) use self::view::LabelView;
