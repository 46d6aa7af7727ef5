//! Describes the leaves and their borders, for merging.

use std::ops::AddAssign;

use super::cost::Scene;
use super::drawn::{Drawn, Seam};
use super::palette::{COLORS, GRAINS, Palette, grain_histogram};
use super::planes::Planes;
use super::sketch::{Cues, IMAGE_CELLS, Sketch};
use super::sums::Sums;
use super::texture::Texture;
use crate::error::Result;
use crate::exec::{Exec, dispatch};
use crate::math;
use crate::raster::{Grid, Raster};
use crate::regions::{self, Border, Contact, Runs};

#[derive(Clone, Copy)]
pub(super) struct Region {
    pub colors: [f32; COLORS],
    pub grains: [f32; GRAINS],
    pub direction: [f32; 2],
    /// In pixels.
    pub size: f32,
    pub perimeter: f32,
    /// The highest cost of a merge that made it.
    pub cost: f32,
}

/// Totals along a border, each weighted by length.
#[derive(Clone, Copy, Default)]
pub(super) struct Evidence {
    pub length: f32,
    /// The roots of the sketch's edges, broad edges and clutter.
    pub edge: f32,
    pub broad_edge: f32,
    pub clutter: f32,
    /// The length that is a drawn edge, less that which lies within a drawn shape.
    pub drawn: f32,
    /// Two leaves that touch along it.
    pub leaves: [u32; 2],
    /// That of merging, until the regions change.
    pub cost: Option<f32>,
}

impl AddAssign for Evidence {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.leaves = if other.length > self.length { other.leaves } else { self.leaves };
        self.length += other.length;
        self.edge += other.edge;
        self.broad_edge += other.broad_edge;
        self.clutter += other.clutter;
        self.drawn += other.drawn;
    }
}

/// Indexed by label, with an unused entry for label 0.
#[derive(Clone)]
pub(super) struct Graph {
    pub scene: Scene,
    pub regions: Vec<Region>,
    /// Each region's mean colour in turn.
    pub means: Vec<f32>,
    /// Likewise the variance of its leaves' means, in which noise has averaged out.
    pub variances: Vec<f32>,
    pub borders: Vec<Border<Evidence>>,
}

/// One cell in this many gives the picture's contrast.
const SAMPLING: usize = 4;

/// A pixel's line and column.
type Pixel = (usize, usize);

impl Graph {
    pub fn new(
        leaves: &Runs,
        raster: &Raster<'_>,
        sketch: &Sketch,
        cues: &Cues,
        drawn: Option<&Drawn<'_>>,
        exec: Exec<'_>,
    ) -> Result<Self> {
        let described = || {
            let labels = labels_at_centres(leaves, sketch);
            Ok((
                describe_leaves(leaves, &labels, raster, sketch, cues, exec),
                scene(raster, &labels, sketch, cues),
            ))
        };
        let found = || find_borders(leaves, sketch, cues, drawn, exec);
        let (((regions, means), scene), mut borders) =
            exec.sized(4 * leaves.grid.pixels()).join(described, found)?;
        borders.retain(|border| border.regions[0] != 0);
        Ok(Self { scene, regions, variances: vec![0.0; means.len()], means, borders })
    }

    #[inline(always)]
    pub fn variance(&self, label: u32) -> &[f32] {
        &self.variances[label as usize * self.scene.channels..][..self.scene.channels]
    }

    #[inline(always)]
    pub fn mean(&self, label: u32) -> &[f32] {
        &self.means[label as usize * self.scene.channels..][..self.scene.channels]
    }
}

/// `labels` are those at the cells' centres.
fn scene(raster: &Raster<'_>, labels: &[u32], sketch: &Sketch, cues: &Cues) -> Scene {
    let grid = sketch.grid();
    let (broad_edges, mut total, mut cells) =
        (Probe::new(&cues.broad_edges, grid, cues.boxes), 0.0, 0);
    for (line, labels) in labels.chunks_exact(grid.width()).enumerate() {
        cells += labels.iter().filter(|&&label| label != 0).count();
        let sampled = labels
            .iter()
            .enumerate()
            .skip(line % SAMPLING)
            .step_by(SAMPLING)
            .filter(|&(_, &label)| label != 0);
        total += f64::from(sampled.map(|(x, _)| broad_edges.at((line, x))).sum::<f32>());
    }
    let (cell, cells) = (sketch.factors.iter().product::<usize>() as f32, cells.max(1) as f32);
    // Sizes are relative to a large picture's, but only partly to a small one's, whose noise is no coarser.
    let relative =
        if cells > IMAGE_CELLS { cells / IMAGE_CELLS } else { (cells / IMAGE_CELLS).sqrt() };
    Scene {
        channels: sketch.colors.channels,
        is_color: raster.channels().is_color(),
        axes: if grid.depth() > 1 { 3.0 } else { 2.0 },
        cell,
        cells,
        log_unit: math::ln(if grid.depth() > 1 { cell } else { cell * relative }),
        log_contrast: math::ln(SAMPLING as f32 * total as f32 / cells + 0.5),
    }
}

