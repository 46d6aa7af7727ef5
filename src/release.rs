//! The stamp on messages between processes, which only the version that wrote them reads.

/// As a message's first field, it is checked before anything else is read.
#[derive(Clone)]
pub(crate) struct SameRelease;

#[cfg(feature = "serde")]
impl serde::Serialize for SameRelease {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(env!("CARGO_PKG_VERSION"))
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for SameRelease {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (found, own) = (String::deserialize(deserializer)?, env!("CARGO_PKG_VERSION"));
        let refusal = || crate::Error::parameter("the sender's version of modeseg", &found, own);
        (found == own).then_some(Self).ok_or_else(|| serde::de::Error::custom(refusal()))
    }
}
