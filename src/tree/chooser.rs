//! [`Subject::Auto`]: a network that scores each subject from a glance at the picture.

use std::ops::Range;
use std::sync::OnceLock;

use super::cells::ScaleSpace;
use super::features::{self, Batch, Feature, Sink};
use super::model::built_in_chooser;
use super::network::Evaluator;
use super::survey::windows::{Window, bounds_of_content, with_sample};
use super::survey::{Picture, Point, Steps, Unevenness};
use crate::error::Result;
use crate::exec::{Exec, Level, dispatch};
use crate::raster::Raster;
use crate::subject::Subject;

/// The network's outputs, each the logit that the subject suits.
pub(super) const SUBJECTS: [Subject; 4] =
    [Subject::Photo, Subject::Blobs, Subject::Membranes, Subject::Graphics];

/// A photograph that is taken for a drawing or for cells shatters, so those must lead photo by this many logits.
const MARGIN: f32 = 2.0;

/// In a frame of this many pixels, content that lies in several far places is gathered in a sample.
const LARGE_PIXELS: usize = 1 << 20;
/// The quartiles of a flat frame are 1.35 times its noise apart, and this if a quarter of it is content.
const FLAT_SPAN_IN_NOISE: f32 = 2.0;
/// Content is shown with a margin, as the pictures that the network knows have one.
const CONTENT_PER_MARGIN: usize = 8;

/// A point is content from this many times the noise off the ground.
const CLEAR_NOISE: f32 = 3.0;
/// Content is flat where its second difference is under this many times the noise.
const FLAT_BEND: f32 = 2.5;
/// It is sharp where that is larger still by this many levels.
const SHARP_BEND: f32 = 24.0;

/// Statistics of so few pixels mean nothing, and only graphics resolve single ones.
const TINY_PIXELS: usize = 48;

/// Settles an automatic subject. Also returns the picture's steps, if it is a drawing.
pub(super) fn choose(
    subject: Subject,
    picture: &Picture<'_>,
    exec: Exec<'_>,
) -> Result<(Subject, Steps)> {
    let is_tiny = subject == Subject::Auto && picture.raster.grid.pixels() <= TINY_PIXELS;
    Ok(match if is_tiny { Subject::Graphics } else { subject } {
        Subject::Auto => {
            let glance = Glance::take(picture, exec)?;
            let whole = glance.choose(exec.simd());
            // A drawing with no noise is exact as it is.
            let is_exact = whole == Subject::Graphics && picture.sample.median_noise(0) == 0.0;
            let content = if is_exact { None } else { choose_for_content(picture, exec)? };
            (content.unwrap_or(whole), glance.steps)
        }
        Subject::Graphics => (Subject::Graphics, Steps::count(picture, exec)?),
        _ => (subject, Steps::default()),
    })
}

/// The subject of what lies inside padding, or in one part of a flat frame.
fn choose_for_content(picture: &Picture<'_>, exec: Exec<'_>) -> Result<Option<Subject>> {
    if let Some((interior, _)) = picture.interior(exec)? {
        return Ok(Some(
            Glance::take(&Picture::survey(&interior, exec)?, exec)?.choose(exec.simd()),
        ));
    }
    let subject = glance_at_content(picture, exec, |content| content.choose(exec.simd()))?;
    // Only these two keep small things on a wide ground.
    Ok(subject.filter(|own| matches!(own, Subject::Blobs | Subject::Graphics)))
}

/// Does `work` on a glance at what a mostly flat frame shows in some part, which the strips of a glance at
/// the whole may pass over.
pub(super) fn glance_at_content<R>(
    picture: &Picture<'_>,
    exec: Exec<'_>,
    work: impl FnOnce(&Glance<'_>) -> R,
) -> Result<Option<R>> {
    let (sample, channel) = (&picture.sample, picture.sample.channels / 2);
    let [low, high] = sample.quantiles([0.25, 0.75], |point| point.block(channel)[0]);
    if high - low > FLAT_SPAN_IN_NOISE * sample.median_noise(channel) {
        return Ok(None);
    }
    let glance_at = |whole: &Raster<'_>, bounds: Window| {
        let widened = bounds.into_iter().zip(whole.shape()).map(|(range, &extent)| {
            let margin = range.len() / CONTENT_PER_MARGIN;
            range.start.saturating_sub(margin)..extent.min(range.end + margin)
        });
        let content = whole.crop(&Vec::from_iter(widened));
        Ok(work(&Glance::take(&Picture::survey(&content, exec)?, exec)?))
    };
    // Content that fills the frame has been seen already.
    let frame = picture.raster.grid.pixels();
    let is_small = |bounds: &Window| bounds.iter().map(Range::len).product::<usize>() <= frame / 2;
    match bounds_of_content(picture, exec)? {
        Some(bounds) if is_small(&bounds) => glance_at(picture.raster, bounds).map(Some),
        Some(_) if frame >= LARGE_PIXELS => with_sample(picture.raster, exec, |parts| {
            let bounds = bounds_of_content(&Picture::survey(parts, exec)?, exec)?;
            bounds.map(|bounds| glance_at(parts, bounds)).transpose()
        }),
        _ => Ok(None),
    }
}

/// The statistics that the choice is made from.
pub(super) struct Glance<'a> {
    scales: ScaleSpace<'a>,
    pub steps: Steps,
}

impl<'a> Glance<'a> {
    pub fn take(picture: &'a Picture<'a>, exec: Exec<'_>) -> Result<Self> {
        let (scales, steps) = exec
            .sized(picture.raster.grid.pixels())
            .join(|| ScaleSpace::glance(picture, exec), || Steps::count(picture, exec))?;
        Ok(Self { scales, steps })
    }

