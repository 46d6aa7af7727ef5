//! Where a GeoTIFF lies on the map.

mod system;
mod units;

use self::system::Keys;

pub(super) const RPC_COEFFICIENTS: tiff::tags::Tag = tiff::tags::Tag::Unknown(50844);

/// A GeoTIFF's tags, as they are stored.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct GeoTags {
    pub scale: Vec<f64>,
    pub tiepoints: Vec<f64>,
    pub matrix: Vec<f64>,
    pub keys: Vec<u16>,
    pub doubles: Vec<f64>,
    pub text: Vec<u8>,
    /// A satellite's camera model.
    pub rpc: Vec<f64>,
}

/// Where an image lies on the map. Give it to [`Output::georeference`](super::Output::georeference).
#[derive(Clone, Debug, PartialEq)]
pub struct Georeference {
    pub(super) tags: GeoTags,
    pub(super) shape: [usize; 2],
}

impl Georeference {
    pub(super) fn new(tags: GeoTags, shape: [usize; 2]) -> Option<Self> {
        Some(Self { tags, shape })
            .filter(|place| place.has_tiepoints() || !place.tags.rpc.is_empty())
    }

    /// Otherwise it has a camera model alone, which needs the ground's heights.
    pub(super) fn has_tiepoints(&self) -> bool {
        !self.tags.tiepoints.is_empty() || !self.tags.matrix.is_empty()
    }

    /// The rows `[a, b, c]` that give the map's x and y as `a x + b y + c`, from a corner of the
    /// [`Outlines`](crate::Outlines). None if the file has only control points or RPC tags.
    pub fn transform(&self) -> Option<[[f64; 3]; 2]> {
        let GeoTags { scale, tiepoints, matrix, .. } = &self.tags;
        let rows = match (&scale[..], &tiepoints[..], &matrix[..]) {
            // GDAL takes north to be up, whatever the sign of the scale.
            (&[across, down, ..], &[x, y, _, east, north, ..], _) if across * down != 0.0 => {
                [[across, 0.0, east - x * across], [0.0, -down.abs(), north + y * down.abs()]]
            }
            (_, _, &[a, b, _, c, d, e, _, f, ..]) => [[a, b, c], [d, e, f]],
            _ => return None,
        };
        let shift = if Keys(&self.tags).ties_pixel_centres() { 0.5 } else { 0.0 };
        Some(rows.map(|[a, b, c]| [a, b, c - shift * (a + b)])).filter(|rows| {
            rows.as_flattened().iter().all(|number| number.is_finite()) && pixel_area(*rows) != 0.0
        })
    }

    /// The coordinate system, as GDAL and PROJ read it: `EPSG:32618`, or a definition for one that has
    /// no code. None if the file names none, one that is too rare to be defined here, or a code with
    /// another unit than its own.
    pub fn system(&self) -> Option<String> {
        Keys(&self.tags).system()
    }

    pub(super) fn names_a_system(&self) -> bool {
        Keys(&self.tags).names_a_system()
    }
}

pub(super) fn to_map(transform: [[f64; 3]; 2], [x, y]: [f64; 2]) -> [f64; 2] {
    transform.map(|[a, b, c]| a * x + b * y + c)
}

/// Negative if the map mirrors the picture, as one with north up does.
pub(super) fn pixel_area([[a, b, _], [d, e, _]]: [[f64; 3]; 2]) -> f64 {
    a * e - b * d
}
