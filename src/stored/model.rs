//! A fitted model. Weights are stored with their features' names, so features may be added.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Version;
use crate::tree::{CellNetworks, Input, Network, Networks};
use crate::{Model, Subject};

#[derive(Serialize, Deserialize)]
#[serde(rename = "Model", deny_unknown_fields)]
struct StoredModel {
    version: Version,
    subject: Subject,
    cells: Option<StoredCells>,
    borders: StoredNetwork,
    objects: Option<StoredNetwork>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Cells", deny_unknown_fields)]
struct StoredCells {
    sizes: [f32; 2],
    scale: StoredNetwork,
    pixels: Vec<StoredNetwork>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Network", deny_unknown_fields)]
pub(crate) struct StoredNetwork {
    inputs: Vec<StoredInput>,
    biases: Vec<f32>,
    outputs: Vec<Vec<f32>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Input", deny_unknown_fields)]
struct StoredInput {
    name: String,
    range: [f32; 2],
    weights: Vec<f32>,
}

impl From<&Network> for StoredNetwork {
    fn from(network: &Network) -> Self {
        let Network { inputs, biases, outputs } = network.clone();
        let input = |Input { name, range, weights }| StoredInput { name, range, weights };
        Self { inputs: inputs.into_iter().map(input).collect(), biases, outputs }
    }
}

impl From<StoredNetwork> for Network {
    fn from(StoredNetwork { inputs, biases, outputs }: StoredNetwork) -> Self {
        let input = |StoredInput { name, range, weights }| Input { name, range, weights };
        Self { inputs: inputs.into_iter().map(input).collect(), biases, outputs }
    }
}

impl Serialize for Model {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Networks { subject, cells, borders, objects } = &*self.0;
        StoredModel {
            version: Version,
            subject: *subject,
            cells: cells.as_ref().map(|CellNetworks { sizes, scale, pixels }| StoredCells {
                sizes: *sizes,
                scale: scale.into(),
                pixels: pixels.iter().map(Into::into).collect(),
            }),
            borders: borders.into(),
            objects: objects.as_ref().map(Into::into),
        }
        .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Model {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let StoredModel { subject, cells, borders, objects, .. } =
            StoredModel::deserialize(deserializer)?;
        Self::new(Networks {
            subject,
            cells: cells.map(|StoredCells { sizes, scale, pixels }| CellNetworks {
                sizes,
                scale: scale.into(),
                pixels: pixels.into_iter().map(Into::into).collect(),
            }),
            borders: borders.into(),
            objects: objects.map(Into::into),
        })
        .map_err(D::Error::custom)
    }
}

/// By its name.
impl Serialize for Subject {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Subject {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
    }
}
