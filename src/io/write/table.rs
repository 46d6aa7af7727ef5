//! Writes statistics as CSV. Every field is a number or a list of numbers, so none needs quotes.

use std::fmt::Display;
use std::io::{Result, Write};

use crate::io::geo::{pixel_area, to_map};
use crate::regions::{Column, Measurements, Name, Palette, Region};

type Transform = Option<[[f64; 3]; 2]>;

/// Those that hold one number: the ones before the neighbours, and the ones after.
pub(super) fn columns(like: &Measurements, transform: Transform) -> [Vec<Column<'_, Region>>; 2] {
    let (spacing, [first, shapes]) = (like.spacing(), like.columns());
    let mut last = Vec::<Column<'_, Region>>::new();
    if let Some(transform) = transform {
        let centre = move |region: &Region| {
            to_map(
                transform,
                [1, 2]
                    .map(|back| spacing.len() - back)
                    .map(|axis| region.centroid()[axis] / spacing[axis] + 0.5),
            )
        };
        last.push((Name::Plain("map_x"), Box::new(move |region| centre(region)[0])));
        last.push((Name::Plain("map_y"), Box::new(move |region| centre(region)[1])));
        last.push((
            Name::Plain("map_area"),
            Box::new(move |region| region.pixels() as f64 * pixel_area(transform).abs()),
        ));
    }
    last.extend(shapes);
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
    fields(sink, (0..palette.channels()).map(|channel| Name::Channel("value", channel)))?;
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
