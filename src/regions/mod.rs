//! Regions: how they are labelled, merged and returned. Every method shares this code.

mod absorb;
mod classes;
mod forest;
mod graph;
mod hierarchy;
mod links;
mod means;
mod runs;
mod segmentation;
mod segmenter;

pub(crate) use self::absorb::absorb_small;
pub use self::classes::Classes;
pub(crate) use self::classes::Numbering;
pub(crate) use self::forest::Forest;
pub(crate) use self::graph::{Border, borders, unite};
pub use self::hierarchy::Hierarchy;
pub(crate) use self::hierarchy::Merge;
pub(crate) use self::links::{Equal, Linker, Links};
pub(crate) use self::means::Means;
pub(crate) use self::runs::{Contact, Runs};
pub use self::segmentation::Segmentation;
pub(crate) use self::segmenter::label;
pub use self::segmenter::{Segmenter, Summary};
