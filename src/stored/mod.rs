//! The stored forms of parameters, fitted levels and models (feature `serde`).
//!
//! They are types of their own, so that the library's may change while what users stored still opens.
//! `tests/stored/` has a sample of each, which must never be edited.

mod levels;
mod methods;
mod model;
mod tree;
mod versions;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(crate) use self::model::StoredNetwork;

/// The first field of every form, so that later forms can be told apart in any format.
#[derive(Default)]
struct Version;

impl Version {
    const NUMBER: u32 = 1;
}

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::NUMBER.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        check_version(u32::deserialize(deserializer)?, Self::NUMBER).map(|_| Self)
    }
}

fn check_version<E: Error>(found: u32, latest: u32) -> Result<u32, E> {
    let allowed = if latest == 1 { "1".to_owned() } else { format!("from 1 to {latest}") };
    let refusal = || {
        crate::Error::parameter("the stored version", found, format!("{allowed} for this modeseg"))
    };
    (1..=latest).contains(&found).then_some(found).ok_or_else(|| E::custom(refusal()))
}
