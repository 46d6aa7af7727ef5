//! Steps until the points converge.

use super::cloud::Cloud;
use super::index::Index;
use super::step::{Step, components};
use crate::error::{Result, check_between};
use crate::exec::Exec;
use crate::sup::Temperature;
use crate::sup::kernel::{Distance, Kernel};

/// The process with its parameters checked, all in the data's units.
pub(super) struct Run<'a, D, K> {
    pub distance: &'a D,
    pub kernel: &'a K,
    pub radius: f64,
    pub temperature: &'a Temperature,
    pub still: f64,
    pub joined: f64,
    /// Points this near are merged into one of their total mass.
    pub merge_within: f64,
    pub is_precise: bool,
    pub max_steps: usize,
}

pub(super) struct Outcome {
    /// The final points, and which of them each starting point became.
    pub cloud: Cloud,
    pub places: Vec<u32>,
    /// The cluster of each final point.
    pub clusters: Vec<u32>,
    pub steps: usize,
    pub converged: bool,
}

/// The points of each group at a step, for the randomised variant.
pub(super) type Grouping<'a> = &'a mut dyn FnMut(usize) -> Vec<Vec<u32>>;

impl<D: Distance, K: Kernel> Run<'_, D, K> {
    pub fn converge(
        &self,
        mut cloud: Cloud,
        mut grouping: Option<Grouping<'_>>,
        exec: Exec<'_>,
    ) -> Result<Outcome> {
        let mut places: Vec<u32> = (0..cloud.len() as u32).collect();
        let mut merge = |cloud: &Cloud, are_alone: &[bool]| {
            let index = Index::new(cloud, self.merge_within, are_alone);
            places.iter_mut().for_each(|place| *place = index.places[*place as usize]);
            index
        };
        let (mut steps, mut converged, mut are_alone) = (0, false, Vec::new());
        while steps < self.max_steps && !converged {
            let step = self.step(steps)?;
            let (moved, is_unconverged) = match &mut grouping {
                Some(grouping) => self.step_in_groups(&step, &cloud, grouping(steps), exec)?,
                None => {
                    let index = merge(&cloud, &are_alone);
                    let moved = step.run(&index, exec)?;
                    (cloud, are_alone) = (index.cloud, moved.are_alone);
                    (moved.cloud, moved.is_unconverged)
                }
            };
            converged = !is_unconverged && self.is_still(&cloud, &moved);
            cloud = if converged { cloud } else { moved };
            steps += 1;
            // The number of steps is unknown, and the early ones cost most.
            exec.part(8.0).tick((steps + 7) * (steps + 8))?;
        }
        let index = merge(&cloud, &[]);
        let clusters = components(&index, self.distance, self.joined, exec)?;
        Ok(Outcome { cloud: index.cloud, places, clusters, steps, converged })
    }

    fn step(&self, step: usize) -> Result<Step<'_, D, K>> {
        let temperature = self.temperature.at(step, self.radius);
        check_between("temperature", temperature, 1e-150, 1e150)?;
        Ok(Step {
            distance: self.distance,
            kernel: self.kernel,
            radius: self.radius,
            temperature,
            joined: self.joined,
            is_precise: self.is_precise,
        })
    }

    fn is_still(&self, before: &Cloud, after: &Cloud) -> bool {
        before.coordinates.iter().zip(&after.coordinates).all(|(a, b)| (a - b).abs() < self.still)
    }

    fn step_in_groups(
        &self,
        step: &Step<'_, D, K>,
        cloud: &Cloud,
        groups: Vec<Vec<u32>>,
        exec: Exec<'_>,
    ) -> Result<(Cloud, bool)> {
        let (mut moved, dimensions) = (cloud.clone(), cloud.dimensions);
        for group in groups {
            let mut part = Cloud::new(dimensions);
            group.iter().for_each(|&member| part.push_mean(cloud, &[member]));
            let index = Index::new(&part, self.merge_within, &[]);
            let after = step.run(&index, exec)?.cloud;
            for (&member, &place) in group.iter().zip(&index.places) {
                moved.coordinates[member as usize * dimensions..][..dimensions]
                    .copy_from_slice(after.point(place as usize));
            }
        }
        // An unconverged pair may just have been in different groups.
        let is_unconverged = !self.is_still(cloud, &moved)
            || step.run(&Index::new(cloud, self.merge_within, &[]), exec)?.is_unconverged;
        Ok((moved, is_unconverged))
    }
}
