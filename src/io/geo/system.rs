//! Names the coordinate system that GeoTIFF's keys describe. The numbers are the standard's.

use super::{GeoTags, units};

const MODEL: u16 = 1024;
const RASTER_TYPE: u16 = 1025;
const GEOGRAPHIC_SYSTEM: u16 = 2048;
const DATUM: u16 = 2050;
const ANGULAR_UNIT: u16 = 2054;
const ANGULAR_UNIT_SIZE: u16 = 2055;
const MAJOR_AXIS: u16 = 2057;
const MINOR_AXIS: u16 = 2058;
const INVERSE_FLATTENING: u16 = 2059;
const PRIME_MERIDIAN: u16 = 2061;
const TO_WGS84: u16 = 2062;
const PROJECTED_SYSTEM: u16 = 3072;
const CITATION: u16 = 3073;
const PROJECTION: u16 = 3074;
const METHOD: u16 = 3075;
const LINEAR_UNIT: u16 = 3076;
const LINEAR_UNIT_SIZE: u16 = 3077;
const FIRST_PARALLEL: u16 = 3078;

const PROJECTED: u16 = 1;
const GEOGRAPHIC: u16 = 2;
const USER_DEFINED: u16 = 32767;
const DEGREE: u16 = 9102;

/// Each parameter's name in PROJ, and the keys that may hold it.
const PARAMETERS: [(&str, &[u16]); 7] = [
    ("lat_0", &[3081, 3085, 3089]),
    ("lon_0", &[3095, 3080, 3084, 3088]),
    ("lat_1", &[FIRST_PARALLEL]),
    ("lat_2", &[3079]),
    ("k_0", &[3092, 3093]),
    ("x_0", &[3082, 3086, 3090]),
    ("y_0", &[3083, 3087, 3091]),
];

fn metres(unit: u16) -> Option<f64> {
    match unit {
        9001 => Some(1.0),
        9002 => Some(0.3048),
        9003 => Some(1200.0 / 3937.0),
        9036 => Some(1000.0),
        _ => None,
    }
}

#[derive(Clone, Copy)]
pub(super) struct Keys<'a>(pub &'a GeoTags);

impl<'a> Keys<'a> {
    /// The tag that holds a key's value or else 0, the value's length, and its offset or itself.
    fn entry(self, key: u16) -> Option<[u16; 3]> {
        let mut entries = self.0.keys.as_chunks().0.iter().skip(1);
        entries.find_map(|&[id, tag, length, value]| (id == key).then_some([tag, length, value]))
    }

    fn code(self, key: u16) -> Option<u16> {
        self.entry(key).and_then(|[tag, _, value]| {
            (tag == 0 && value != 0 && value != USER_DEFINED).then_some(value)
        })
    }

    fn part<T>(self, key: u16, values: &[T]) -> Option<&[T]> {
        let [_, length, offset] = self.entry(key).filter(|[tag, ..]| *tag != 0)?;
        values.get(usize::from(offset)..)?.get(..length.into())
    }

    fn number(self, key: u16) -> Option<f64> {
        self.part(key, &self.0.doubles)?.first().copied()
    }

