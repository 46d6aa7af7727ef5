//! What a picture shows.

use std::fmt;
use std::str::FromStr;

use crate::error::Error;

/// What a picture shows, which decides what [`SupTree`](crate::SupTree) takes for a region.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Subject {
    /// One of the others, chosen from the picture. The result [reports](crate::Summary::subject) it.
    #[default]
    Auto,
    /// Scenes, aerial views and anything else. Regions are things and surfaces, and a texture is one.
    Photo,
    /// Many like objects on a ground, bright or dark: nuclei, spots, particles. Regions are each
    /// object, even where they touch, and the ground.
    Blobs,
    /// Packed cells with walls, as in electron microscopy. Regions are the cells.
    Membranes,
    /// Flat colours, even if scanned or compressed: pages, logos, charts and masks. Regions are the
    /// shapes and glyphs.
    Graphics,
}

impl Subject {
    const ALL: [Self; 5] = [Self::Auto, Self::Photo, Self::Blobs, Self::Membranes, Self::Graphics];

    fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Photo => "photo",
            Self::Blobs => "blobs",
            Self::Membranes => "membranes",
            Self::Graphics => "graphics",
        }
    }
}

/// The name in lower case.
impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Subject {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::ALL.into_iter().find(|subject| subject.name().eq_ignore_ascii_case(text)).ok_or_else(
            || {
                let names = Self::ALL.map(Self::name).join(", ");
                Error::parameter("the subject", format!("{text:?}"), format!("one of {names}"))
            },
        )
    }
}