    fn state(&self, sink: &mut impl Sink<f32>) {
        let (picture, sample) = (self.scales.picture, &self.scales.picture.sample);
        self.scales.summarise(sink);
        self.steps.features("", sink);

        let mut levels: Vec<f32> =
            sample.points().step_by(4).map(|point| point.lightness(sample.channels)).collect();
        levels.sort_unstable_by(f32::total_cmp);
        let shares =
            [("2", 2), ("10", 10), ("25", 25), ("50", 50), ("75", 75), ("90", 90), ("98", 98)];
        let quantiles =
            shares.map(|(_, share)| levels.get(levels.len() * share / 100).copied().unwrap_or(0.0));
        for ((name, _), pair) in shares.into_iter().zip(quantiles.windows(2)) {
            sink.put(
                ["rise from percentile ", name],
                features::Curve::Log(1.0),
                pair[1] - pair[0] + 1.0,
            );
        }
        sink.plain("median", quantiles[3]);
        let runs = || levels.chunk_by(|a, b| b - a < 0.01).map(|run| run.len() as f32);
        let likeness = runs().map(|run| run * run).sum::<f32>() / (levels.len().pow(2) + 1) as f32;
        sink.log("distinct levels", runs().count().clamp(1, 64) as f32);
        sink.root("share of equal levels", likeness);
        // Under its noise, most of a drawing is flat, and a photograph is not.
        let noise = sample.median_noise(sample.channels / 2) + 0.1;
        sink.log("noise", noise);
        for (name, lag) in [("near", 4), ("far", 16)] {
            let drift = |point: Point<'_>| {
                (point.mean(sample.channels / 2) - point.moved(lag).mean(sample.channels / 2)).abs()
            };
            let [half, most] = sample.quantiles([0.5, 0.75], drift);
            sink.put([name, " drift"], features::Curve::Log(1.0), half / noise + 0.1);
            sink.put([name, " strong drift"], features::Curve::Log(1.0), most / noise + 0.1);
        }
        // Shading is a drift too, but it does not bend.
        let bend = |point: Point<'_>| {
            let [a, b, c] = [0, 5, 10].map(|lag| point.moved(lag).mean(sample.channels / 2));
            (a - 2.0 * b + c).abs()
        };
        let bends = sample.quantiles([0.5, 0.75, 0.9, 0.97], bend);
        for (name, bend) in ["50", "75", "90", "97"].into_iter().zip(bends) {
            sink.put(["bend at percentile ", name], features::Curve::Log(1.0), bend / noise + 0.1);
        }
        // Apart from its ground, a drawing is flat or steps sharply, and a photograph has much between.
        let (ground, mut kinds) =
            (sample.quantile(0.5, |point| point.mean(sample.channels / 2)), [0.0; 3]);
        for point in sample
            .points()
            .filter(|point| (point.mean(sample.channels / 2) - ground).abs() > CLEAR_NOISE * noise)
        {
            let own = bend(point);
            kinds[usize::from(own > FLAT_BEND * noise)
                + usize::from(own > FLAT_BEND * noise + SHARP_BEND)] += 1.0;
        }
        let content = kinds.iter().sum::<f32>();
        sink.root("content", content / (sample.points().count() + 1) as f32);
        for (name, count) in
            ["flat content", "soft content", "sharp content"].into_iter().zip(kinds)
        {
            sink.root(name, count / (content + 4.0));
        }
        let Unevenness { level, detail, slant } = sample.unevenness();
        sink.log("uneven level", level + 0.02);
        sink.log("uneven detail", detail + 0.02);
        sink.root("slant", slant);
        sink.log("other colors", self.scales.signal().other_colors(sample) + 2.0);
        // Stains have hues of their own.
        for (name, channel) in [("red over green", 0), ("blue over green", sample.channels - 1)] {
            let excess =
                |point: Point<'_>| point.block(channel)[0] - point.block(sample.channels / 2)[0];
            let [low, high] = sample.quantiles([0.2, 0.8], excess);
            sink.put([name, ", low"], features::Curve::Plain, low / (low.abs() + 16.0));
            sink.put([name, ", high"], features::Curve::Plain, high / (high.abs() + 16.0));
        }
        sink.log("spare gain", picture.spare_gain().clamp(1.0, 4.0));
        sink.plain("is dithered", f32::from(picture.is_dithered()));
        sink.plain("is volume", f32::from(picture.dimensions() == 3));
    }

    pub fn names(&self) -> Vec<Feature> {
        features::list(|sink| self.state(sink))
    }

    /// A batch with the features in its first lane.
    pub fn batch<'b>(&self, names: &'b [Feature]) -> Batch<'b> {
        let mut batch = Batch::new(names);
        self.state(&mut batch.writer(0));
        batch.finish();
        batch
    }

    fn choose(&self, simd: Level) -> Subject {
        static BOUND: OnceLock<(Vec<Feature>, Evaluator<{ SUBJECTS.len() }>)> = OnceLock::new();
        let (names, evaluator) =
            BOUND.get_or_init(|| (self.names(), built_in_chooser().bind(&self.names())));
        let batch = self.batch(names);
        let logits = dispatch!(simd, simd => evaluator.run(simd, &batch.rows, &mut Vec::new()));
        let logits = logits.map(|lanes| lanes[0]);
        let could_shatter = self.steps.has_faint() || self.scales.picture.is_dithered();
        let margin = if could_shatter { MARGIN } else { 0.0 };
        match SUBJECTS.into_iter().zip(logits).max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((Subject::Graphics | Subject::Membranes, logit)) if logit < logits[0] + margin => {
                Subject::Photo
            }
            best => best.map_or(Subject::Photo, |(subject, _)| subject),
        }
    }
}
