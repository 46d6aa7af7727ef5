//! `SupTree`'s parameters. Version 1 had the smallest size and the leaves alone.

use serde::de::Error;
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::versions;
use crate::{Model, Subject, SupTree};

const FIELDS: [&str; 9] = [
    "version",
    "min_size",
    "leaves",
    "subject",
    "size",
    "regions",
    "objects",
    "model",
    "compactness",
];

#[derive(Serialize, Deserialize)]
#[serde(rename = "SupTree", default, deny_unknown_fields)]
struct StoredTree {
    #[serde(deserialize_with = "versions::either")]
    version: u32,
    min_size: usize,
    leaves: usize,
    subject: Subject,
    size: Option<f64>,
    regions: Option<usize>,
    objects: bool,
    model: Option<Model>,
    compactness: f64,
}

impl From<SupTree> for StoredTree {
    fn from(
        SupTree { min_size, leaves, subject, size, regions, objects, model, compactness }: SupTree,
    ) -> Self {
        Self {
            version: versions::SECOND,
            min_size,
            leaves,
            subject,
            size,
            regions,
            objects,
            model,
            compactness,
        }
    }
}

impl Default for StoredTree {
    fn default() -> Self {
        SupTree::new().into()
    }
}

impl Serialize for SupTree {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // What could not be read back is not written.
        self.check().map_err(S::Error::custom)?;
        StoredTree::from(self.clone()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for SupTree {
    fn deserialize<I: Deserializer<'de>>(deserializer: I) -> Result<Self, I::Error> {
        let StoredTree {
            min_size,
            leaves,
            subject,
            size,
            regions,
            objects,
            model,
            compactness,
            ..
        } = versions::read(deserializer, "SupTree", &FIELDS, 3)?;
        let tree = Self { min_size, leaves, subject, size, regions, objects, model, compactness };
        tree.check().map(|()| tree).map_err(Error::custom)
    }
}
