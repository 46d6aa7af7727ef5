//! Writes statistics as CSV. Every field is a number or a list of numbers, so none needs quotes.

use std::fmt::Display;
use std::io::{Result, Write};

use crate::io::geo::{pixel_area, to_map};
use crate::regions::{Measurements, Palette, Region};

type Transform = Option<[[f64; 3]; 2]>;

/// A column's name, with any axis or channel.
#[derive(Clone, Copy)]
pub(super) struct Name(&'static str, Option<Part>);

#[derive(Clone, Copy)]
enum Part {
    Axis(&'static str),
    Channel(usize),
}

impl Display for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.1 {
            None => f.write_str(self.0),
            Some(Part::Axis(axis)) => write!(f, "{}_{axis}", self.0),
            Some(Part::Channel(channel)) => write!(f, "{}_{channel}", self.0),
        }
    }
}

/// A column's name and its value for a region.
type Column<'a> = (Name, Box<dyn Fn(&Region) -> f64 + 'a>);

/// Those that hold one number: the ones before the neighbours, and the ones after.
pub(super) fn columns(like: &Measurements, transform: Transform) -> [Vec<Column<'_>>; 2] {
    let (spacing, channels) = (like.spacing(), like.channels());
    let plain =
        |name, value: fn(&Region) -> f64| -> Column<'_> { (Name(name, None), Box::new(value)) };
    let by_axis = |name, value: fn(&Region, usize) -> f64| {
        let axes = ["z", "y", "x"][3 - spacing.len()..].iter().enumerate();
        axes.map(move |(index, axis)| -> Column<'_> {
            (Name(name, Some(Part::Axis(axis))), Box::new(move |region| value(region, index)))
        })
    };
    let by_channel = |name, values: fn(&Region) -> &[f64]| {
        (0..channels).map(move |channel| -> Column<'_> {
            (
                Name(name, Some(Part::Channel(channel))),
                Box::new(move |region| values(region)[channel]),
            )
        })
    };
    let mut first = vec![
        plain("label", |region| region.label().into()),
        plain("area", Region::area),
        plain("pixels", |region| region.pixels() as f64),
        plain("perimeter", Region::perimeter),
    ];
    first.extend(by_axis("centroid", |region, axis| region.centroid()[axis]));
    first.extend(by_axis("start", |region, axis| region.bounds()[axis].start as f64));
    first.extend(by_axis("end", |region, axis| region.bounds()[axis].end as f64));
    first.extend(by_channel("mean", Region::mean).chain(by_channel("variance", Region::variance)));
    first.extend(by_channel("min", Region::min).chain(by_channel("max", Region::max)));

    let mut last = Vec::<Column<'_>>::new();
    if let Some(transform) = transform {
        let centre = move |region: &Region| {
            to_map(
                transform,
                [1, 2]
                    .map(|back| spacing.len() - back)
                    .map(|axis| region.centroid()[axis] / spacing[axis] + 0.5),
            )
        };
        last.push((Name("map_x", None), Box::new(move |region| centre(region)[0])));
        last.push((Name("map_y", None), Box::new(move |region| centre(region)[1])));
        last.push((
            Name("map_area", None),
            Box::new(move |region| region.pixels() as f64 * pixel_area(transform).abs()),
        ));
    }
    last.extend([
        plain("major_axis", Region::major_axis),
        plain("minor_axis", Region::minor_axis),
        plain("eccentricity", Region::eccentricity),
        plain("orientation", Region::orientation),
        plain("solidity", Region::solidity),
    ]);
    last.extend(
        by_channel("median", Region::median)
            .chain([plain("border_strength", Region::border_strength)]),
    );
    [first, last]
}

/// There is at least one of the `frames`, and all have the same axes and channels.
pub(in crate::io) fn write(
    sink: &mut impl Write,
    frames: &[Measurements],
    transform: Transform,
) -> Result<()> {
    let ([first, last], is_series) = (columns(&frames[0], transform), frames.len() > 1);
    write!(sink, "{}", first[0].0)?;
    fields(sink, first[1..].iter().map(|(name, _)| name))?;
    fields(sink, ["neighbours", "border_lengths"])?;
    fields(sink, last.iter().map(|(name, _)| name))?;
    writeln!(sink, "{}", if is_series { ",frame" } else { "" })?;

    for (frame, regions) in frames.iter().enumerate() {
        for region in regions {
            write!(sink, "{}", region.label())?;
            fields(sink, first[1..].iter().map(|(_, value)| value(region)))?;
            list(sink, region.neighbours().iter().map(|&(label, _)| label))?;
            list(sink, region.neighbours().iter().map(|&(_, length)| length))?;
            fields(sink, last.iter().map(|(_, value)| value(region)))?;
            fields(sink, is_series.then_some(frame))?;
            writeln!(sink)?;
        }
    }
    Ok(())
}

pub(in crate::io) fn write_palette(sink: &mut impl Write, palette: &Palette) -> Result<()> {
    write!(sink, "class,pixels")?;
    fields(
        sink,
        (0..palette.channels()).map(|channel| Name("value", Some(Part::Channel(channel)))),
    )?;
    for (label, pixels, value) in palette.iter() {
        write!(sink, "\n{label},{pixels}")?;
        fields(sink, value)?;
    }
    writeln!(sink)
}

fn fields(sink: &mut impl Write, numbers: impl IntoIterator<Item: Display>) -> Result<()> {
    numbers.into_iter().try_for_each(|number| write!(sink, ",{number}"))
}

/// One field, with spaces between its numbers.
fn list(sink: &mut impl Write, numbers: impl Iterator<Item: Display>) -> Result<()> {
    write!(sink, ",")?;
    numbers.enumerate().try_for_each(|(index, number)| {
        write!(sink, "{}{number}", if index > 0 { " " } else { "" })
    })
}
