//! The built-in models. The example `fit_built_in` writes their files.

use std::sync::{Arc, LazyLock};

use super::{CellNetworks, Model, Networks};
use crate::subject::Subject;
use crate::tree::network::{Input, Network};

#[rustfmt::skip]
mod blobs;
#[rustfmt::skip]
mod chooser;
#[rustfmt::skip]
mod graphics;
#[rustfmt::skip]
mod membranes;
#[rustfmt::skip]
mod photo;

impl Model {
    pub(crate) fn built_in(subject: Subject) -> &'static Self {
        static BLOBS: LazyLock<Model> = LazyLock::new(|| Model(Arc::new(blobs::networks())));
        static GRAPHICS: LazyLock<Model> = LazyLock::new(|| Model(Arc::new(graphics::networks())));
        static MEMBRANES: LazyLock<Model> =
            LazyLock::new(|| Model(Arc::new(membranes::networks())));
        static PHOTO: LazyLock<Model> = LazyLock::new(|| Model(Arc::new(photo::networks())));
        match subject {
            Subject::Blobs => &BLOBS,
            Subject::Graphics => &GRAPHICS,
            Subject::Membranes => &MEMBRANES,
            Subject::Photo | Subject::Auto => &PHOTO,
        }
    }
}

pub(in crate::tree) fn built_in_chooser() -> Network {
    chooser::chooser()
}

fn network(inputs: &[(&str, [f32; 2], &[f32])], biases: &[f32], outputs: &[&[f32]]) -> Network {
    let input = |&(name, range, weights): &(&str, _, &[f32])| Input {
        name: name.into(),
        range,
        weights: weights.into(),
    };
    Network {
        inputs: inputs.iter().map(input).collect(),
        biases: biases.into(),
        outputs: outputs.iter().map(|weights| weights.to_vec()).collect(),
    }
}
