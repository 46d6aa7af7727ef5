//! Reading images from files and writing results to them (feature `io`).
//!
//! ```no_run
//! use modeseg::{Mma, Segmenter, io};
//!
//! let image = io::open("scan.nii.gz")?;
//! let regions = Mma::new().min_size(50).segment(&image.raster())?;
//! io::Output::new("labels.nii.gz").like(&image).write_labels(&regions.labels())?;
//! # Ok::<(), modeseg::Error>(())
//! ```

mod batch;
mod description;
mod draft;
mod geo;
mod image;
mod layout;
mod model;
mod open;
mod output;
mod read;
mod side_files;
mod space;
mod write;

pub use self::batch::Batch;
pub use self::geo::Georeference;
pub use self::image::Image;
pub use self::layout::Layout;
pub use self::model::open_model;
pub use self::open::{OpenOptions, open};
pub use self::output::Output;

/// What went wrong, before the file's name is added.
type Cause = Box<dyn std::error::Error + Send + Sync>;
