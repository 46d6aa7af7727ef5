//! MMA's fitted levels. Version 2 adds the band weights, and is written only where there are any.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::versions;
use crate::error::{Error, Result, check_between, check_not_empty, check_shape};
use crate::mma::{Levels, Palette};
use crate::raster::ValueRange;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Levels", deny_unknown_fields)]
struct StoredLevels {
    #[serde(deserialize_with = "versions::either")]
    version: u32,
    channels: Vec<Channel>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    weights: Option<Vec<f32>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Channel {
    range: ValueRange,
    centroids: Vec<f64>,
    /// Each level's centroid.
    indices: Vec<u8>,
}

impl Channel {
    fn into_palette(self) -> Result<Palette> {
        let Self { centroids, indices, .. } = self;
        check_shape("the list of indices", &[indices.len()], &[256])?;
        check_between("the number of centroids", centroids.len(), 0, 256)?;
        if !centroids.iter().all(|centroid| centroid.is_finite()) {
            return Err(Error::parameter(
                "the list of centroids",
                format!("{centroids:?}"),
                "finite",
            ));
        }
        let last = centroids.len().saturating_sub(1) as u8;
        indices.iter().try_for_each(|&index| check_between("an index", index, 0, last))?;
        Ok(Palette { centroids, indices: std::array::from_fn(|level| indices[level]) })
    }
}

impl Serialize for Levels {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let channels = self.ranges().iter().zip(&self.channels).map(|(&range, palette)| Channel {
            range,
            centroids: palette.centroids.clone(),
            indices: palette.indices.to_vec(),
        });
        let (version, weights) = (1 + u32::from(self.weights.is_some()), self.weights.clone());
        StoredLevels { version, channels: channels.collect(), weights }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Levels {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let StoredLevels { channels, weights, .. } =
            versions::read(deserializer, "Levels", &["version", "channels", "weights"], 2)?;
        let check = |weights: &Vec<f32>| {
            check_shape("the list of weights", &[weights.len()], &[channels.len()])?;
            weights.iter().try_for_each(|&weight| check_between("a weight", weight, 0.0, 1.0))
        };
        weights.iter().try_for_each(check).map_err(D::Error::custom)?;
        check_not_empty(&[channels.len()]).map_err(D::Error::custom)?;
        let ranges = channels.iter().map(|channel| channel.range).collect();
        let palettes: Result<_> = channels.into_iter().map(Channel::into_palette).collect();
        Ok(Self::new(ranges, weights, palettes.map_err(D::Error::custom)?))
    }
}

impl Serialize for ValueRange {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        [self.low(), self.high()].serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for ValueRange {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let [low, high] = Deserialize::deserialize(deserializer)?;
        Self::new(low, high).map_err(D::Error::custom)
    }
}
