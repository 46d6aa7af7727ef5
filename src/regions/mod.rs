//! Regions: how they are labelled, merged and returned. Every method shares this code.

mod absorb;
mod classes;
mod draw;
mod edit;
mod forest;
mod graph;
mod hierarchy;
mod links;
mod means;
mod measure;
mod neighbours;
mod outlines;
mod runs;
mod segmentation;
mod segmenter;
mod trace;
mod view;

pub(crate) use self::absorb::absorb_small;
pub use self::classes::Classes;
pub(crate) use self::classes::Numbering;
#[cfg(feature = "io")]
pub(crate) use self::draw::label_color;
pub(crate) use self::forest::Forest;
pub(crate) use self::graph::{Border, borders, unite};
pub use self::hierarchy::Hierarchy;
pub(crate) use self::hierarchy::Merge;
pub(crate) use self::links::{Equal, Linker, Links};
pub(crate) use self::means::Means;
pub use self::measure::{Measurements, Region};
pub use self::neighbours::RegionGraph;
pub use self::outlines::{Outlines, Polygon};
pub(crate) use self::runs::{Contact, Runs};
pub use self::segmentation::Segmentation;
pub(crate) use self::segmenter::label;
pub use self::segmenter::{Segmenter, Summary};
use self::view::LabelView;
