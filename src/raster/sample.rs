//! The sample types, and a view of any of them.

use std::fmt::Debug;

use ndarray::{ArrayBase, Ix4, ViewRepr};
use num_traits::AsPrimitive;

use crate::exec::{Level, lanes};

/// A type that pixels may be stored in: `u8`, `u16`, `i16`, `u32`, `i32`, `f32` or `f64`.
#[expect(private_bounds, reason = "the trait is sealed")]
pub trait Sample:
    Stored + Copy + Debug + Default + PartialOrd + Into<f64> + Send + Sync + 'static
{
}

/// Axes (z, y, x, sample). Unlike the `ArrayView` alias, this spelling is covariant in `'a`.
pub(crate) type View<'a, A> = ArrayBase<ViewRepr<&'a A>, Ix4, A>;

pub(crate) trait Stored: AsPrimitive<u8> {
    const NAME: &str;
    const IS_FLOAT: bool;
    const FITS_F32: bool = size_of::<Self>() < 4 || (Self::IS_FLOAT && size_of::<Self>() == 4);

    fn wrap(view: View<'_, Self>) -> Samples<'_>;

    /// The nearest value of this type.
    fn nearest(value: f64) -> Self;

    #[inline(always)]
    fn is_finite(self) -> bool {
        true
    }

    /// The samples themselves, if they are bytes.
    fn as_bytes(_: &[Self]) -> Option<&[u8]> {
        None
    }

    fn look_up(_: Level, tables: &[[Self; 256]], indices: &[u8], output: &mut [Self]) {
        lanes::look_up(tables, indices, output);
    }
}

macro_rules! samples {
    ($($variant:ident($type:ident) $is_float:literal { $($extra:item)* })*) => {
        #[derive(Clone, Copy)]
        pub(crate) enum Samples<'a> {
            $($variant(View<'a, $type>),)*
        }

        impl Samples<'_> {
            pub fn type_name(&self) -> &'static str {
                match self {
                    $(Self::$variant(_) => $type::NAME,)*
                }
            }
        }

        $(impl Sample for $type {}

        impl Stored for $type {
            const NAME: &str = stringify!($type);
            const IS_FLOAT: bool = $is_float;

            fn wrap(view: View<'_, Self>) -> Samples<'_> {
                Samples::$variant(view)
            }

            fn nearest(value: f64) -> Self {
                (if Self::IS_FLOAT { value } else { value.round() }) as Self
            }

            $($extra)*
        })*
    };
}

samples! {
    U8(u8) false {
        fn as_bytes(samples: &[u8]) -> Option<&[u8]> {
            Some(samples)
        }

        fn look_up(simd: Level, tables: &[[u8; 256]], indices: &[u8], output: &mut [u8]) {
            lanes::look_up_bytes(simd, tables, indices, output);
        }
    }
    U16(u16) false {}
    I16(i16) false {}
    U32(u32) false {}
    I32(i32) false {}
    F32(f32) true {
        #[inline(always)]
        fn is_finite(self) -> bool {
            self.abs() < Self::INFINITY
        }
    }
    F64(f64) true {
        #[inline(always)]
        fn is_finite(self) -> bool {
            self.abs() < Self::INFINITY
        }
    }
}

/// Evaluates `$body` with `$view` bound to the typed view inside `$samples`.
macro_rules! with_view {
    ($samples:expr, $view:ident => $body:expr) => {
        match $samples {
            $crate::raster::Samples::U8($view) => $body,
            $crate::raster::Samples::U16($view) => $body,
            $crate::raster::Samples::I16($view) => $body,
            $crate::raster::Samples::U32($view) => $body,
            $crate::raster::Samples::I32($view) => $body,
            $crate::raster::Samples::F32($view) => $body,
            $crate::raster::Samples::F64($view) => $body,
        }
    };
}
pub(crate) use with_view;
