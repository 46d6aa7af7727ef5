//! Named features, and batches of their values.
//!
//! A function states its features by putting each into a [`Sink`], with its name. Run on a list, it
//! gives the names, and run on a [`Batch`] the values, so the two cannot fall out of step.
//!
//! Stored models refer to these names. What a name means must never change: add a new one instead.

use fearless_simd::{f32x16, prelude::*};

use crate::image::LANES;
use crate::math::ln;

/// What is done to a value before a network sees it. It is done to a whole batch at once.
#[derive(Clone, Copy)]
pub(super) enum Curve {
    Plain,
    Root,
    /// The logarithm of this power of the value.
    Log(f32),
}

pub(super) struct Feature {
    pub name: String,
    curve: Curve,
}

pub(super) trait Sink<V> {
    /// The feature's name is its `parts`, joined.
    fn put(&mut self, parts: [&str; 2], curve: Curve, value: V);

    #[inline(always)]
    fn plain(&mut self, name: &str, value: V) {
        self.put([name, ""], Curve::Plain, value);
    }

    #[inline(always)]
    fn root(&mut self, name: &str, value: V) {
        self.put([name, ""], Curve::Root, value);
    }

    #[inline(always)]
    fn log(&mut self, name: &str, value: V) {
        self.put([name, ""], Curve::Log(1.0), value);
    }
}

impl<V> Sink<V> for Vec<Feature> {
    fn put(&mut self, parts: [&str; 2], curve: Curve, _: V) {
        self.push(Feature { name: parts.concat(), curve });
    }
}

/// The features that `state` puts.
pub(super) fn list(state: impl FnOnce(&mut Vec<Feature>)) -> Vec<Feature> {
    let mut features = Vec::new();
    state(&mut features);
    features
}

/// The values of 16 items, a row per feature.
pub(super) struct Batch<'a> {
    features: &'a [Feature],
    pub rows: Vec<[f32; LANES]>,
}

/// Writes one lane of a batch from scalars, or all from vectors.
pub(super) struct Writer<'a> {
    rows: &'a mut [[f32; LANES]],
    next: usize,
    lane: usize,
}

impl<'a> Batch<'a> {
    pub fn new(features: &'a [Feature]) -> Self {
        Self { features, rows: vec![[1.0; LANES]; features.len()] }
    }

    #[inline(always)]
    pub fn writer(&mut self, lane: usize) -> Writer<'_> {
        Writer { rows: &mut self.rows, next: 0, lane: lane % LANES }
    }

    /// Applies the curves.
    #[inline(always)]
    pub fn finish(&mut self) {
        for (row, feature) in self.rows.iter_mut().zip(self.features) {
            match feature.curve {
                Curve::Plain => {}
                Curve::Root => row.iter_mut().for_each(|value| *value = value.abs().sqrt()),
                Curve::Log(power) => logarithms(row, power),
            }
        }
    }

    pub fn lane(&self, lane: usize) -> impl Iterator<Item = f32> {
        self.rows.iter().map(move |row| row[lane])
    }
}

#[inline(always)]
fn logarithms(row: &mut [f32; LANES], power: f32) {
    for value in row {
        *value = power * ln(value.abs());
    }
}

impl Sink<f32> for Writer<'_> {
    #[inline(always)]
    fn put(&mut self, _: [&str; 2], _: Curve, value: f32) {
        self.rows[self.next][self.lane] = value;
        self.next += 1;
    }
}

impl<S: Simd> Sink<f32x16<S>> for Writer<'_> {
    #[inline(always)]
    fn put(&mut self, _: [&str; 2], _: Curve, value: f32x16<S>) {
        value.store_array(&mut self.rows[self.next]);
        self.next += 1;
    }
}
