//! The arguments and their help.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use modeseg::Subject;
use modeseg::io::Layout;

/// Fast unsupervised image segmentation.
#[derive(Parser)]
#[command(version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Segment a generated noisy scene with each method, and write the pictures
    Demo(DemoArgs),
    /// Segment images. With no output option, write NAME.segments.png in the current folder
    Segment(Box<SegmentArgs>),
    /// Fit a model to labelled images, for segment --model
    Fit(Box<FitArgs>),
    /// Measure an image under anyone's labels, which keep their numbers
    Measure(Box<MeasureArgs>),
    /// Compare labels with one or more references: PRI, VI, covering, ARI and Rand F, or AP and F1
    Score(ScoreArgs),
}

#[derive(Args)]
pub struct ScoreArgs {
    /// The labels to score. Pixels labelled 0, here or in a reference, are left out
    pub labels: PathBuf,
    /// The references
    #[arg(required = true, value_name = "TRUTH")]
    pub truths: Vec<PathBuf>,
    /// Score label 0 like any other, as for a background or for labels that count from 0
    #[arg(long)]
    pub keep_zero: bool,
    /// Take label 0 for the ground, and match the objects on it: AP and F1 at IoU 0.5 and 0.75
    #[arg(long, conflicts_with = "keep_zero")]
    pub objects: bool,
    /// Print one line of JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct FitArgs {
    /// The images. One is enough
    #[arg(required = true, value_name = "IMAGE")]
    pub inputs: Vec<PathBuf>,
    /// Their labels, in which 0 is unlabelled. {} here and in --mask is the image's name without its
    /// extension. Repeat the option for several people's labels
    #[arg(long, required = true, value_name = "PATH")]
    pub truth: Vec<PathBuf>,
    /// The model to write, as JSON
    #[arg(long, value_name = "PATH")]
    pub model: PathBuf,
    /// photo, blobs, membranes or graphics; auto chooses by the labels
    #[arg(long, default_value = "auto")]
    pub subject: Subject,
    /// In the labels, 0 is the ground and the others are objects
    #[arg(long)]
    pub objects: bool,
    /// Replace an existing model
    #[arg(long)]
    pub force: bool,
    /// How many threads to use [default: one per core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    #[command(flatten)]
    pub raster: RasterArgs,
}

#[derive(Args)]
#[command(allow_negative_numbers = true, group = clap::ArgGroup::new("results").required(true).multiple(true))]
pub struct MeasureArgs {
    /// The labels, in which 0 is left out
    pub labels: PathBuf,
    /// The image
    pub image: PathBuf,
    /// A .csv row per label: its size, place, shape, values and neighbours
    #[arg(long, value_name = "PATH", group = "results")]
    pub stats: Option<PathBuf>,
    /// The polygons of each label, as .svg or .geojson
    #[arg(long, value_name = "PATH", group = "results")]
    pub outlines: Option<PathBuf>,
    /// Straighten the outlines by up to this much
    #[arg(long, value_name = "PIXELS", requires = "outlines")]
    pub simplify: Option<f64>,
    /// mean colours an .svg like the image [default: labels]
    #[arg(long, value_enum, requires = "outlines")]
    pub style: Option<Style>,
    /// Replace existing files
    #[arg(long)]
    pub force: bool,
    /// How many threads to use [default: one per core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    #[command(flatten)]
    pub raster: RasterArgs,
}

