//! Reading images from files and writing results to them (feature `io`).
//!
//! ```no_run
//! use modeseg::{Mma, Segmenter, io};
//!
//! let image = io::open("photo.jpg")?;
//! let regions = Mma::new().min_size(50).segment(&image.raster())?;
//! io::Output::new("labels.npy").write_labels(&regions.labels())?;
//! # Ok::<(), modeseg::Error>(())
//! ```

mod encode;
mod geo;
mod image;
mod layout;
mod model;
mod nifti;
mod npy;
mod open;
mod output;
mod picture;
mod table;
mod tiff;
mod vector;

pub use self::geo::Georeference;
pub use self::image::Image;
pub use self::layout::Layout;
pub use self::model::open_model;
pub use self::open::{OpenOptions, open};
pub use self::output::Output;

/// What went wrong, before the file's name is added.
type Cause = Box<dyn std::error::Error + Send + Sync>;
