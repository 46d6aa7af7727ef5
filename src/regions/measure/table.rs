//! Statistics as named columns.

use std::fmt;

use super::{Measurements, Region};

/// Regions' statistics as columns, with a row for each label, by rising label.
///
/// The columns have the names that they have in a CSV file, such as `area`, `centroid_y` and `mean_0`.
#[derive(Clone, Debug)]
pub struct Table {
    labels: Vec<u64>,
    columns: Vec<(String, Vec<f64>)>,
}

impl Table {
    pub(super) fn new<'a, R: 'a>(
        rows: &[R],
        label: impl Fn(&R) -> u64,
        columns: impl IntoIterator<Item = Column<'a, R>>,
    ) -> Self {
        let fill =
            |(name, value): Column<'_, R>| (name.to_string(), rows.iter().map(value).collect());
        Self {
            labels: rows.iter().map(label).collect(),
            columns: columns.into_iter().map(fill).collect(),
        }
    }

    /// Each row's label.
    pub fn labels(&self) -> &[u64] {
        &self.labels
    }

    /// The column of this name.
    pub fn column(&self, name: &str) -> Option<&[f64]> {
        self.columns.iter().find(|column| column.0 == name).map(|column| &column.1[..])
    }

    /// Each column's name and numbers.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = (&str, &[f64])> {
        self.columns.iter().map(|(name, numbers)| (name.as_str(), numbers.as_slice()))
    }

    /// The columns, without a copy.
    pub fn into_columns(self) -> Vec<(String, Vec<f64>)> {
        self.columns
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Name {
    Plain(&'static str),
    Axis(&'static str, char),
    Channel(&'static str, usize),
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain(name) => f.write_str(name),
            Self::Axis(name, axis) => write!(f, "{name}_{axis}"),
            Self::Channel(name, channel) => write!(f, "{name}_{channel}"),
        }
    }
}

/// A column's name, and its value for a row.
pub(crate) type Column<'a, R> = (Name, Box<dyn Fn(&R) -> f64 + 'a>);

pub(super) fn plain<'a, R>(name: &'static str, value: impl Fn(&R) -> f64 + 'a) -> Column<'a, R> {
    (Name::Plain(name), Box::new(value))
}

/// A column for each of the last `axes` of (z, y, x), which `value` counts from 0.
pub(super) fn by_axis<'a, R>(
    name: &'static str,
    axes: usize,
    value: impl Fn(&R, usize) -> f64 + Copy + 'a,
) -> impl Iterator<Item = Column<'a, R>> {
    ['z', 'y', 'x'].into_iter().skip(3 - axes).enumerate().map(
        move |(index, axis)| -> Column<'a, R> {
            (Name::Axis(name, axis), Box::new(move |row| value(row, index)))
        },
    )
}

pub(super) fn by_channel<'a, R>(
    name: &'static str,
    channels: usize,
    value: impl Fn(&R, usize) -> f64 + Copy + 'a,
) -> impl Iterator<Item = Column<'a, R>> {
    (0..channels).map(move |channel| -> Column<'a, R> {
        (Name::Channel(name, channel), Box::new(move |row| value(row, channel)))
    })
}

impl Measurements {
    /// Every statistic but the neighbours, as columns.
    ///
    /// ```
    /// use modeseg::{Control, Measurements, Raster, ndarray::array};
    ///
    /// let (labels, counts) = (array![[1, 1, 7]], array![[10_u8, 20, 90]]);
    /// let table = Measurements::of(&labels, &Raster::grey(&counts)?, &Control::new())?.to_table();
    /// assert_eq!((table.labels(), table.column("mean_0")), (&[1, 7][..], Some(&[15.0, 90.0][..])));
    /// # Ok::<(), modeseg::Error>(())
    /// ```
    pub fn to_table(&self) -> Table {
        let after_label = self.columns().into_iter().flatten().skip(1);
        Table::new(&self.regions, |region| region.label().into(), after_label)
    }

    /// Those that a CSV file has before the neighbours, from the label on, and those after.
    pub(crate) fn columns<'a>(&self) -> [Vec<Column<'a, Region>>; 2] {
        let (axes, channels) = (self.shape().len(), self.channels());
        let values = |name, values: fn(&Region) -> &[f64]| {
            by_channel(name, channels, move |region, channel| values(region)[channel])
        };
        let mut first = vec![
            plain("label", |region: &Region| region.label().into()),
            plain("area", Region::area),
            plain("pixels", |region: &Region| region.pixels() as f64),
            plain("perimeter", Region::perimeter),
        ];
        first.extend(by_axis("centroid", axes, |region: &Region, axis| region.centroid()[axis]));
        first.extend(by_axis("start", axes, |region: &Region, axis| {
            region.bounds()[axis].start as f64
        }));
        first
            .extend(by_axis("end", axes, |region: &Region, axis| region.bounds()[axis].end as f64));
        first.extend(values("mean", Region::mean).chain(values("variance", Region::variance)));
        first.extend(values("min", Region::min).chain(values("max", Region::max)));

        let mut last = vec![
            plain("major_axis", Region::major_axis),
            plain("minor_axis", Region::minor_axis),
            plain("eccentricity", Region::eccentricity),
            plain("orientation", Region::orientation),
            plain("solidity", Region::solidity),
        ];
        last.extend(values("median", Region::median));
        last.push(plain("border_strength", Region::border_strength));
        [first, last]
    }
}
