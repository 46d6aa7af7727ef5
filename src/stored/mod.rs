//! The stored forms of parameters and fitted levels (feature `serde`).
//!
//! They are types of their own, so that the library's may change while what users stored still opens.
//! `tests/stored/` has a sample of each, which must never be edited.

mod levels;
mod methods;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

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
        match u32::deserialize(deserializer)? {
            Self::NUMBER => Ok(Self),
            found => Err(D::Error::custom(crate::Error::parameter(
                "the stored version",
                found,
                "1 for this modeseg",
            ))),
        }
    }
}
