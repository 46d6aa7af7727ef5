//! The self-updating process (Chen and Shiu), and its distances and kernels.

mod classes;
mod image;
mod influence;
pub mod kernel;
mod pipeline;
mod points;
mod process;
mod results;
mod row;
mod sweep;
mod temperature;

pub use self::classes::{CLASS_RADIUS, classify, classify_with};
pub use self::image::Sup;
#[cfg(feature = "serde")]
pub(crate) use self::points::Radius;
pub use self::points::{Clusters, PairDistances, Points};
pub use self::temperature::Temperature;
