//! The parameters of MMA and SUP. A missing field takes its default, and an unknown one is refused.

use std::any::Any;
use std::fmt::Debug;

use ndarray::array;
use serde::de::{DeserializeOwned, Error as _, Unexpected};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Version;
use crate::color::{Oklab, Rgb, Yuv};
use crate::error::{Error, Result};
use crate::mma::agglomerate::XorPrefix;
use crate::mma::modal::{Mean, Mode};
use crate::mma::threshold::{Leaders, Order};
use crate::sup::kernel::{Distance, Exponential, Kernel, L1, L2};
use crate::sup::{Points, Radius, Temperature};
use crate::{Mma, Raster, Segmenter, Sup};

/// A method's stored form.
trait Form<M>: Sized {
    fn of(method: &M) -> Result<Self>;

    /// Also checks the parameters, by a run on a pixel or two.
    fn build(self) -> Result<M>;
}

macro_rules! stored_as {
    ($method:ident, $form:ident $(, $($stage:ident: $kind:ident),*)?) => {
        impl$(<$($stage: $kind + Clone + Default + Serialize),*>)? Serialize for $method$(<$($stage),*>)? {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                // What could not be read back is not written.
                let checked = $form::of(self).and_then(Form::<Self>::build);
                let form = checked.and_then(|_| $form::of(self));
                form.map_err(S::Error::custom)?.serialize(serializer)
            }
        }

        impl<'de $($(, $stage: $kind + Clone + Default + DeserializeOwned)*)?>
            Deserialize<'de> for $method$(<$($stage),*>)?
        {
            fn deserialize<I: Deserializer<'de>>(deserializer: I) -> Result<Self, I::Error> {
                $form::deserialize(deserializer)?.build().map_err(I::Error::custom)
            }
        }
    };
}
stored_as!(Mma, StoredMma);
stored_as!(Sup, StoredSup, D: Distance, K: Kernel);
stored_as!(Points, StoredPoints, D: Distance, K: Kernel);

/// Stores stages by name, so that one is never read as another.
macro_rules! named {
    ($($stage:ident $name:literal),*) => {$(
        impl Serialize for $stage {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str($name)
            }
        }

        impl<'de> Deserialize<'de> for $stage {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                match &*String::deserialize(deserializer)? {
                    $name => Ok(Self),
                    other => Err(D::Error::invalid_value(Unexpected::Str(other), &$name)),
                }
            }
        }
    )*};
}
named!(L1 "l1", L2 "l2", Exponential "exponential");

fn not_built_in(stage: &dyn Debug) -> Error {
    Error::parameter("a stage", format!("{stage:?}"), "a built-in one to be stored")
}

