//! Model files.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use crate::Model;
use crate::error::{Error, Result};

/// Reads a model that [`Output::write_model`](super::Output::write_model) wrote, in this version or an
/// earlier one.
///
/// # Errors
/// [`Error::File`] if the file cannot be read, or is not a whole and valid model.
pub fn open_model(path: impl AsRef<Path>) -> Result<Model> {
    let path = path.as_ref();
    let file = File::open(path).map_err(|cause| Error::file(path, cause))?;
    serde_json::from_reader(BufReader::new(file))
        .map_err(|cause| Error::file(path, format!("this is no valid model: {cause}")))
}
