//! What the descriptions of ImageJ and OME say about a stack's pages.

use crate::io::Cause;

pub(super) struct Hyperstack {
    pub channels: usize,
    /// Whether all slices of a channel come before the next channel.
    pub slices_first: bool,
    pub spacing: Option<[f64; 3]>,
}

impl Hyperstack {
    /// `resolution` is in pixels per unit along (y, x).
    pub fn read(description: &str, pages: usize, resolution: [f64; 2]) -> Result<Self, Cause> {
        let after = |key: &str, end: char| description.split_once(key)?.1.split(end).next();
        let imagej = |key: &str| after(&format!("\n{key}="), '\n')?.trim().parse::<f64>().ok();
        let ome = |key: &str| after(&format!(" {key}=\""), '"')?.parse::<f64>().ok();
        let count =
            |in_imagej, in_ome| imagej(in_imagej).or(ome(in_ome)).map_or(1, |count| count as usize);

        if count("frames", "SizeT") > 1 && count("slices", "SizeZ") > 1 {
            return Err("a TIFF that is a time series of volumes is not supported".into());
        }
        if imagej("images").is_some_and(|images| images > pages as f64) {
            return Err(
                "an ImageJ stack with one directory for all its pages is not supported".into()
            );
        }
        let of_imagej =
            || Some([imagej("spacing")?.abs(), 1.0 / resolution[0], 1.0 / resolution[1]]);
        let of_ome = || Some([ome("PhysicalSizeZ")?, ome("PhysicalSizeY")?, ome("PhysicalSizeX")?]);
        let stack_axis = if count("frames", "SizeT") > 1 { 'T' } else { 'Z' };
        Ok(Self {
            channels: count("channels", "SizeC"),
            slices_first: after(" DimensionOrder=\"", '"')
                .is_some_and(|order| order.find(stack_axis) < order.find('C')),
            spacing: of_imagej().or_else(of_ome),
        })
    }
}
