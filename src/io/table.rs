//! Writes statistics as CSV. Every field is a number or a list of numbers, so none needs quotes.

use std::fmt::Display;
use std::io::{Result, Write};

use super::geo::{pixel_area, to_map};
use crate::regions::{Measurements, Region};

type PerChannel = fn(&Region) -> &[f64];

const VALUES: [(&str, PerChannel); 4] = [
    ("mean", Region::mean),
    ("variance", Region::variance),
    ("min", Region::min),
    ("max", Region::max),
];

pub(super) fn write(
    sink: &mut impl Write,
    regions: &Measurements,
    transform: Option<[[f64; 3]; 2]>,
) -> Result<()> {
    let spacing = regions.spacing();
    write!(sink, "label,area,pixels,perimeter")?;
    for name in ["centroid", "start", "end"] {
        ["z", "y", "x"][3 - spacing.len()..]
            .iter()
            .try_for_each(|axis| write!(sink, ",{name}_{axis}"))?;
    }
    for (name, _) in VALUES {
        (0..regions.channels()).try_for_each(|channel| write!(sink, ",{name}_{channel}"))?;
    }
    writeln!(
        sink,
        ",neighbours,border_lengths{}",
        transform.map_or("", |_| ",map_x,map_y,map_area")
    )?;

    for region in regions {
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
