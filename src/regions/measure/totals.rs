//! The statistics that add up over the tiles of a scene.

use std::fmt;
use std::ops::Range;

use ndarray::{ArrayD, ArrayViewD, Slice};

use super::ellipse::{Ellipse, Moments};
use super::face_sizes;
use super::shapes::shapes;
use super::steps::{mean_step, sum_steps};
use super::table::{Table, by_axis, by_channel, plain};
use super::values::{Statistic, Values};
use crate::error::{Error, Result, check_between};
use crate::exec::Exec;
use crate::raster::Raster;
use crate::regions::{LabelView, borders};
use crate::release::SameRelease;

/// One tile's share of its regions' statistics, from [`Tiling::measure`](crate::scene::Tiling::measure).
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Totals {
    #[cfg_attr(not(feature = "serde"), expect(dead_code, reason = "only serde reads it"))]
    release: SameRelease,
    tile: usize,
    layout: Layout,
    parts: Vec<Part>,
}

/// What all tiles of a scene share.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Layout {
    tiles: usize,
    axes: usize,
    channels: usize,
    spacing: [f64; 3],
    has_depth: bool,
}

/// A region, or the part of it that is in some tiles. Places are the scene's, along (z, y, x).
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Part {
    label: u64,
    bounds: [[usize; 2]; 3],
    moments: Moments,
    perimeter: f64,
    steps: [f64; 2],
    valid_pixels: f64,
    /// For each channel, in the order of [`Statistic`].
    values: Vec<[f64; 4]>,
}

impl Part {
    fn append(&mut self, other: &Self) {
        for ([start, end], theirs) in self.bounds.iter_mut().zip(other.bounds) {
            (*start, *end) = (theirs[0].min(*start), theirs[1].max(*end));
        }
        self.moments.append(&other.moments);
        self.perimeter += other.perimeter;
        self.steps = [0, 1].map(|index| self.steps[index] + other.steps[index]);
        if self.valid_pixels == 0.0 {
            self.values.clone_from(&other.values);
        } else if other.valid_pixels > 0.0 {
            let share = other.valid_pixels / (self.valid_pixels + other.valid_pixels);
            for ([mean, variance, min, max], theirs) in self.values.iter_mut().zip(&other.values) {
                let apart = theirs[0] - *mean;
                *mean += share * apart;
                *variance += share * (theirs[1] - *variance + (1.0 - share) * apart * apart);
                (*min, *max) = (min.min(theirs[2]), max.max(theirs[3]));
            }
        }
        self.valid_pixels += other.valid_pixels;
    }
}

impl Totals {
    /// Those of the `core` of a window that starts at `origin`. The pixels around the core only say where
    /// its regions go on.
    pub(crate) fn of(
        labels: ArrayViewD<'_, impl Copy + Into<u64>>,
        raster: &Raster<'_>,
        core: &[Range<usize>],
        origin: [usize; 3],
        [tile, tiles]: [usize; 2],
        exec: Exec<'_>,
    ) -> Result<Self> {
        let (exec, spacing, sizes) = (exec.part(0.2), raster.spacing_zyx(), face_sizes(raster));
        let (keys, labels) = keys_of(labels, core)?;
        let (runs, keys) = LabelView::new(&keys)?.groups(exec)?;
        let is_border = |[a, b]: [u32; 2]| keys[a as usize] / 2 != keys[b as usize] / 2;

        let (shapes, moments) = shapes(&runs, spacing, sizes, exec)?;
        let mut perimeters = Vec::from_iter(shapes.iter().map(|shape| shape.rim));
        let lengths = borders(&runs, 0, exec, |line, contact| {
            sizes[contact.axis(line, runs.grid)] * contact.columns.len() as f64
        })?;
        for border in lengths.into_iter().filter(|border| is_border(border.regions)) {
            border.regions.into_iter().for_each(|index| perimeters[index as usize] += border.total);
        }
        let (values, steps) =
            (Values::measure(&runs, raster, exec)?, sum_steps(&runs, raster, is_border, exec)?);

        let statistics = [Statistic::Mean, Statistic::Variance, Statistic::Min, Statistic::Max];
        let part = |index: usize| Part {
            label: labels[keys[index] as usize / 2],
            bounds: [0, 1, 2].map(|axis| {
                let Range { start, end } = shapes[index].bounds[axis];
                [origin[axis] + start, origin[axis] + end]
            }),
            moments: moments[index].moved_by(origin),
            perimeter: perimeters[index],
            steps: steps[index],
            valid_pixels: values.counts[index].into(),
            values: (0..values.channels())
                .map(|channel| statistics.map(|statistic| values.of(index, statistic)[channel]))
                .collect(),
        };
        let (axes, has_depth) = (core.len(), raster.grid.depth() > 1);
        Ok(Self {
            release: SameRelease,
            tile,
            layout: Layout { tiles, axes, channels: values.channels(), spacing, has_depth },
            parts: (1..keys.len()).filter(|&index| keys[index] % 2 == 0).map(part).collect(),
        })
    }

