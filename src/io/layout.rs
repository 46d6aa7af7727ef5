//! The axes of an array, as a user states them.

use std::str::FromStr;

use crate::error::Error;

/// The order of an array's axes, where `c` is the channel and `t` the time. Three channels are RGB,
/// unless the file says what they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// A grey image.
    Yx,
    /// An image with its channels last.
    Yxc,
    /// An image with its channels first.
    Cyx,
    /// A grey volume.
    Zyx,
    /// A volume with its channels last.
    Zyxc,
    /// A volume with its channels first.
    Czyx,
    /// A volume with each slice's channels first.
    Zcyx,
    /// A time series of grey images.
    Tyx,
    /// A time series of images with their channels last.
    Tyxc,
    /// A time series of images with their channels first.
    Tcyx,
    /// A time series of grey volumes.
    Tzyx,
    /// A time series of volumes in ImageJ's order.
    Tzcyx,
    /// A time series of volumes in OME-Zarr's order.
    Tczyx,
}

const NAMES: [(Layout, &str); 13] = [
    (Layout::Yx, "yx"),
    (Layout::Yxc, "yxc"),
    (Layout::Cyx, "cyx"),
    (Layout::Zyx, "zyx"),
    (Layout::Zyxc, "zyxc"),
    (Layout::Czyx, "czyx"),
    (Layout::Zcyx, "zcyx"),
    (Layout::Tyx, "tyx"),
    (Layout::Tyxc, "tyxc"),
    (Layout::Tcyx, "tcyx"),
    (Layout::Tzyx, "tzyx"),
    (Layout::Tzcyx, "tzcyx"),
    (Layout::Tczyx, "tczyx"),
];

impl Layout {
    pub(super) fn name(self) -> &'static str {
        NAMES[self as usize].1
    }

    /// The names of those that `fit`, for a message.
    pub(super) fn list(fit: impl Fn(&str) -> bool) -> String {
        Vec::from_iter(NAMES.iter().map(|(_, name)| *name).filter(|name| fit(name))).join(", ")
    }
}

impl FromStr for Layout {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let layout = NAMES.into_iter().find(|&(_, own)| own == name).map(|(layout, _)| layout);
        layout.ok_or_else(|| {
            Error::parameter("the layout", name, format!("one of {}", Self::list(|_| true)))
        })
    }
}
