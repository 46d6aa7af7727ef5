//! The self-updating process (Chen and Shiu), and its distances and kernels.

mod flow;
mod image;
pub mod kernel;
mod process;
mod pull;
mod results;
mod row;
mod sweep;
mod temperature;

pub use self::image::Sup;
pub use self::temperature::Temperature;
