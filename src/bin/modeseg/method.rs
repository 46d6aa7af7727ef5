//! Builds the method that the arguments ask for.

use modeseg::color::{Oklab, Rgb, Yuv};
use modeseg::ndarray::array;
use modeseg::sup::kernel::L2;
use modeseg::{Control, Mma, Raster, Segmentation, Segmenter, Sup, SupTree, io};

use crate::Failure;
use crate::args::{ColorName, DistanceName, MethodArgs, MethodName};

pub enum Method {
    Tree(SupTree),
    Sup(Box<dyn Segmenter>),
    Mma(Mma),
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
        let method = match args.method {
            MethodName::Tree => Self::Tree(tree(args)?),
            MethodName::Sup => Self::Sup(sup(args)),
            MethodName::Mma => {
                let mma = set(Mma::new(), args.threshold, Mma::threshold);
                Self::Mma(set(set(mma, args.bits, Mma::bits), args.min_size, Mma::min_size))
            }
        };
        // The library checks parameters as it runs, so one pixel finds a wrong one before any work.
        let trial = method.segment(&Raster::grey(&array![[0_u8]])?, None, &Control::new());
        trial.map_err(|error| Failure::Usage(error.to_string()))?;
        Ok(method)
    }

    /// The method's own regions, or exactly `count` of them.
    pub fn segment(
        &self,
        raster: &Raster<'_>,
        count: Option<usize>,
        control: &Control<'_>,
    ) -> modeseg::Result<Segmentation> {
        let method: &dyn Segmenter = match (self, count) {
            (Self::Tree(tree), Some(count)) => {
                return tree.clone().regions(count).segment_with(raster, control);
            }
            (Self::Tree(tree), None) => tree,
            (Self::Sup(sup), _) => &**sup,
            (Self::Mma(mma), _) => mma,
        };
        let regions = method.segment_with(raster, control)?;
        match count {
            Some(count) => SupTree::new().hierarchy_over(&regions, raster)?.cut_to(count),
            None => Ok(regions),
        }
    }
}

fn tree(args: &MethodArgs) -> modeseg::Result<SupTree> {
    let tree = set(SupTree::new().objects(args.objects), args.subject, SupTree::subject);
    let tree = set(set(tree, args.size, SupTree::size), args.min_size, SupTree::min_size);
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
