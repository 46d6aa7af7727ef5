//! The names of a file's axes, and their arrangement as slices, rows, columns and channels.

use ndarray::{Array4, ArrayD, ShapeError};

use crate::error::{Error, Result};
use crate::io::layout::Layout;

/// In the order in which they are arranged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::io) enum Axis {
    Time,
    Z,
    /// The file does not say.
    Unknown,
    Y,
    X,
    /// Measurements.
    Channel,
    /// Red, green and blue.
    Color,
    /// A pixel's samples, which mean what the display hints say.
    Sample,
}

/// Each one's name and length, from the slowest in the file to the fastest.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::io) struct Axes(pub Vec<(Axis, usize)>);

impl Axes {
    /// Those of an image or stack, without the ones of length 1 but for y and x.
    pub fn squeezed(axes: impl IntoIterator<Item = (Axis, usize)>) -> Self {
        let is_kept =
            |&(axis, length): &(Axis, usize)| length != 1 || matches!(axis, Axis::Y | Axis::X);
        Self(axes.into_iter().filter(is_kept).collect())
    }

    pub fn shape(&self) -> Vec<usize> {
        self.0.iter().map(|&(_, length)| length).collect()
    }

    pub fn has(&self, axis: Axis) -> bool {
        self.0.iter().any(|&(own, _)| own == axis)
    }

    /// The product of the lengths of those from `first` to `last`. It saturates.
    pub fn length(&self, first: Axis, last: Axis) -> usize {
        let lengths = self.0.iter().filter(|(axis, _)| (first..=last).contains(axis));
        lengths.fold(1, |product, &(_, length)| length.saturating_mul(product))
    }

    /// Gives the axes the names of `layout`. If the file has `stated` them, y and x must stay as they are,
    /// and so do its channels.
    pub fn renamed(mut self, layout: Layout, stated: bool) -> Result<Self> {
        let fits = |name: &str| {
            let mut pairs = self.0.iter().zip(name.chars());
            name.len() == self.0.len()
                && (!stated
                    || pairs.all(|(&(axis, _), letter)| {
                        [axis == Axis::Y, axis == Axis::X] == [letter == 'y', letter == 'x']
                    }))
        };
        if !fits(layout.name()) {
            return Err(self.refusal(layout.name(), fits));
        }
        for ((axis, length), letter) in self.0.iter_mut().zip(layout.name().chars()) {
            *axis = match letter {
                't' => Axis::Time,
                'z' => Axis::Z,
                'y' => Axis::Y,
                'x' => Axis::X,
                _ if stated && *axis >= Axis::Channel => *axis,
                _ if *length == 3 => Axis::Color,
                _ => Axis::Channel,
            };
        }
        Ok(self)
    }

    /// A lone unknown axis of a stack of images is its slices. Any other is refused.
    pub fn resolved(mut self) -> Result<Self> {
        if !self.has(Axis::Z)
            && let Some((axis, _)) = self.0.iter_mut().find(|(axis, _)| *axis == Axis::Unknown)
        {
            *axis = Axis::Z;
        }
        match self.has(Axis::Unknown) || !self.has(Axis::Y) {
            true => Err(self.refusal("not stated", |name| name.len() == self.0.len())),
            false => Ok(self),
        }
    }

    fn refusal(&self, found: &str, fits: impl Fn(&str) -> bool) -> Error {
        match (self.shape(), Layout::list(fits)) {
            (shape, names) if names.is_empty() => Error::parameter(
                "the shape",
                format!("{shape:?}"),
                "that of an image, with 2 to 5 axes",
            ),
            (shape, names) => Error::parameter(
                "the layout",
                found,
                format!("one that fits the shape {shape:?}: {names}"),
            ),
        }
    }

    /// As (frames times slices, y, x, channel), with no copy unless frames and slices lie apart.
    pub fn arrange<A: Clone>(&self, samples: Vec<A>) -> Result<Array4<A>, ShapeError> {
        let mut order = Vec::from_iter(0..self.0.len());
        order.sort_by_key(|&index| self.0[index].0);
        ArrayD::from_shape_vec(self.shape(), samples)?.permuted_axes(order).into_shape_clone((
            self.length(Axis::Time, Axis::Z),
            self.length(Axis::Y, Axis::Y),
            self.length(Axis::X, Axis::X),
            self.length(Axis::Channel, Axis::Sample),
        ))
    }
}
