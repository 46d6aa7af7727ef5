//! OME-XML, as the OME-TIFF specification maps it to pages.

use std::path::Path;
use std::str::FromStr;

use roxmltree::{Document, Node};

use super::page::Format;
use super::series::{Maker, Series};
use crate::io::Cause;
use crate::io::description::{Axes, Axis};
use crate::io::space::{Space, metres, seconds};

pub(super) fn describes(text: &str) -> bool {
    text.starts_with('<') && (text.contains("<OME") || text.contains(":OME "))
}

pub(super) struct Ome<'a> {
    document: Document<'a>,
    name: &'a Path,
}

fn children<'a, 'text>(
    node: Node<'a, 'text>,
    name: &'static str,
) -> impl Iterator<Item = Node<'a, 'text>> {
    node.children().filter(move |child| child.tag_name().name() == name)
}

fn attribute<T: FromStr>(node: Node<'_, '_>, name: &str) -> Result<Option<T>, Cause> {
    let parse = |text: &str| {
        text.trim()
            .parse()
            .map_err(|_| format!("OME's {name} is {text:?}, which is not valid").into())
    };
    node.attribute(name).map(parse).transpose()
}

impl<'a> Ome<'a> {
    pub fn parse(text: &'a str, name: &'a Path) -> Result<Self, Cause> {
        let document =
            Document::parse(text).map_err(|cause| format!("its OME-XML is damaged: {cause}"))?;
        Ok(Self { document, name })
    }

    /// The `Pixels` of each image that has a plane in this file. A data set of several files describes
    /// all its images in each, or only in a companion file.
    pub fn images(&self) -> Vec<Node<'_, 'a>> {
        let all = children(self.document.root_element(), "Image")
            .flat_map(|image| children(image, "Pixels"));
        let is_here = |pixels: &Node<'_, '_>| {
            let mut blocks = children(*pixels, "TiffData").peekable();
            blocks.peek().is_none() || blocks.any(|block| self.other_file(block).is_none())
        };
        all.filter(is_here).collect()
    }

    /// The name of the file that a `TiffData` lies in, unless that is this one.
    fn other_file<'n>(&self, block: Node<'n, '_>) -> Option<&'n str> {
        let reference = children(block, "UUID").next()?;
        let (identity, name) =
            (reference.text().unwrap_or_default().trim(), reference.attribute("FileName"));
        let is_here = match self.document.root_element().attribute("UUID") {
            Some(own) => own == identity,
            // Micro-Manager names no file's own. A lone file may have been renamed since.
            None => {
                let mut references =
                    self.document.descendants().filter(|node| node.tag_name().name() == "UUID");
                name.map(AsRef::as_ref) == self.name.file_name()
                    || references.all(|other| other.text() == reference.text())
            }
        };
        (!is_here).then(|| name.unwrap_or(identity))
    }

    /// `formats` are those of the file's pages.
    pub fn series(&self, pixels: Node<'_, '_>, formats: &[Format]) -> Result<Series, Cause> {
        let blocks = Vec::from_iter(children(pixels, "TiffData"));
        if let Some(name) = blocks.iter().find_map(|&block| self.other_file(block)) {
            return Err(format!(
                "an OME-TIFF whose image goes on in another file ({name}) is not supported"
            )
            .into());
        }
        let mut names = self.document.descendants().map(|node| node.tag_name().name());
        if let Some(name) = names.find(|name| matches!(*name, "ModuloAlongZ" | "ModuloAlongT")) {
            return Err(format!("an OME-TIFF with a further axis ({name}) is not supported").into());
        }
        let size = |name| {
            attribute::<usize>(pixels, name)?
                .filter(|&size| size > 0)
                .ok_or_else(|| Cause::from(format!("OME's {name} is missing or 0")))
        };
        let first = blocks
            .first()
            .map(|&block| attribute(block, "IFD"))
            .transpose()?
            .flatten()
            .unwrap_or(0);
        let format = *formats.get(first).ok_or(LACKS_PLANES)?;
        if [size("SizeY")?, size("SizeX")?] != [format.height, format.width] {
            return Err("its OME-XML states another size than its pages have".into());
        }

        // From the fastest. SizeC counts a pixel's samples too.
        let order = pixels
            .attribute("DimensionOrder")
            .and_then(|order| order.strip_prefix("XY"))
            .unwrap_or_default();
        let mut stack = [
            (
                "FirstC",
                order.find('C'),
                Axis::Channel,
                size("SizeC")?.div_ceil(format.samples.max(1)),
            ),
            ("FirstZ", order.find('Z'), Axis::Z, size("SizeZ")?),
            ("FirstT", order.find('T'), Axis::Time, size("SizeT")?),
        ];
        if stack.iter().any(|(_, place, ..)| place.is_none()) {
            return Err("OME's DimensionOrder is missing or not valid".into());
        }
        stack.sort_by_key(|&(_, place, ..)| std::cmp::Reverse(place));
        let planes =
            stack.iter().fold(1_usize, |planes, &(.., length)| planes.saturating_mul(length));
        if planes > formats.len() {
            return Err(LACKS_PLANES.into());
        }

        let mut pages = Vec::from_iter((0..planes).map(|page| blocks.is_empty().then_some(page)));
        for block in blocks {
            let mut plane = 0;
            for (name, _, _, length) in stack {
                plane = plane * length
                    + Some(attribute(block, name)?.unwrap_or(0))
                        .filter(|&at| at < length)
                        .ok_or(LACKS_PLANES)?;
            }
            let page: Option<usize> = attribute(block, "IFD")?;
            let count = attribute(block, "PlaneCount")?.or(attribute(block, "NumPlanes")?);
            let count = count.unwrap_or(if page.is_some() { 1 } else { formats.len() });
            for (own, page) in
                pages[plane..].iter_mut().zip(page.unwrap_or(0)..formats.len()).take(count)
            {
                *own = Some(page);
            }
        }
        let axes = Axes::squeezed(
            stack.map(|(.., axis, length)| (axis, length)).into_iter().chain(format.axes()),
        );
        let pages = pages.into_iter().collect::<Option<_>>().ok_or(LACKS_PLANES)?;
        Ok(Series { space: space(pixels)?, ..Series::new(Maker::Microscopy, axes, pages) })
    }
}

const LACKS_PLANES: &str = "its OME-XML states planes that the file lacks";

/// In micrometres, which are OME's default, and 0 where it is not stated.
fn space(pixels: Node<'_, '_>) -> Result<Space, Cause> {
    let mut space = Space { spacing: [0.0; 3], ..Space::default() };
    for (step, axis) in space.spacing.iter_mut().zip(['Z', 'Y', 'X']) {
        let Some(size) = attribute::<f64>(pixels, &format!("PhysicalSize{axis}"))? else {
            continue;
        };
        *step = match pixels.attribute(&*format!("PhysicalSize{axis}Unit")).unwrap_or("um") {
            "pixel" | "reference frame" => size,
            unit => {
                space.unit = Some("um".into());
                size * (1e6
                    * metres(unit)
                        .ok_or_else(|| format!("OME's unit {unit:?} is not supported"))?)
            }
        };
    }
    let unit = seconds(pixels.attribute("TimeIncrementUnit").unwrap_or("s"));
    space.interval =
        attribute::<f64>(pixels, "TimeIncrement")?.zip(unit).map(|(count, unit)| count * unit);
    Ok(space)
}
