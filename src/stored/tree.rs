//! `SupTree`'s parameters. Version 1 had the smallest size and the leaves alone.

use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::check_version;
use crate::{Model, Subject, SupTree};

const VERSION: u32 = 2;
const FIELDS: [&str; 8] =
    ["version", "min_size", "leaves", "subject", "size", "regions", "objects", "model"];

#[derive(Serialize, Deserialize)]
#[serde(rename = "SupTree", default, deny_unknown_fields)]
struct StoredTree {
    #[serde(deserialize_with = "version")]
    version: u32,
    min_size: usize,
    leaves: usize,
    subject: Subject,
    size: Option<f64>,
    regions: Option<usize>,
    objects: bool,
    model: Option<Model>,
}

fn version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    check_version(u32::deserialize(deserializer)?, VERSION)
}

impl From<SupTree> for StoredTree {
    fn from(SupTree { min_size, leaves, subject, size, regions, objects, model }: SupTree) -> Self {
        Self { version: VERSION, min_size, leaves, subject, size, regions, objects, model }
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
        let StoredTree { min_size, leaves, subject, size, regions, objects, model, .. } =
            deserializer.deserialize_struct("SupTree", &FIELDS, AnyVersion)?;
        let tree = Self { min_size, leaves, subject, size, regions, objects, model };
        tree.check().map(|()| tree).map_err(Error::custom)
    }
}

/// In a format that does not name fields, only the version says how many follow.
struct AnyVersion;

impl<'de> Visitor<'de> for AnyVersion {
    type Value = StoredTree;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the parameters of SupTree")
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<StoredTree, A::Error> {
        StoredTree::deserialize(MapAccessDeserializer::new(fields))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<StoredTree, A::Error> {
        let mut tree = StoredTree::default();
        macro_rules! read {
            ($($field:ident),*) => {{ $(tree.$field = fields.next_element()?.unwrap_or(tree.$field);)* }};
        }
        read!(version);
        check_version::<A::Error>(tree.version, VERSION)?;
        read!(min_size, leaves);
        if tree.version >= 2 {
            read!(subject, size, regions, objects, model);
        }
        Ok(tree)
    }
}