    fn esri_definition(self) -> Option<&'a str> {
        let citation = str::from_utf8(self.part(CITATION, &self.0.text)?).ok()?;
        Some(citation.strip_prefix("ESRI PE String = ")?.trim_end_matches('|'))
    }

    pub fn ties_pixel_centres(self) -> bool {
        self.code(RASTER_TYPE) == Some(2)
    }

    pub fn names_a_system(self) -> bool {
        [MODEL, PROJECTED_SYSTEM, GEOGRAPHIC_SYSTEM].iter().any(|&key| self.code(key).is_some())
            || self.esri_definition().is_some()
    }

    pub fn system(self) -> Option<String> {
        let is_projected =
            self.code(MODEL) == Some(PROJECTED) || self.entry(PROJECTED_SYSTEM).is_some();
        let is_geographic = self.code(MODEL) == Some(GEOGRAPHIC);
        match (self.code(PROJECTED_SYSTEM), self.code(GEOGRAPHIC_SYSTEM), self.esri_definition()) {
            (_, Some(code), _) if is_geographic => {
                self.is_in(ANGULAR_UNIT, units::angular(code)).then(|| format!("EPSG:{code}"))
            }
            (Some(code), _, _) => {
                self.is_in(LINEAR_UNIT, units::linear(code)).then(|| format!("EPSG:{code}"))
            }
            (_, _, Some(definition)) => Some(definition.to_owned()),
            _ if is_geographic => Some(format!("+proj=longlat {}", self.datum()?)),
            _ if is_projected => {
                Some(format!("{} {} +to_meter={}", self.projection()?, self.datum()?, self.unit()?))
            }
            _ => None,
        }
    }

    /// Whether the unit under `key`, if the file states one, is a code's `own`. Another overrides it.
    fn is_in(self, key: u16, own: u16) -> bool {
        match self.code(key) {
            // Degrees have a second code, "as the supplier writes them".
            Some(unit) => unit == own || (unit, own) == (9122, DEGREE),
            None if key == LINEAR_UNIT => self
                .number(LINEAR_UNIT_SIZE)
                .is_none_or(|size| metres(own).is_some_and(|own| (size / own - 1.0).abs() < 1e-9)),
            None => self
                .number(ANGULAR_UNIT_SIZE)
                .is_none_or(|radians| own == DEGREE && (radians.to_degrees() - 1.0).abs() < 1e-9),
        }
    }

    /// In metres.
    fn unit(self) -> Option<f64> {
        self.code(LINEAR_UNIT).map_or(Some(self.number(LINEAR_UNIT_SIZE).unwrap_or(1.0)), metres)
    }

    fn datum(self) -> Option<String> {
        if self.code(ANGULAR_UNIT).is_some_and(|unit| unit != DEGREE)
            || self.number(PRIME_MERIDIAN).is_some_and(|longitude| longitude != 0.0)
        {
            return None;
        }
        let shift = self.part(TO_WGS84, &self.0.doubles).map(|numbers| {
            format!(
                " +towgs84={}",
                numbers.iter().map(f64::to_string).collect::<Vec<_>>().join(",")
            )
        });
        // A datum's code is that of its geographic system plus 2000.
        match self
            .code(GEOGRAPHIC_SYSTEM)
            .or(self.code(DATUM).map(|datum| datum.wrapping_sub(2000)))
        {
            Some(4326) => Some("+datum=WGS84".into()),
            Some(4267) => Some("+datum=NAD27".into()),
            Some(4269) => Some("+datum=NAD83".into()),
            Some(4258 | 4283 | 4617 | 4674) => Some("+ellps=GRS80 +towgs84=0,0,0".into()),
            // Any other is far from WGS 84, unless it is a bare ellipsoid.
            Some(4100..) if shift.is_none() => None,
            _ => {
                let major = self.number(MAJOR_AXIS)?;
                let shape = match self.number(INVERSE_FLATTENING).filter(|&inverse| inverse != 0.0)
                {
                    Some(inverse) => format!("+rf={inverse}"),
                    None => format!("+b={}", self.number(MINOR_AXIS).unwrap_or(major)),
                };
                Some(format!("+a={major} {shape}{}", shift.unwrap_or_default()))
            }
        }
    }

    fn projection(self) -> Option<String> {
        match self.code(PROJECTION) {
            Some(code @ 16001..=16060) => return Some(format!("+proj=utm +zone={}", code - 16000)),
            Some(code @ 16101..=16160) => {
                return Some(format!("+proj=utm +zone={} +south", code - 16100));
            }
            _ => {}
        }
        let first = |keys: &[u16]| keys.iter().find_map(|&key| self.number(key));
        let origin = first(PARAMETERS[0].1).unwrap_or(0.0);
        let true_scale = self
            .number(FIRST_PARALLEL)
            .map(|latitude| format!(" +lat_ts={latitude}"))
            .unwrap_or_default();
        // PROJ takes the first of two values for a parameter.
        let mut text = match self.code(METHOD)? {
            1 => "+proj=tmerc".into(),
            7 => format!("+proj=merc{true_scale}"),
            8 => "+proj=lcc".into(),
            9 => format!("+proj=lcc +lat_1={origin}"),
            10 => "+proj=laea".into(),
            11 => "+proj=aea".into(),
            12 => "+proj=aeqd".into(),
            14 => "+proj=stere".into(),
            15 => format!("+proj=stere +lat_0={} +lat_ts={origin}", 90_f64.copysign(origin)),
            16 => "+proj=sterea".into(),
            17 => format!("+proj=eqc{true_scale}"),
            23 => "+proj=robin".into(),
            24 => "+proj=sinu".into(),
            _ => return None,
        };
        for (name, keys) in PARAMETERS {
            let unit = if matches!(name, "x_0" | "y_0") { self.unit()? } else { 1.0 };
            text.extend(first(keys).map(|value| format!(" +{name}={}", value * unit)));
        }
        Some(text)
    }
}
