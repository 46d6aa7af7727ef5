//! Samples of any type, and their bytes.

use bytemuck::Pod;
use half::f16;
use ndarray::Array4;

use super::axes::Axes;
use crate::exec::lanes::with_channels;
use crate::io::Cause;
use crate::raster::{Channels, Raster, Sample, Samples, Stored};

/// How a file stores a sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::io) enum Number {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    F32,
    F64,
}

impl Number {
    pub fn bytes(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// The bytes of the nearest sample, in the machine's order.
    pub fn encode(self, value: f64) -> Vec<u8> {
        let mut bytes = match self {
            Self::F16 => f16::from_f64(value).to_le_bytes().to_vec(),
            Self::F32 => (value as f32).to_le_bytes().to_vec(),
            Self::F64 => value.to_le_bytes().to_vec(),
            _ => (value as i128).to_le_bytes()[..self.bytes()].to_vec(),
        };
        swap_bytes(&mut bytes, self.bytes(), false);
        bytes
    }
}

/// Turns samples of `size` bytes from a file's byte order to the machine's, or back.
pub(in crate::io) fn swap_bytes(samples: &mut [u8], size: usize, is_big_endian: bool) {
    if size > 1 && is_big_endian != cfg!(target_endian = "big") {
        with_channels!(size, samples.chunks_exact_mut(size).for_each(<[u8]>::reverse));
    }
}

/// Reads samples of up to 16 `bits`, which are packed from the highest bit of each byte.
pub(in crate::io) fn unpack<A: Stored>(packed: &[u8], bits: usize, samples: &mut [A])
where
    u32: num_traits::AsPrimitive<A>,
{
    use num_traits::AsPrimitive;
    if 8 % bits == 0 {
        return with_channels!(
            bits,
            for (samples, &byte) in samples.chunks_mut(8 / bits).zip(packed) {
                for (index, sample) in samples.iter_mut().enumerate() {
                    *sample =
                        (u32::from(byte) >> (8 - bits * (index + 1)) & ((1 << bits) - 1)).as_();
                }
            }
        );
    }
    let (mut bytes, mut waiting, mut count) = (packed.iter(), 0_u32, 0);
    for sample in samples {
        while count < bits {
            (waiting, count) = (waiting << 8 | u32::from(*bytes.next().unwrap_or(&0)), count + 8);
        }
        count -= bits;
        *sample = (waiting >> count & ((1 << bits) - 1)).as_();
    }
}

macro_rules! values {
    ($($variant:ident($type:ty))*) => {
        /// With axes (slice, y, x, channel). The slices of a time series go on from frame to frame.
        #[derive(Clone)]
        pub(in crate::io) enum Values {
            $($variant(Array4<$type>),)*
        }

        $(impl From<Array4<$type>> for Values {
            fn from(array: Array4<$type>) -> Self {
                Self::$variant(array)
            }
        })*
    };
}
values!(U8(u8) U16(u16) I16(i16) U32(u32) I32(i32) F32(f32) F64(f64));

/// Evaluates `$body` with `$array` bound to the typed array inside `$values`.
macro_rules! with_values {
    ($values:expr, $array:pat => $body:expr) => {{
        use $crate::io::description::Values;
        match $values {
            Values::U8($array) => $body,
            Values::U16($array) => $body,
            Values::I16($array) => $body,
            Values::U32($array) => $body,
            Values::I32($array) => $body,
            Values::F32($array) => $body,
            Values::F64($array) => $body,
        }
    }};
}
pub(in crate::io) use with_values;

/// The same for a `$body` that gives another array.
macro_rules! map_values {
    ($values:expr, $array:pat => $body:expr) => {
        $crate::io::description::with_values!($values, $array => $crate::io::description::Values::from($body))
    };
}
pub(in crate::io) use map_values;

type Fill<'a> = &'a mut dyn FnMut(&mut [u8]) -> Result<(), Cause>;

impl Values {
    /// Has `fill` write the samples in the file's order of `axes` and the machine's order of bytes. They
    /// start as zeros, which take no memory until they are written.
    pub fn read(number: Number, axes: &Axes, fill: Fill<'_>) -> Result<Self, Cause> {
        fn filled<T: Pod>(axes: &Axes, fill: Fill<'_>) -> Result<Vec<T>, Cause> {
            let mut samples = bytemuck::zeroed_vec(axes.shape().iter().product());
            fill(bytemuck::cast_slice_mut(&mut samples)).map(|()| samples)
        }
        fn widened<T, A>(samples: Vec<T>, widen: impl Fn(T) -> A) -> Vec<A> {
            samples.into_iter().map(widen).collect()
        }
        Ok(match number {
            Number::U8 => Self::U8(axes.arrange(filled(axes, fill)?)?),
            Number::U16 => Self::U16(axes.arrange(filled(axes, fill)?)?),
            Number::I16 => Self::I16(axes.arrange(filled(axes, fill)?)?),
            Number::U32 => Self::U32(axes.arrange(filled(axes, fill)?)?),
            Number::I32 => Self::I32(axes.arrange(filled(axes, fill)?)?),
            Number::F32 => Self::F32(axes.arrange(filled(axes, fill)?)?),
            Number::F64 => Self::F64(axes.arrange(filled(axes, fill)?)?),
            Number::I8 => Self::I16(axes.arrange(widened(filled::<i8>(axes, fill)?, i16::from))?),
            Number::F16 => Self::F32(
                axes.arrange(widened(filled(axes, fill)?, |bits| f16::from_bits(bits).to_f32()))?,
            ),
            Number::U64 => {
                Self::F64(axes.arrange(widened(filled(axes, fill)?, |sample: u64| sample as f64))?)
            }
            Number::I64 => {
                Self::F64(axes.arrange(widened(filled(axes, fill)?, |sample: i64| sample as f64))?)
            }
        })
    }

    pub fn shape(&self) -> [usize; 4] {
        with_values!(self, array => array.dim().into())
    }

    pub fn is_float(&self) -> bool {
        matches!(self, Self::F32(_) | Self::F64(_))
    }

    pub fn slices(&self, slices: std::ops::Range<usize>) -> Samples<'_> {
        with_values!(self, array => Stored::wrap(array.slice_axis(ndarray::Axis(0), slices.into())))
    }

    pub fn volume(&self, channels: Channels) -> crate::Result<Raster<'_>> {
        Raster::new(self.slices(0..self.shape()[0]), &self.shape(), channels)
    }

    /// Sets the floats that stand for `nodata` to it, and returns it as it is stored. Files give it as
    /// text, often rounded: to a few units in the last place as GDAL allows, and the type's limits to six
    /// digits.
    pub fn snap_to(&mut self, nodata: f64) -> f64 {
        fn snap<A: Sample>(array: &mut Array4<A>, nodata: f64, [epsilon, limit]: [f64; 2]) -> f64 {
            let nodata = A::nearest(nodata.clamp(-limit, limit));
            let value: f64 = nodata.into();
            let reach = value.abs() * if value.abs() > 1e30 { 1e-5 } else { 4.0 * epsilon };
            array
                .mapv_inplace(|own| if (own.into() - value).abs() <= reach { nodata } else { own });
            value
        }
        match self {
            Self::F32(array) => snap(array, nodata, [f32::EPSILON, f32::MAX].map(f64::from)),
            Self::F64(array) => snap(array, nodata, [f64::EPSILON, f64::MAX]),
            _ => nodata,
        }
    }
}