/// A leaf is described by the cells whose centres it covers, or else by that of its first pixel.
fn describe_leaves(
    leaves: &Runs,
    labels: &[u32],
    raster: &Raster<'_>,
    sketch: &Sketch,
    cues: &Cues,
    exec: Exec<'_>,
) -> (Vec<Region>, Vec<f32>) {
    let (simd, grid, sizes) = (exec.simd(), sketch.grid(), leaves.sizes());
    let (mut padded, mut rows) = (Vec::new(), Vec::new());
    let anchors = leaves.first_pixels();
    let mut means_of = |channels: usize, load: &mut dyn FnMut(usize, &mut [f32])| {
        rows.resize(channels * grid.width(), 0.0);
        let (mut sums, mut loaded) = (Sums::new(simd, leaves.count, channels, grid.width()), None);
        for (line, labels) in labels.chunks_exact(grid.width()).enumerate() {
            load(line, &mut rows);
            sums.add(labels, &rows);
        }
        let mut means = sums.means();
        for (mean, &(line, x)) in
            means.chunks_exact_mut(channels).zip(&anchors).filter(|(mean, _)| mean[0].is_nan())
        {
            let line = leaves.grid.box_of(line, sketch.factors);
            if loaded.replace(line) != Some(line) {
                load(line, &mut rows);
            }
            mean.iter_mut()
                .zip(rows.chunks_exact(grid.width()))
                .for_each(|(mean, row)| *mean = row[x / sketch.factors[2]]);
        }
        means
    };
    let means = means_of(sketch.colors.channels, &mut |line, rows| {
        rows.copy_from_slice(sketch.colors.line(line))
    });
    let textures = means_of(Texture::CHANNELS, &mut |line, rows| {
        cues.texture.describe(simd, line, &mut padded, rows)
    });

    let channels = sketch.colors.channels;
    let palette =
        Palette::fit(&means[channels..], channels, raster.channels().is_color(), exec.simd());
    let mut regions = Vec::with_capacity(sizes.len());
    let leaves = means.chunks_exact(channels).zip(textures.as_chunks().0).zip(&sizes);
    dispatch!(exec.simd(), _ => for ((mean, &[grain, cosine, sine]), &size) in leaves {
        regions.push(Region {
            colors: palette.histogram(mean),
            grains: grain_histogram(grain),
            direction: [cosine, sine],
            size: size as f32,
            perimeter: 0.0,
            cost: f32::MIN,
        });
    });
    (regions, means)
}

fn labels_at_centres(leaves: &Runs, sketch: &Sketch) -> Vec<u32> {
    let (pixels, cells) = (leaves.grid, sketch.grid());
    let centre = |cell: usize, axis: usize, extent: usize| {
        (cell * sketch.factors[axis] + sketch.factors[axis] / 2).min(extent - 1)
    };
    let (mut labels, mut row) = (Vec::with_capacity(cells.pixels()), vec![0; pixels.width()]);
    for (z, y) in (0..cells.lines()).map(|line| cells.position(line)) {
        leaves.paint_line(
            centre(z, 0, pixels.depth()) * pixels.height() + centre(y, 1, pixels.height()),
            &mut row,
            |label| label,
        );
        labels.extend((0..cells.width()).map(|x| row[centre(x, 2, pixels.width())]));
    }
    labels
}

/// Reads a plane at the place of any pixel.
struct Probe<'a> {
    values: &'a [f32],
    lines: Vec<u32>,
    columns: Vec<u32>,
}

impl<'a> Probe<'a> {
    fn new(planes: &'a Planes, pixels: Grid, factors: [usize; 3]) -> Self {
        Self {
            values: &planes.values,
            lines: (0..pixels.lines())
                .map(|line| (pixels.box_of(line, factors) * planes.grid.width()) as u32)
                .collect(),
            columns: (0..pixels.width()).map(|x| (x / factors[2]) as u32).collect(),
        }
    }

    #[inline(always)]
    fn at(&self, (line, x): Pixel) -> f32 {
        self.values[(self.lines[line] + self.columns[x]) as usize]
    }
}

fn find_borders(
    leaves: &Runs,
    sketch: &Sketch,
    cues: &Cues,
    drawn: Option<&Drawn<'_>>,
    exec: Exec<'_>,
) -> Result<Vec<Border<Evidence>>> {
    let boxes = std::array::from_fn(|axis| sketch.factors[axis] * cues.boxes[axis]);
    let edges = Probe::new(&sketch.edges, leaves.grid, sketch.factors);
    let [broad_edges, clutter] =
        [&cues.broad_edges, &cues.clutter].map(|planes| Probe::new(planes, leaves.grid, boxes));
    let step = sketch.factors[2];
    regions::borders(
        leaves,
        exec,
        #[inline(always)]
        |line, contact: &Contact| {
            let mut evidence = Evidence {
                length: contact.columns.len() as f32,
                leaves: contact.labels,
                ..Evidence::default()
            };
            let pair = |x: usize| {
                ((line, x), (contact.other_line, x - usize::from(contact.other_line == line)))
            };
            let mut x = contact.columns.start;
            evidence.drawn = match drawn
                .filter(|_| !contact.labels.contains(&0))
                .and_then(|drawn| drawn.between(pair(x).0, pair(x).1))
            {
                Some(Seam::Edge) => evidence.length,
                Some(Seam::Blend) => -evidence.length,
                Some(Seam::Unclear) | None => 0.0,
            };
            while x < contact.columns.end {
                let (here, there) = pair(x);
                let length = step.min(contact.columns.end - x) as f32;
                evidence.edge += length * (0.5 * (edges.at(here) + edges.at(there))).sqrt();
                evidence.broad_edge += length * broad_edges.at(here).sqrt();
                evidence.clutter += length * clutter.at(here).sqrt();
                x += step;
            }
            evidence
        },
    )
}
