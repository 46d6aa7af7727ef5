//! Builds the method that the arguments ask for.

use modeseg::color::{Oklab, Rgb, Yuv};
use modeseg::ndarray::{ArrayD, ArrayViewD, array};
use modeseg::sup::kernel::L2;
use modeseg::{Classes, Control, Mma, Raster, Segmentation, Segmenter, Sup, SupTree, io};

use crate::Failure;
use crate::args::{ColorName, DistanceName, MethodArgs, MethodName};

pub enum Method {
    Tree(SupTree),
    Sup(Box<dyn Segmenter>),
    Mma(Mma),
    Classes(usize),
}

/// Calls a builder's setter if its option was given.
pub fn set<B, T>(builder: B, value: Option<T>, setter: impl FnOnce(B, T) -> B) -> B {
    match value {
        Some(value) => setter(builder, value),
        None => builder,
    }
}

impl Method {
    pub fn new(args: &MethodArgs) -> Result<Self, Failure> {
        refuse_foreign_options(args)?;
        let method = match (args.class_count, args.method) {
            (Some(count), _) => Self::Classes(count),
            (None, MethodName::Tree) => Self::Tree(tree(args)?),
            (None, MethodName::Sup) => Self::Sup(sup(args)),
            (None, MethodName::Mma) => {
                let mma = set(Mma::new(), args.threshold, Mma::threshold);
                Self::Mma(set(set(mma, args.bits, Mma::bits), args.min_size, Mma::min_size))
            }
        };
        // The library checks parameters as it runs, so one pixel finds a wrong one before any work.
        let pixel = array![[0_u8]];
        let pixel = Raster::grey(&pixel)?;
        let trial = match &method {
            Self::Classes(count) => modeseg::classify(&pixel, (*count).min(1)).map(drop),
            Self::Tree(tree) => tree
                .hierarchy(&pixel)
                .and_then(|tree| tree.cut(args.level.unwrap_or(0.0)))
                .map(drop),
            Self::Sup(sup) => sup.segment(&pixel).map(drop),
            Self::Mma(mma) => mma.segment(&pixel).map(drop),
        };
        trial.map_err(|error| Failure::Usage(error.to_string()))?;
        Ok(method)
    }

    /// One frame's regions, and the values that seeds give its pixels. `marks` are its seeds, or its share of the
    /// classes that were found in all frames.
    pub fn segment(
        &self,
        raster: &Raster<'_>,
        marks: Option<&ArrayViewD<'_, u32>>,
        args: &MethodArgs,
        control: &Control<'_>,
    ) -> modeseg::Result<(Segmentation, Option<ArrayD<u32>>)> {
        let merged = |regions: Segmentation| match args.regions {
            Some(count) => {
                let tree = SupTree::new().hierarchy_over(&regions, raster)?;
                drop(regions);
                tree.cut_to(count.get())
            }
            None => Ok(regions),
        };
        Ok(match (self, marks, args.level) {
            (Self::Classes(_), classes, _) => {
                let classes = classes.expect("they are found first");
                (Classes::from_labels(classes, Some(0))?.connected(), None)
            }
            (Self::Tree(tree), Some(seeds), _) => {
                let values = tree.hierarchy_with(raster, control)?.cut_by_seeds(seeds)?;
                (Classes::from_labels(&values, Some(0))?.connected(), Some(values))
            }
            (Self::Tree(tree), _, Some(level)) => {
                (tree.hierarchy_with(raster, control)?.cut(level)?, None)
            }
            (Self::Tree(tree), ..) => (tree.segment_with(raster, control)?, None),
            (Self::Sup(sup), ..) => (merged(sup.segment_with(raster, control)?)?, None),
            (Self::Mma(mma), ..) => (merged(mma.segment_with(raster, control)?)?, None),
        })
    }
}

fn tree(args: &MethodArgs) -> modeseg::Result<SupTree> {
    let tree = set(SupTree::new().objects(args.objects), args.subject, SupTree::subject);
    let tree = set(set(tree, args.size, SupTree::size), args.min_size, SupTree::min_size);
    let tree = set(
        set(tree, args.regions.map(usize::from), SupTree::regions),
        args.compactness,
        SupTree::compactness,
    );
    Ok(set(tree, args.model.as_ref().map(io::open_model).transpose()?, SupTree::model))
}

fn sup(args: &MethodArgs) -> Box<dyn Segmenter> {
    let mut sup = match args.color {
        None | Some(ColorName::Yuv) => Sup::new().color(Yuv),
        Some(ColorName::Rgb) => Sup::new().color(Rgb),
        Some(ColorName::Oklab) => Sup::new().color(Oklab),
    };
    sup = set(sup, args.radius, Sup::radius);
    sup = set(sup, args.ratio, Sup::ratio);
    sup = set(sup, args.window, Sup::window);
    sup = set(sup, args.steps, Sup::steps);
    sup = set(sup, args.temperature, Sup::temperature);
    sup = set(sup, args.min_size, Sup::min_size);
    match args.distance {
        None | Some(DistanceName::L1) => Box::new(sup),
        Some(DistanceName::L2) => Box::new(sup.distance(L2)),
    }
}

fn refuse_foreign_options(args: &MethodArgs) -> Result<(), Failure> {
    let (sup, mma) = ((MethodName::Sup, "sup"), (MethodName::Mma, "mma"));
    let tree = (MethodName::Tree, "tree");
    let options = [
        ("subject", args.subject.is_some(), tree),
        ("size", args.size.is_some(), tree),
        ("objects", args.objects, tree),
        ("model", args.model.is_some(), tree),
        ("compactness", args.compactness.is_some(), tree),
        ("level", args.level.is_some(), tree),
        ("seeds", args.seeds.is_some(), tree),
        ("radius", args.radius.is_some(), sup),
        ("ratio", args.ratio.is_some(), sup),
        ("window", args.window.is_some(), sup),
        ("steps", args.steps.is_some(), sup),
        ("temperature", args.temperature.is_some(), sup),
        ("distance", args.distance.is_some(), sup),
        ("color", args.color.is_some(), sup),
        ("threshold", args.threshold.is_some(), mma),
        ("bits", args.bits.is_some(), mma),
    ];
    match options.into_iter().find(|&(_, given, (method, _))| given && method != args.method) {
        Some((option, _, (_, name))) => {
            Err(Failure::Usage(format!("--{option} needs --method {name}")))
        }
        None => Ok(()),
    }
}