#[derive(Args)]
pub struct DemoArgs {
    /// The folder to write to
    #[arg(default_value = "modeseg-demo")]
    pub dir: PathBuf,
    /// Replace existing files
    #[arg(long)]
    pub force: bool,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct SegmentArgs {
    /// PNG, JPEG, GIF, BMP, WebP, PNM, TIFF, NIfTI or .npy files
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// How many threads to use [default: one per core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    #[command(flatten)]
    pub method: MethodArgs,
    #[command(flatten)]
    pub raster: RasterArgs,
    #[command(flatten)]
    pub outputs: OutputArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Method")]
pub struct MethodArgs {
    /// The method
    #[arg(long, value_enum, default_value = "tree")]
    pub method: MethodName,
    /// tree: what the images show: auto, photo, blobs, membranes or graphics [default: auto]
    #[arg(long)]
    pub subject: Option<Subject>,
    /// tree: the diameter of a typical object or cell, or else of the regions
    #[arg(long, value_name = "PIXELS")]
    pub size: Option<f64>,
    /// tree: give the ground label 0. The subject is then blobs, unless one or a model is given
    #[arg(long, conflicts_with = "regions")]
    pub objects: bool,
    /// tree: a model from `modeseg fit`, which carries its subject
    #[arg(long, value_name = "PATH")]
    pub model: Option<PathBuf>,
    /// Merge to exactly this many regions
    #[arg(long, value_name = "N")]
    pub regions: Option<NonZeroUsize>,
    /// tree: with --regions or --size, from 0 to 1 for evener and rounder regions [default: 0]
    #[arg(long, value_name = "C")]
    pub compactness: Option<f64>,
    /// tree: the height of the cut, from 0 for the finest regions to 1 [default: 0.5]
    #[arg(long, value_name = "H", conflicts_with_all = ["regions", "objects"])]
    pub level: Option<f64>,
    /// tree: an image of clicks or strokes on a ground of 0. Each pixel gets one of their values, in --classes.
    /// {} is the input's name
    #[arg(long, value_name = "PATH", conflicts_with_all = ["regions", "objects", "level"])]
    pub seeds: Option<PathBuf>,
    /// Exactly this many classes, from dark to bright, in --classes. The regions are their pieces
    #[arg(long, value_name = "K", conflicts_with_all = ["method", "subject", "size", "objects", "model", "regions", "compactness", "level", "seeds", "min_size"])]
    pub class_count: Option<usize>,
    /// The smallest region, in pixels [default: 20 for sup, otherwise 1]
    #[arg(long, value_name = "N")]
    pub min_size: Option<usize>,
    /// sup: points farther apart than this do not attract, in 255ths of the range [default: 40]
    #[arg(long)]
    pub radius: Option<f64>,
    /// sup: how many pixels count as one level [default: 3]
    #[arg(long)]
    pub ratio: Option<f64>,
    /// sup: how far the window reaches, in pixels [default: 10, or 3 for a volume]
    #[arg(long)]
    pub window: Option<usize>,
    /// sup: the number of steps [default: 10]
    #[arg(long)]
    pub steps: Option<usize>,
    /// sup: how slowly attraction fades with distance [default: radius / 5]
    #[arg(long)]
    pub temperature: Option<f64>,
    /// sup: the distance between points [default: l1]
    #[arg(long, value_enum)]
    pub distance: Option<DistanceName>,
    /// sup: the space that RGB is converted to [default: yuv]
    #[arg(long, value_enum)]
    pub color: Option<ColorName>,
    /// mma: how far a level may be from its group's leader [default: 5]
    #[arg(long)]
    pub threshold: Option<u8>,
    /// mma: how many leading bits two centroids must share to merge [default: 4]
    #[arg(long)]
    pub bits: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum MethodName {
    /// SupTree: finds objects, with no parameter to choose
    Tree,
    /// The self-updating process
    Sup,
    /// Modal and mutational agglomeration
    Mma,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum DistanceName {
    L1,
    L2,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ColorName {
    Yuv,
    Rgb,
    Oklab,
}

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub struct RasterArgs {
    /// The values that stand for black and white [default: from the data]
    #[arg(long, num_args = 2, value_names = ["LO", "HI"], allow_hyphen_values = true, action = clap::ArgAction::Set)]
    pub range: Option<Vec<f64>>,
    /// An image on the same grid: pixels where it stores 0 are left out
    #[arg(long, value_name = "PATH")]
    pub mask: Option<PathBuf>,
    /// Leave out the pixels that hold this value, in place of the file's own
    #[arg(long, value_name = "V", allow_hyphen_values = true)]
    pub nodata: Option<f64>,
    /// The file's axes in order, such as yxc, cyx, zyx, zyxc or tyx
    #[arg(long)]
    pub layout: Option<Layout>,
    /// Which image of a file that holds several, from 0 [default: 0]
    #[arg(long, value_name = "N")]
    pub series: Option<usize>,
    /// Take every sample for a band with its own range, even if the file says RGB, alpha or palette
    #[arg(long)]
    pub bands: bool,
    /// The distance between voxels, in place of the file's own
    #[arg(long, num_args = 3, value_names = ["Z", "Y", "X"], action = clap::ArgAction::Set)]
    pub spacing: Option<Vec<f64>>,
    /// Refuse a file of more pixels than this [default: 1000000000]
    #[arg(long, value_name = "N")]
    pub max_pixels: Option<u64>,
}

#[derive(Args)]
#[command(next_help_heading = "Output ({} in a path is the input's name without its extension)")]
pub struct OutputArgs {
    /// A picture of the regions
    #[arg(long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// How the picture shows them [default: mean; for mma or --class-count, the classes' colours]. mean also
    /// colours an .svg
    #[arg(long, value_enum)]
    pub style: Option<Style>,
    /// The labels, as .npy, .tif, .nii, .nii.gz or 16-bit .png
    #[arg(long, value_name = "PATH")]
    pub labels: Option<PathBuf>,
    /// The classes, likewise: those of --class-count or --seeds, mma's colours, or else the regions grouped by their means
    #[arg(long, value_name = "PATH")]
    pub classes: Option<PathBuf>,
    /// A .csv row per class: its pixels and typical value
    #[arg(long, value_name = "PATH")]
    pub palette: Option<PathBuf>,
    /// A .csv row per region: its size, place, shape, values and neighbours
    #[arg(long, value_name = "PATH")]
    pub stats: Option<PathBuf>,
    /// A polygon per region, as .svg or .geojson; for a GeoTIFF, GeoJSON is in map coordinates
    #[arg(long, value_name = "PATH")]
    pub outlines: Option<PathBuf>,
    /// Straighten the outlines by up to this much
    #[arg(long, value_name = "PIXELS", requires = "outlines")]
    pub simplify: Option<f64>,
    /// Print one line of JSON per input
    #[arg(long)]
    pub json: bool,
    /// Replace existing files
    #[arg(long)]
    pub force: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Style {
    /// Each region in its mean colour
    Mean,
    /// Borders over the original
    Borders,
    /// A distinct colour for each label
    Labels,
}
