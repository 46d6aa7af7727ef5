//! What the descriptions of ImageJ, OME and tifffile say about a stack's pages.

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
        if imagej("images").is_some_and(|images| images > pages as f64)
            || description.contains("\"truncated\": true")
        {
            return Err("a TIFF stack with one directory for all its pages is not supported".into());
        }
        if description.matches("<Pixels ").count() > 1
            && pages
                > count("slices", "SizeZ") * count("frames", "SizeT") * count("channels", "SizeC")
        {
            return Err("an OME-TIFF with several series is not supported".into());
        }
        let of_imagej = || {
            description.starts_with("ImageJ=").then(|| {
                [imagej("spacing").map_or(1.0, f64::abs), 1.0 / resolution[0], 1.0 / resolution[1]]
            })
        };
        let microns = |axis: char| {
            let unit = after(&format!(" PhysicalSize{axis}Unit=\""), '"');
            let units = [("Å", 1e-4), ("nm", 1e-3), ("mm", 1e3), ("cm", 1e4), ("m", 1e6)];
            Some(
                ome(&format!("PhysicalSize{axis}"))?
                    * units
                        .iter()
                        .find(|(name, _)| Some(*name) == unit)
                        .map_or(1.0, |(_, size)| *size),
            )
        };
        let of_ome = || Some([microns('Z')?, microns('Y')?, microns('X')?]);
        // tifffile notes an array's shape and axes, in JSON.
        let of_tifffile = || {
            let axis = after("\"axes\": \"", '"').filter(|axes| axes.ends_with("YX"))?.find('C')?;
            Some((
                after("\"shape\": [", ']')?.split(',').nth(axis)?.trim().parse().ok()?,
                axis == 0,
            ))
        };
        let stack_axis = if count("frames", "SizeT") > 1 { 'T' } else { 'Z' };
        let slices_first = after(" DimensionOrder=\"", '"')
            .is_some_and(|order| order.find(stack_axis) < order.find('C'));
        let (channels, slices_first) =
            of_tifffile().unwrap_or((count("channels", "SizeC"), slices_first));
        Ok(Self { channels, slices_first, spacing: of_imagej().or_else(of_ome) })
    }
}