    /// A row for each label of the `tiles`, however many of them it spans.
    ///
    /// The columns are those of [`Measurements::to_table`](crate::Measurements::to_table) but for the
    /// medians and the solidity, which need all of a region's pixels at once.
    ///
    /// # Errors
    /// [`Error::Parameter`] unless there is one of each tile, in order, all with the same channels and spacing.
    pub fn combine(tiles: impl IntoIterator<Item = Self>) -> Result<Table> {
        let tiles = Vec::from_iter(tiles);
        let is_whole = |layout: &Layout| {
            tiles
                .iter()
                .map(|own| (own.tile, own.layout))
                .eq((0..layout.tiles).map(|tile| (tile, *layout)))
        };
        let Some(layout) = tiles.first().map(|first| first.layout).filter(is_whole) else {
            let allowed = "those of all tiles of one scene, in order";
            return Err(Error::parameter("the list of totals", "incomplete or mixed", allowed));
        };
        let mut parts = Vec::from_iter(tiles.into_iter().flat_map(|tile| tile.parts));
        parts.sort_by_cached_key(|part| part.label);
        parts
            .dedup_by(|next, kept| (next.label == kept.label).then(|| kept.append(next)).is_some());
        Ok(layout.tabulate(&parts))
    }
}

impl Layout {
    fn tabulate(self, regions: &[Part]) -> Table {
        let Self { axes, channels, spacing, has_depth, .. } = self;
        let (first, pixel) = (3 - axes, spacing.iter().product::<f64>());
        let ellipse = |name, value: fn(Ellipse) -> f64| {
            plain(name, move |part: &Part| value(part.moments.ellipse(spacing, has_depth)))
        };
        let mut columns = vec![
            plain("area", move |part: &Part| part.moments.count * pixel),
            plain("pixels", |part: &Part| part.moments.count),
            plain("perimeter", |part: &Part| part.perimeter),
        ];
        columns.extend(by_axis("centroid", axes, move |part: &Part, axis| {
            part.moments.centroid(spacing)[first + axis]
        }));
        for (side, name) in ["start", "end"].into_iter().enumerate() {
            columns.extend(by_axis(name, axes, move |part: &Part, axis| {
                part.bounds[first + axis][side] as f64
            }));
        }
        for (statistic, name) in ["mean", "variance", "min", "max"].into_iter().enumerate() {
            columns.extend(by_channel(name, channels, move |part: &Part, channel| {
                part.values[channel][statistic]
            }));
        }
        columns.extend([
            ellipse("major_axis", |ellipse| ellipse.major),
            ellipse("minor_axis", |ellipse| ellipse.minor),
            ellipse("eccentricity", Ellipse::eccentricity),
            ellipse("orientation", |ellipse| ellipse.orientation),
            plain("border_strength", move |part: &Part| mean_step(part.steps, channels)),
        ]);
        Table::new(regions, |part| part.label, columns)
    }
}

/// Each pixel's key, which is twice its label's place in the list that is also returned, plus 1 outside the
/// `core`. Label 0 has place 0.
fn keys_of(
    labels: ArrayViewD<'_, impl Copy + Into<u64>>,
    core: &[Range<usize>],
) -> Result<(ArrayD<u32>, Vec<u64>)> {
    check_between("a tile's number of pixels", labels.len(), 1, i32::MAX as usize)?;
    let (mut places, mut list, mut latest) = (foldhash::HashMap::default(), vec![0], (0, 0));
    places.insert(0, 0);
    let mut keys = labels.mapv(|label| {
        let label = label.into();
        if label != latest.0 {
            let place = *places.entry(label).or_insert_with(|| {
                list.push(label);
                list.len() as u32 - 1
            });
            latest = (label, place);
        }
        2 * latest.1 + 1
    });
    keys.slice_each_axis_mut(|axis| Slice::from(core[axis.axis.0].clone()))
        .mapv_inplace(|key| key - 1);
    Ok((keys, list))
}

impl fmt::Debug for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Totals").field("regions", &self.parts.len()).finish_non_exhaustive()
    }
}
