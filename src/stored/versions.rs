//! Reads a form whose second version has added fields to the first.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{
    DeserializeOwned, DeserializeSeed, IntoDeserializer, MapAccess, SeqAccess, Visitor,
};
use serde::{Deserialize, Deserializer};

use super::check_version;

pub(super) const SECOND: u32 = 2;

pub(super) fn either<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    check_version(u32::deserialize(deserializer)?, SECOND)
}

/// Version 1 has the `first` few of the `fields`, of which the version is the very first.
pub(super) fn read<'de, T: DeserializeOwned, D: Deserializer<'de>>(
    deserializer: D,
    name: &'static str,
    fields: &'static [&'static str],
    first: usize,
) -> Result<T, D::Error> {
    deserializer.deserialize_struct(name, fields, Form { name, first, form: PhantomData })
}

struct Form<T> {
    name: &'static str,
    first: usize,
    form: PhantomData<T>,
}

impl<'de, T: DeserializeOwned> Visitor<'de> for Form<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a stored {}", self.name)
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<T, A::Error> {
        T::deserialize(MapAccessDeserializer::new(fields))
    }

    /// In a format that does not name fields, only the version says how many follow.
    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<T, A::Error> {
        let version = fields.next_element::<u32>()?;
        let left = if version == Some(1) { self.first - 1 } else { usize::MAX };
        T::deserialize(SeqAccessDeserializer::new(Fields { version, fields, left }))
    }
}

/// The version that was read already, and then as many fields as are `left`.
struct Fields<A> {
    version: Option<u32>,
    fields: A,
    left: usize,
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Fields<A> {
    type Error = A::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        if let Some(version) = self.version.take() {
            return seed.deserialize(version.into_deserializer()).map(Some);
        }
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        self.fields.next_element_seed(seed)
    }
}
