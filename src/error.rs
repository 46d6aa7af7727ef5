//! The crate's one error type.

use std::fmt::Display;
use std::path::PathBuf;

/// The result of every fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Each message names the value at fault and what is allowed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter is outside its domain.
    #[error("{name} is {value}, but must be {allowed}")]
    #[non_exhaustive]
    Parameter {
        /// The parameter.
        name: &'static str,
        /// The value that it was given.
        value: String,
        /// What it may be.
        allowed: String,
    },

    /// An array has an axis of length 0.
    #[error("the array is empty: its shape is {shape:?}")]
    #[non_exhaustive]
    Empty {
        /// The array's shape.
        shape: Vec<usize>,
    },

    /// Two arrays that must agree in shape do not.
    #[error("the shape of {what} is {found:?}, but must be {expected:?}")]
    #[non_exhaustive]
    Shape {
        /// The array at fault.
        what: &'static str,
        /// Its shape.
        found: Vec<usize>,
        /// The shape that it must have.
        expected: Vec<usize>,
    },

    /// An input is past a stated limit.
    #[error("the input has {found} {unit}, but the limit is {limit}")]
    #[non_exhaustive]
    TooLarge {
        /// The input's size.
        found: u128,
        /// The largest size allowed.
        limit: u128,
        /// What was counted.
        unit: &'static str,
    },

    /// The call needs at least one value that is not masked, missing or infinite.
    #[error("{what} has no valid value")]
    #[non_exhaustive]
    NoValues {
        /// What had none.
        what: &'static str,
    },

    /// The flag given to [`Control::cancel_on`](crate::Control::cancel_on) was raised.
    #[error("the work was cancelled")]
    Cancelled,

    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// What the system, the decoder or the encoder reported. It is part of the message, and so
        /// is not given as the source too.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
}

impl Error {
    /// An [`Error::File`].
    pub fn file(
        path: impl Into<PathBuf>,
        cause: impl Into<Box<dyn std::error::Error + Send + Sync>>,
    ) -> Self {
        Self::File { path: path.into(), cause: cause.into() }
    }

    /// An [`Error::Parameter`], for your own stages and methods too.
    pub fn parameter(name: &'static str, value: impl Display, allowed: impl Display) -> Self {
        let (value, allowed) = (value.to_string(), allowed.to_string());
        Self::Parameter { name, value, allowed }
    }
}

/// Checks that `value` is in `low..=high`, which NaN never is.
pub(crate) fn check_between<T>(name: &'static str, value: T, low: T, high: T) -> Result<()>
where
    T: PartialOrd + std::fmt::Debug,
{
    if low <= value && value <= high {
        return Ok(());
    }
    Err(Error::parameter(name, format!("{value:?}"), format!("from {low:?} to {high:?}")))
}

pub(crate) fn check_shape(what: &'static str, found: &[usize], expected: &[usize]) -> Result<()> {
    if found == expected {
        return Ok(());
    }
    Err(Error::Shape { what, found: found.to_vec(), expected: expected.to_vec() })
}

pub(crate) fn check_not_empty(shape: &[usize]) -> Result<()> {
    if shape.contains(&0) {
        return Err(Error::Empty { shape: shape.to_vec() });
    }
    Ok(())
}
