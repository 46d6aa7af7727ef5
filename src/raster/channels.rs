//! What a pixel's samples mean.

/// The meaning and order of a pixel's samples.
///
/// Only the RGB orders are converted to another colour space, and results always list their
/// channels as red, green, blue. Alpha is not a channel: a pixel whose alpha is 0 is left out.
/// [`SupTree`](crate::SupTree) sees large translucent areas as they would look over a backdrop, and any
/// other alpha is ignored. The padding sample `X` is always ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Channels {
    /// One intensity.
    Grey,
    /// An intensity and alpha.
    GreyAlpha,
    /// Red, green, blue.
    Rgb,
    /// Red, green, blue, alpha.
    Rgba,
    /// Red, green, blue, padding.
    Rgbx,
    /// Blue, green, red.
    Bgr,
    /// Blue, green, red, alpha.
    Bgra,
    /// Blue, green, red, padding.
    Bgrx,
    /// This many measurements, each with a value range of its own.
    Bands(usize),
}

impl Channels {
    /// The number of channels, without alpha and padding.
    pub fn count(self) -> usize {
        match self {
            Self::Grey | Self::GreyAlpha => 1,
            Self::Bands(count) => count,
            _ => 3,
        }
    }

    /// The number of samples that a pixel takes in memory.
    pub fn samples(self) -> usize {
        let padded = matches!(self, Self::Rgbx | Self::Bgrx);
        self.count() + usize::from(padded || self.has_alpha())
    }

    /// Whether the channels are red, green and blue, in any order.
    pub fn is_color(self) -> bool {
        !matches!(self, Self::Grey | Self::GreyAlpha | Self::Bands(_))
    }

    /// The same channels as results hold them.
    #[cfg(feature = "io")]
    pub(crate) fn plain(self) -> Self {
        match self {
            Self::Bands(_) => self,
            _ if self.is_color() => Self::Rgb,
            _ => Self::Grey,
        }
    }

    pub(crate) fn is_grey(self) -> bool {
        matches!(self, Self::Grey | Self::GreyAlpha)
    }

    pub(crate) fn has_alpha(self) -> bool {
        matches!(self, Self::GreyAlpha | Self::Rgba | Self::Bgra)
    }

    pub(crate) fn is_reversed(self) -> bool {
        matches!(self, Self::Bgr | Self::Bgra | Self::Bgrx)
    }

    /// Which of a pixel's samples holds `channel`.
    pub(crate) fn sample_of(self, channel: usize) -> usize {
        if self.is_reversed() { 2 - channel } else { channel }
    }
}
