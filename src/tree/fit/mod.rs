//! Fits a model to labelled pictures.

mod borders;
mod cells;
#[cfg(feature = "serde")]
mod chooser;
mod example;
mod lesson;
mod targets;
mod train;

#[cfg(feature = "serde")]
pub use self::chooser::ChooserFit;
pub use self::example::Example;
use self::example::MIN_PIXELS;
use self::lesson::Lesson;
use super::Model;
use super::graphics::Graphics;
use super::model::Networks;
use super::photo::Photo;
use super::survey::{Picture, Steps};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::exec::Exec;
use crate::subject::Subject;

/// Labelled regions are packed cells if none has more than this share, and there are this many. Fewer
/// will do in a picture that is only partly labelled.
const PACKED_SHARE: f64 = 0.4;
const PACKED_COUNTS: [usize; 2] = [24, 6];

impl Model {
    /// Learns from labelled pictures, with the subject that suits their labels: blobs for objects,
    /// membranes for many regions of like size, and otherwise photo.
    ///
    /// One picture is enough, and takes a few seconds. The same examples give the same model on every
    /// machine.
    ///
    /// ```
    /// use modeseg::{Example, Model, Raster, Segmenter, SupTree, ndarray::Array2};
    ///
    /// // Rings are objects here, and discs are not.
    /// let centre = |at: usize| (at % 24).abs_diff(12).pow(2);
    /// let is_ring = |y: usize, x: usize| (y / 24 + x / 24) % 2 == 0;
    /// let pixels = Array2::from_shape_fn((72, 72), |(y, x)| match centre(y) + centre(x) {
    ///     ..12 if is_ring(y, x) => 60_u8,
    ///     ..50 => 200,
    ///     _ => 20,
    /// });
    /// let truth = Array2::from_shape_fn((72, 72), |(y, x)| {
    ///     if is_ring(y, x) && centre(y) + centre(x) < 50 { (1 + y / 24 * 3 + x / 24) as u32 } else { 0 }
    /// });
    /// let raster = Raster::grey(&pixels)?;
    ///
    /// let model = Model::fit(&[Example::objects(&raster, &truth)?])?;
    /// assert_eq!(SupTree::new().model(model).objects(true).segment(&raster)?.count(), 5);
    /// # Ok::<(), modeseg::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Parameter`] if there is nothing to learn from: no example has two labelled regions, or
    /// an object and the ground, of 9 valid pixels each.
    pub fn fit(examples: &[Example<'_>]) -> Result<Self> {
        Self::fit_with(examples, Subject::Auto, &Control::new())
    }

    /// [`fit`](Self::fit) for a `subject`, under a [`Control`].
    ///
    /// # Errors
    /// Also [`Error::Cancelled`].
    pub fn fit_with(
        examples: &[Example<'_>],
        subject: Subject,
        control: &Control<'_>,
    ) -> Result<Self> {
        if !examples.iter().any(Example::can_teach) {
            let found = if examples.is_empty() { "missing" } else { "empty or nearly so" };
            let allowed = format!(
                "two regions of {MIN_PIXELS} pixels or more, or an object and the ground, to learn from"
            );
            return Err(Error::parameter("the truth", found, allowed));
        }
        let subject = if subject == Subject::Auto { suit(examples) } else { subject };
        Exec::run(control, |exec| {
            let pictures = each(examples, exec.part(0.01), |_, example, exec| {
                Picture::survey(&example.raster, exec)
            })?;
            let (pictures, exec) = (Vec::from_iter(pictures.iter().zip(examples)), exec.part(0.99));
            let (borders, objects) = match subject {
                Subject::Blobs | Subject::Membranes => return cells::fit(subject, &pictures, exec),
                Subject::Graphics => {
                    let lessons =
                        each(&pictures, exec.part(0.2), |_, &(picture, example), exec| {
                            Lesson::new(
                                Graphics::new(picture, Steps::count(picture, exec)?),
                                picture,
                                example,
                                exec,
                            )
                        })?;
                    borders::fit(&lessons, exec.part(0.8))?
                }
                Subject::Photo | Subject::Auto => {
                    let lessons =
                        each(&pictures, exec.part(0.2), |_, &(picture, example), exec| {
                            Lesson::new(Photo::new(picture, None), picture, example, exec)
                        })?;
                    borders::fit(&lessons, exec.part(0.8))?
                }
            };
            Ok(Networks { subject, cells: None, borders, objects })
        })
        .and_then(Self::new)
    }
}

fn suit(examples: &[Example<'_>]) -> Subject {
    let is_packed = |example: &&Example<'_>| {
        let sizes = &example.sizes;
        sizes.len() >= PACKED_COUNTS[usize::from(example.zeros > 0.0)]
            && sizes[sizes.len() - 1] <= PACKED_SHARE * sizes.iter().sum::<f64>()
    };
    match examples {
        _ if examples.iter().any(|example| example.has_ground) => Subject::Blobs,
        _ if 2 * examples.iter().filter(is_packed).count() > examples.len() => Subject::Membranes,
        _ => Subject::Photo,
    }
}

/// Does `work` on each of the `items` with its index, side by side.
fn each<'a, T: Sync, R: Send>(
    items: &'a [T],
    exec: Exec<'_>,
    work: impl Fn(usize, &'a T, Exec<'_>) -> Result<R> + Sync + Send,
) -> Result<Vec<R>> {
    let own = exec.part(0.0).sized(if items.len() > 4 { 0 } else { usize::MAX });
    exec.map(items.iter().enumerate().collect(), |(index, item)| {
        let result = work(index, item, own)?;
        exec.tick(items.len()).map(|()| result)
    })
}
