//! Fits the network that chooses a picture's subject.

use serde::Serialize;

use super::train::{Samples, Schedule, Target, train};
use crate::control::Control;
use crate::error::Result;
use crate::exec::Exec;
use crate::raster::Raster;
use crate::stored::StoredNetwork;
use crate::subject::Subject;
use crate::tree::chooser::{Glance, SUBJECTS, glance_at_content};
use crate::tree::features::Feature;
use crate::tree::network::Network;
use crate::tree::survey::Picture;

/// The mean of several wide networks changes less from one fit to the next than one does.
const MEMBERS: u64 = 4;
/// Each member's hidden units, in vectors of 16.
const VECTORS: usize = 8;
const DECAY: f32 = 0.05;
const EPOCHS: usize = 80;

/// For the example `fit_built_in` alone, and no part of the API.
#[doc(hidden)]
#[expect(missing_debug_implementations, reason = "it is no part of the API")]
#[derive(Default)]
pub struct ChooserFit {
    names: Vec<Feature>,
    samples: Vec<Samples<{ SUBJECTS.len() }>>,
}

#[expect(clippy::missing_errors_doc, reason = "it is no part of the API")]
impl ChooserFit {
    /// The first of the `suited` subjects is wanted, and the others do no harm.
    pub fn add(&mut self, raster: &Raster<'_>, suited: &[Subject], weight: f32) -> Result<()> {
        Exec::run(&Control::new().one_thread(), |exec| {
            let picture = Picture::survey(raster, exec)?;
            let (glance, mut samples) = (Glance::take(&picture, exec)?, Samples::new());
            let target = |subject| match suited.iter().position(|&suited| suited == subject) {
                Some(0) => Target { value: 1.0, weight },
                Some(_) => Target { value: 0.5, weight: 0.0 },
                None => Target { value: 0.0, weight },
            };
            self.names = glance.names();
            let mut learn = |glance: &Glance<'_>| {
                samples.push(glance.batch(&self.names).lane(0), SUBJECTS.map(target));
            };
            learn(&glance);
            glance_at_content(&picture, exec, learn)?;
            self.samples.push(samples);
            Ok(())
        })
    }

    /// The network, in the form that it has in a stored model.
    pub fn finish(parts: Vec<Self>) -> Result<impl Serialize> {
        let (names, samples): (Vec<_>, Vec<_>) =
            parts.into_iter().map(|part| (part.names, Samples::gather(part.samples))).unzip();
        let samples = Samples::gather(samples);
        let members = Exec::run(&Control::new(), |exec| {
            let schedules =
                (0..MEMBERS).map(|seed| Schedule { epochs: EPOCHS, seed, ..Schedule::new(DECAY) });
            let fit = |schedule| {
                train::<VECTORS, { SUBJECTS.len() }>(&samples, &names[0], schedule, exec)
            };
            exec.map(schedules.collect(), fit)
        })?;
        Ok(StoredNetwork::from(&Network::mean(&members)))
    }
}
