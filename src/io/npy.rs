//! Reads NumPy's .npy.

use ndarray::{ArrayD, IxDyn, ShapeBuilder};
use ndarray_npy::npy::header::Header;
use ndarray_npy::{ReadableElement, WritableElement};

use super::open::Input;
use super::{Cause, Image, Layout, OpenOptions};
use crate::raster::Sample;

pub(super) fn read(mut input: &mut dyn Input, options: &OpenOptions) -> Result<Image, Cause> {
    let mut header = Header::from_reader(&mut input)?;
    let layout = Layout::of(
        &header.shape,
        options
            .layout
            .or((options.single_channel && header.shape.len() == 3).then_some(Layout::Zyx)),
    )?;
    let name = header
        .type_descriptor
        .as_string()
        .cloned()
        .unwrap_or_else(|| header.type_descriptor.to_string());
    let kind = name.trim_start_matches(['<', '>', '|']);
    if kind == "f2" {
        header.type_descriptor = u16::type_descriptor();
    }
    let file = Npy { input, header, layout, options };
    match kind {
        "b1" => file.read(|sample: bool| u8::from(sample) * u8::MAX),
        "u1" => file.read(|sample: u8| sample),
        "i1" => file.read(|sample: i8| i16::from(sample)),
        "u2" => file.read(|sample: u16| sample),
        "i2" => file.read(|sample: i16| sample),
        "u4" => file.read(|sample: u32| sample),
        "i4" => file.read(|sample: i32| sample),
        "u8" => file.read(|sample: u64| sample as f64),
        "i8" => file.read(|sample: i64| sample as f64),
        "f2" => {
            let to_native = if name.starts_with('>') { u16::from_be } else { u16::from_le };
            file.read(|bits: u16| half::f16::from_bits(to_native(bits)).to_f32())
        }
        "f4" => file.read(|sample: f32| sample),
        "f8" => file.read(|sample: f64| sample),
        _ => Err(format!(
            "the type {name} is not supported: it must be bool, an integer or a real float"
        )
        .into()),
    }
}

struct Npy<'a> {
    input: &'a mut dyn Input,
    header: Header,
    layout: Layout,
    options: &'a OpenOptions,
}

impl Npy<'_> {
    fn read<T: ReadableElement, A: Sample>(self, widen: impl Fn(T) -> A) -> Result<Image, Cause> {
        let Header { type_descriptor, layout, shape } = self.header;
        self.options.admit(&shape, self.layout.channels(&shape), size_of::<A>())?;
        crate::error::check_not_empty(&shape)?;
        let samples =
            T::read_to_end_exact_vec(self.input, &type_descriptor, shape.iter().product())?;
        let shape = IxDyn(&shape).set_f(layout.is_fortran());
        self.layout.image(ArrayD::from_shape_vec(shape, samples.into_iter().map(widen).collect())?)
    }
}
