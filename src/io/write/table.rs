//! Writes statistics as CSV. Every field is a number or a list of numbers, so none needs quotes.

use std::fmt::Display;
use std::io::{Result, Write};

use crate::io::geo::{pixel_area, to_map};
use crate::regions::{Measurements, Region};

type PerChannel = fn(&Region) -> &[f64];

const VALUES: [(&str, PerChannel); 4] = [
    ("mean", Region::mean),
    ("variance", Region::variance),
    ("min", Region::min),
    ("max", Region::max),
];

/// There is at least one of the `frames`, and all have the same axes and channels.
pub(in crate::io) fn write(
    sink: &mut impl Write,
    frames: &[Measurements],
    transform: Option<[[f64; 3]; 2]>,
) -> Result<()> {
    let (spacing, is_series) = (frames[0].spacing(), frames.len() > 1);
    write!(sink, "label,area,pixels,perimeter")?;
    for name in ["centroid", "start", "end"] {
        ["z", "y", "x"][3 - spacing.len()..]
            .iter()
            .try_for_each(|axis| write!(sink, ",{name}_{axis}"))?;
    }
    for (name, _) in VALUES {
        (0..frames[0].channels()).try_for_each(|channel| write!(sink, ",{name}_{channel}"))?;
    }
    write!(
        sink,
        ",neighbours,border_lengths{}",
        transform.map_or("", |_| ",map_x,map_y,map_area")
    )?;
    writeln!(sink, "{}", if is_series { ",frame" } else { "" })?;

    for (frame, region) in frames
        .iter()
        .enumerate()
        .flat_map(|(frame, regions)| regions.iter().map(move |region| (frame, region)))
    {
        write!(sink, "{}", region.label())?;
        fields(sink, [region.area(), region.pixels() as f64, region.perimeter()])?;
        fields(sink, region.centroid())?;
        fields(sink, region.bounds().iter().map(|span| span.start))?;
        fields(sink, region.bounds().iter().map(|span| span.end))?;
        fields(sink, VALUES.iter().flat_map(|(_, values)| values(region)))?;
        list(sink, region.neighbours().iter().map(|&(label, _)| label))?;
        list(sink, region.neighbours().iter().map(|&(_, length)| length))?;
        if let Some(transform) = transform {
            let centre = [1, 2]
                .map(|back| spacing.len() - back)
                .map(|axis| region.centroid()[axis] / spacing[axis] + 0.5);
            fields(sink, to_map(transform, centre))?;
            fields(sink, [region.pixels() as f64 * pixel_area(transform).abs()])?;
        }
        fields(sink, is_series.then_some(frame))?;
        writeln!(sink)?;
    }
    Ok(())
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
