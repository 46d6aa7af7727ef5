//! The axes of an array whose file does not name them.

use std::str::FromStr;

use ndarray::{ArrayD, Axis};

use super::{Cause, Image};
use crate::error::Error;
use crate::raster::{Channels, Sample};

/// The order of an array's axes, where `c` is the channel. Three channels are RGB.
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
}

impl Layout {
    const ALL: [Self; 5] = [Self::Yx, Self::Yxc, Self::Cyx, Self::Zyx, Self::Zyxc];

    fn name(self) -> &'static str {
        ["yx", "yxc", "cyx", "zyx", "zyxc"][self as usize]
    }

    /// The `stated` layout if it fits `shape`, or else the only one that is plain from it.
    pub(super) fn of(shape: &[usize], stated: Option<Self>) -> Result<Self, Cause> {
        match (stated, shape) {
            (Some(layout), _) if layout.name().len() == shape.len() => Ok(layout),
            (Some(layout), _) => {
                Err(format!("the shape {shape:?} does not fit --layout {}", layout.name()).into())
            }
            (None, [_, _]) => Ok(Self::Yx),
            (None, [_, _, 3]) => Ok(Self::Yxc),
            (None, [_, _, _]) => {
                Err(format!("the shape {shape:?} is ambiguous: give --layout yxc, cyx or zyx")
                    .into())
            }
            (None, [_, _, _, _]) => {
                Err(format!("the shape {shape:?} is ambiguous: give --layout zyxc").into())
            }
            (None, _) => {
                Err(format!("the shape {shape:?} is not that of an image: it needs 2 to 4 axes")
                    .into())
            }
        }
    }

    /// The number of channels in an array of `shape`.
    pub(super) fn channels(self, shape: &[usize]) -> usize {
        self.name().find('c').map_or(1, |axis| shape[axis])
    }

    pub(super) fn image<A: Sample>(self, mut array: ArrayD<A>) -> Result<Image, Cause> {
        let channels = match self.channels(array.shape()) {
            1 => Channels::Grey,
            3 => Channels::Rgb,
            bands => Channels::Bands(bands),
        };
        match self {
            Self::Cyx => array = array.permuted_axes(vec![1, 2, 0]),
            Self::Yx | Self::Zyx => array.insert_axis_inplace(Axis(array.ndim())),
            Self::Yxc | Self::Zyxc => {}
        }
        let is_volume = array.ndim() == 4;
        if !is_volume {
            array.insert_axis_inplace(Axis(0));
        }
        Ok(Image::new(array.into_dimensionality()?, is_volume, channels)?)
    }
}

impl FromStr for Layout {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let layout = Self::ALL.into_iter().find(|layout| layout.name() == name);
        layout.ok_or_else(|| Error::parameter("the layout", name, "yx, yxc, cyx, zyx or zyxc"))
    }
}
