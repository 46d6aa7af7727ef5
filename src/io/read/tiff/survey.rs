//! Groups a TIFF's pages into images, by the description that its maker left.

use std::path::Path;

use tiff::tags::Tag;

use super::directory::{Directory, File};
use super::imagej;
use super::ome::{self, Ome};
use super::page::Format;
use super::series::{Maker, Series};
use super::shaped::Shaped;
use crate::io::Cause;
use crate::io::description::{Axes, Axis};
use crate::io::read::request::Request;

type PagedArray = (Shaped, Vec<usize>);

/// The bits of NewSubfileType.
const OVERVIEW: usize = 1;
const MASK: usize = 4;

pub(super) struct Survey<'a> {
    directories: &'a [Directory],
    pub formats: Vec<Format>,
    /// Each page's [`OVERVIEW`] and [`MASK`] bits.
    kinds: Vec<usize>,
}

impl<'a> Survey<'a> {
    pub fn take(file: &mut File<'_>, directories: &'a [Directory]) -> Result<Self, Cause> {
        let (mut formats, mut kinds) = (Vec::new(), Vec::new());
        for directory in directories {
            let by_old_tag =
                usize::from(file.number(directory, Tag::SubfileType, 1)? == 2) * OVERVIEW;
            kinds
                .push(file.number(directory, Tag::NewSubfileType, by_old_tag)? & (OVERVIEW | MASK));
            formats.push(Format::read(file, directory)?);
        }
        // A lone overview is the image, unless that is hidden below it.
        if !kinds.contains(&0) {
            match directories {
                _ if directories[0].has(Tag::SubIfd) => {
                    return Err("TIFF with its image in a sub-directory is not supported".into());
                }
                [_] => kinds[0] = 0,
                _ => return Err("every page is marked as an overview or a mask".into()),
            }
        }
        Ok(Self { directories, formats, kinds })
    }

    /// GDAL's internal mask, which follows its image.
    pub fn mask_of(&self, series: &Series) -> Result<Option<usize>, Cause> {
        let mask_after = |&page: &usize| {
            let mut own = (page + 1..self.kinds.len()).take_while(|&other| self.kinds[other] != 0);
            own.find(|&other| self.kinds[other] == MASK && self.formats[other].samples == 1)
        };
        match series.pages.iter().find_map(mask_after) {
            Some(_) if series.pages.len() > 1 => {
                Err("TIFF with several pages and a mask is not supported".into())
            }
            mask => Ok(mask),
        }
    }

    /// The series that is asked for, and how many there are.
    pub fn choose(
        &self,
        file: &mut File<'_>,
        name: &Path,
        request: &Request,
    ) -> Result<(Series, usize), Cause> {
        let pages = Vec::from_iter((0..self.kinds.len()).filter(|&page| self.kinds[page] == 0));
        let (first, format) = (&self.directories[pages[0]], self.formats[pages[0]]);
        let texts = file.texts(first, Tag::ImageDescription)?;
        let find = |test: fn(&str) -> bool| texts.iter().find(|text| test(text));

        // Micro-Manager writes both, and OME's says more.
        let (of_ome, of_imagej) = (find(ome::describes), find(imagej::describes));
        if let Some(text) = of_ome {
            let ome = Ome::parse(text, name)?;
            let images = ome.images();
            if !images.is_empty() {
                request.check_series(images.len())?;
                return Ok((ome.series(images[request.series], &self.formats)?, images.len()));
            }
            if of_imagej.is_none() && pages.len() > 1 {
                return Err(
                    "an OME-TIFF whose axes are stated in another file is not supported".into()
                );
            }
        }
        if let Some(text) = of_imagej {
            request.check_series(1)?;
            return Ok((imagej::series(text, pages, format, resolution(file, first)?)?, 1));
        }
        if let Some(mut arrays) = self.arrays(file, &pages)? {
            let count = arrays.len();
            request.check_series(count)?;
            let (shaped, pages) = arrays.swap_remove(request.series);
            let (format, space) = (
                self.formats[pages[0]],
                shaped.space(resolution(file, &self.directories[pages[0]])?),
            );
            return Ok((
                Series { space, ..shaped.series(pages, format, request.single_channel)? },
                count,
            ));
        }

        let mut stacks = if find(|text| text.starts_with("Aperio")).is_some() {
            self.slide()
        } else {
            self.stacks(&pages)
        };
        let count = stacks.len();
        request.check_series(count)?;
        let pages = stacks.swap_remove(request.series);
        let axes = Axes::squeezed(
            [(Axis::Unknown, pages.len())].into_iter().chain(self.formats[pages[0]].axes()),
        );
        Ok((Series::new(Maker::Unknown, axes, pages), count))
    }

    /// Those that tifffile wrote, each with its pages. None if others wrote any page, or if they are single
    /// pages, which were added one by one to make a stack.
    fn arrays(
        &self,
        file: &mut File<'_>,
        mut pages: &[usize],
    ) -> Result<Option<Vec<PagedArray>>, Cause> {
        let (mut arrays, mut are_plain) = (Vec::new(), true);
        while let Some(&first) = pages.first() {
            let (texts, format) =
                (file.texts(&self.directories[first], Tag::ImageDescription)?, self.formats[first]);
            let Some(shaped) = texts.iter().find_map(|text| Shaped::parse(text, format)) else {
                return Ok(None);
            };
            let Some(own) = pages.split_off(..shaped.pages(format)) else {
                // One page that was taken out of a stack keeps the description.
                return if self.directories.len() == 1 {
                    Ok(None)
                } else {
                    Err("it has fewer pages than its description states".into())
                };
            };
            are_plain &= shaped.is_plain(format);
            arrays.push((shaped, own.to_vec()));
        }
        Ok(Some(arrays).filter(|arrays| arrays.len() == 1 || !are_plain))
    }

    /// Pages of one format are a stack.
    fn stacks(&self, pages: &[usize]) -> Vec<Vec<usize>> {
        let (mut stacks, mut places) = (Vec::<Vec<usize>>::new(), std::collections::HashMap::new());
        for &page in pages {
            let place = *places.entry(self.formats[page]).or_insert(stacks.len());
            stacks.resize(stacks.len().max(place + 1), Vec::new());
            stacks[place].push(page);
        }
        stacks
    }

    /// Aperio's slide, and then its thumbnail, label and so on. The other tiled pages are its overviews.
    fn slide(&self) -> Vec<Vec<usize>> {
        let is_image = |&page: &usize| page == 0 || !self.directories[page].has(Tag::TileWidth);
        (0..self.kinds.len()).filter(is_image).map(|page| vec![page]).collect()
    }
}

/// In pixels per unit along (y, x).
fn resolution(file: &mut File<'_>, directory: &Directory) -> Result<[f64; 2], Cause> {
    let mut first =
        |tag| file.numbers(directory, tag).map(|numbers| numbers.first().copied().unwrap_or(1.0));
    Ok([first(Tag::YResolution)?, first(Tag::XResolution)?])
}