fn default_form<M: Default, F: Form<M>>() -> F {
    F::of(&M::default()).expect("the defaults are built in")
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Mma", default = "default_form::<Mma, _>", deny_unknown_fields)]
struct StoredMma {
    version: Version,
    threshold: u8,
    #[serde(with = "StoredOrder")]
    order: Order,
    leaders: Vec<u8>,
    centroid: Centroid,
    bits: u32,
    min_size: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Order", rename_all = "snake_case")]
enum StoredOrder {
    Raster,
    Frequency,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Centroid {
    Mode,
    Mean,
}

impl Form<Mma> for StoredMma {
    fn of(Mma { thresholding, centroid, agglomeration, min_size }: &Mma) -> Result<Self> {
        let leaders = (&**thresholding as &dyn Any).downcast_ref();
        let Leaders { threshold, order, given } =
            leaders.cloned().ok_or_else(|| not_built_in(thresholding))?;
        let prefix = (&**agglomeration as &dyn Any).downcast_ref();
        let &XorPrefix { bits } = prefix.ok_or_else(|| not_built_in(agglomeration))?;
        let centroid = match &**centroid as &dyn Any {
            stage if stage.is::<Mode>() => Centroid::Mode,
            stage if stage.is::<Mean>() => Centroid::Mean,
            _ => return Err(not_built_in(centroid)),
        };
        Ok(Self {
            version: Version,
            threshold,
            order,
            leaders: given,
            centroid,
            bits,
            min_size: *min_size,
        })
    }

    fn build(self) -> Result<Mma> {
        let leaders =
            Leaders::within(self.threshold).order(self.order).starting_with(&self.leaders);
        let mma = Mma::new().thresholding(leaders).bits(self.bits).min_size(self.min_size);
        mma.fit(&Raster::grey(&array![[0_u8]])?)?;
        Ok(match self.centroid {
            Centroid::Mode => mma.centroid(Mode),
            Centroid::Mean => mma.centroid(Mean),
        })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Temperature", rename_all = "snake_case")]
enum StoredTemperature {
    Static,
    Dynamic,
    Fixed(f64),
    #[serde(skip)]
    Schedule(()),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Color {
    Yuv,
    Rgb,
    Oklab,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Sup", default, deny_unknown_fields)]
struct StoredSup<D: Default, K: Default> {
    version: Version,
    radius: f64,
    ratio: f64,
    window: Option<usize>,
    steps: usize,
    #[serde(with = "StoredTemperature")]
    temperature: Temperature,
    color: Color,
    min_size: usize,
    distance: D,
    kernel: K,
}

impl<D: Default, K: Default> Default for StoredSup<D, K> {
    fn default() -> Self {
        Self::with(&Sup::new(), D::default(), K::default()).expect("the defaults are built in")
    }
}

impl<D: Default, K: Default> StoredSup<D, K> {
    fn with<E, L>(Sup { settings, .. }: &Sup<E, L>, distance: D, kernel: K) -> Result<Self> {
        let color = match &*settings.color as &dyn Any {
            space if space.is::<Yuv>() => Color::Yuv,
            space if space.is::<Rgb>() => Color::Rgb,
            space if space.is::<Oklab>() => Color::Oklab,
            _ => return Err(not_built_in(&settings.color)),
        };
        Ok(Self {
            version: Version,
            radius: settings.radius,
            ratio: settings.ratio,
            window: settings.window,
            steps: settings.steps,
            temperature: settings.temperature.clone(),
            color,
            min_size: settings.min_size,
            distance,
            kernel,
        })
    }
}

impl<D: Distance + Clone + Default, K: Kernel + Clone + Default> Form<Sup<D, K>>
    for StoredSup<D, K>
{
    fn of(sup: &Sup<D, K>) -> Result<Self> {
        Self::with(sup, sup.distance.clone(), sup.kernel.clone())
    }

    fn build(self) -> Result<Sup<D, K>> {
        let sup = Sup::new().distance(self.distance).kernel(self.kernel).min_size(self.min_size);
        let mut sup = sup
            .radius(self.radius)
            .ratio(self.ratio)
            .steps(self.steps)
            .temperature(self.temperature);
        sup.settings.window = self.window;
        sup.segment(&Raster::grey(&array![[0_u8]])?)?;
        Ok(match self.color {
            Color::Yuv => sup.color(Yuv),
            Color::Rgb => sup.color(Rgb),
            Color::Oklab => sup.color(Oklab),
        })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Radius", rename_all = "snake_case")]
enum StoredRadius {
    Automatic,
    Given(f64),
    Quantile(f64),
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Points", default, deny_unknown_fields)]
struct StoredPoints<D: Default, K: Default> {
    version: Version,
    #[serde(with = "StoredRadius")]
    radius: Radius,
    #[serde(with = "StoredTemperature")]
    temperature: Temperature,
    tolerances: Option<[f64; 2]>,
    max_steps: usize,
    groups: usize,
    seed: u64,
    distance: D,
    kernel: K,
}

impl<D: Default, K: Default> Default for StoredPoints<D, K> {
    fn default() -> Self {
        Self::with(&Points::new(), D::default(), K::default())
    }
}

impl<D: Default, K: Default> StoredPoints<D, K> {
    fn with<E, L>(Points { settings, .. }: &Points<E, L>, distance: D, kernel: K) -> Self {
        Self {
            version: Version,
            radius: settings.radius,
            temperature: settings.temperature.clone(),
            tolerances: settings.tolerances,
            max_steps: settings.max_steps,
            groups: settings.groups,
            seed: settings.seed,
            distance,
            kernel,
        }
    }
}

impl<D: Distance + Clone + Default, K: Kernel + Clone + Default> Form<Points<D, K>>
    for StoredPoints<D, K>
{
    fn of(points: &Points<D, K>) -> Result<Self> {
        Ok(Self::with(points, points.distance.clone(), points.kernel.clone()))
    }

    fn build(self) -> Result<Points<D, K>> {
        let points = Points::new().distance(self.distance).kernel(self.kernel).max_steps(1);
        let mut points = points.temperature(self.temperature).groups(self.groups).seed(self.seed);
        (points.settings.radius, points.settings.tolerances) = (self.radius, self.tolerances);
        points.fit(&array![[0.0], [1.0]])?;
        Ok(points.max_steps(self.max_steps))
    }
}
