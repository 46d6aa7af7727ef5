//! Small files, built from their formats' specifications.

use std::io::Write;

use flate2::write::{GzEncoder, ZlibEncoder};
use modeseg::ndarray::{Array2, Array3};

/// A tag, its type, the number of its values, and their bytes.
pub type Entry = (u16, u16, usize, Vec<u8>);

pub fn shorts(tag: u16, values: &[u16]) -> Entry {
    (tag, 3, values.len(), values.iter().flat_map(|value| value.to_le_bytes()).collect())
}

fn longs(tag: u16, values: &[u32]) -> Entry {
    (tag, 4, values.len(), values.iter().flat_map(|value| value.to_le_bytes()).collect())
}

pub fn doubles(tag: u16, values: &[f64]) -> Entry {
    (tag, 12, values.len(), values.iter().flat_map(|value| value.to_le_bytes()).collect())
}

pub fn text(tag: u16, text: &str) -> Entry {
    (tag, 2, text.len() + 1, [text.as_bytes(), &[0]].concat())
}

pub fn description(content: &str) -> Entry {
    text(270, content)
}

pub struct Page {
    pub entries: Vec<Entry>,
    /// Strips, or tiles if there is a tile width.
    pub chunks: Vec<Vec<u8>>,
}

impl Page {
    /// One grey strip of 16 bits.
    pub fn of(pixels: &Array2<u16>) -> Self {
        let (height, width) = pixels.dim();
        Self {
            entries: vec![
                longs(256, &[width as u32]),
                longs(257, &[height as u32]),
                shorts(258, &[16]),
                shorts(262, &[1]),
            ],
            chunks: vec![pixels.iter().flat_map(|sample| sample.to_le_bytes()).collect()],
        }
    }

    /// The same in tiles of 16x16, with differences along the rows and Deflate.
    pub fn tiled(pixels: &Array2<u16>) -> Self {
        let tile = |top: usize, left: usize| {
            let at = |y: usize, x: usize| pixels.get((top + y, left + x)).copied().unwrap_or(0);
            let mut encoder = ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
            for (y, x) in (0..256).map(|index| (index / 16, index % 16)) {
                let difference = at(y, x).wrapping_sub(if x == 0 { 0 } else { at(y, x - 1) });
                encoder.write_all(&difference.to_le_bytes()).unwrap();
            }
            encoder.finish().unwrap()
        };
        let starts = |length: usize| (0..length).step_by(16);
        let chunks = starts(pixels.nrows())
            .flat_map(|top| starts(pixels.ncols()).map(move |left| tile(top, left)))
            .collect();
        Self { chunks, ..Self::of(pixels) }.with([
            shorts(259, &[8]),
            shorts(317, &[2]),
            shorts(322, &[16]),
            shorts(323, &[16]),
        ])
    }

    /// Entries replace those of the same tag that were there before.
    pub fn with<const N: usize>(mut self, entries: [Entry; N]) -> Self {
        self.entries.retain(|own| entries.iter().all(|entry| entry.0 != own.0));
        self.entries.extend(entries);
        self
    }
}

pub fn tiff(pages: impl IntoIterator<Item = Page>) -> Vec<u8> {
    let (mut file, mut link) = (b"II*\0\0\0\0\0".to_vec(), 4);
    for Page { mut entries, chunks } in pages {
        let mut append = |bytes: &[u8]| {
            file.extend(bytes);
            if bytes.is_empty() { 0 } else { (file.len() - bytes.len()) as u32 }
        };
        let [offsets, sizes] =
            if entries.iter().any(|entry| entry.0 == 322) { [324, 325] } else { [273, 279] };
        entries.push(longs(offsets, &Vec::from_iter(chunks.iter().map(|chunk| append(chunk)))));
        entries.push(longs(sizes, &Vec::from_iter(chunks.iter().map(|chunk| chunk.len() as u32))));
        entries.sort_by_key(|entry| entry.0);
        let mut directory = (entries.len() as u16).to_le_bytes().to_vec();
        for (tag, kind, count, mut bytes) in entries {
            if bytes.len() > 4 {
                bytes = append(&bytes).to_le_bytes().to_vec();
            }
            bytes.resize(4, 0);
            directory.extend(
                [
                    &tag.to_le_bytes()[..],
                    &kind.to_le_bytes(),
                    &(count as u32).to_le_bytes(),
                    &bytes,
                ]
                .concat(),
            );
        }
        directory.extend([0; 4]);
        let offset = append(&directory);
        file[link..link + 4].copy_from_slice(&offset.to_le_bytes());
        link = file.len() - 4;
    }
    file
}

/// Pages of 4x6 that hold their number times 10, with `entries` on the first.
pub fn stack<const N: usize>(pages: u16, entries: [Entry; N]) -> Vec<u8> {
    let page = |index: u16| Page::of(&Array2::from_elem((4, 6), 10 * index));
    tiff([page(0).with(entries)].into_iter().chain((1..pages).map(page)))
}

/// Pixels of 10 m from `east`, in the system of `code` and the unit of `unit`.
pub fn place(east: f64, code: u16, unit: u16) -> [Entry; 3] {
    [
        doubles(33550, &[10.0, 10.0, 0.0]),
        doubles(33922, &[0.0, 0.0, 0.0, east, 4e6, 0.0]),
        shorts(34735, &[1, 1, 0, 3, 1024, 0, 1, 1, 3072, 0, 1, code, 3076, 0, 1, unit]),
    ]
}

/// Each image is the attributes and the content of its `Pixels`, for the pages of a [`stack`].
pub fn ome(images: &[(&str, &str)]) -> Entry {
    let image = |(attributes, content): &(&str, &str)| {
        format!("<Image><Pixels SizeX='6' SizeY='4' {attributes}>{content}</Pixels></Image>")
    };
    description(&format!(
        "<?xml version='1.0'?><OME UUID='here'>{}</OME>",
        String::from_iter(images.iter().map(image))
    ))
}

pub const LAS: [[f32; 4]; 3] = [[-2.0, 0.0, 0.0, 4.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 3.0, 0.0]];

/// `voxels` has axes (z, y, x), and its steps are 3, 1 and 2 mm.
pub fn nifti(voxels: &Array3<i16>, sform: [[f32; 4]; 3]) -> Vec<u8> {
    let (mut file, (depth, height, width)) = (vec![0; 352], voxels.dim());
    let mut put = |at: usize, bytes: &[u8]| file[at..at + bytes.len()].copy_from_slice(bytes);
    put(0, &348_i32.to_le_bytes());
    put(
        40,
        [3, width, height, depth, 1, 1, 1, 1]
            .map(|length| (length as i16).to_le_bytes())
            .as_flattened(),
    );
    put(70, &[4, 0, 16, 0]);
    put(76, [1.0, 2.0, 1.0, 3.0].map(f32::to_le_bytes).as_flattened());
    put(108, &352_f32.to_le_bytes());
    put(123, &[2]);
    put(254, &[1, 0]);
    put(280, sform.map(|row| row.map(f32::to_le_bytes)).as_flattened().as_flattened());
    put(344, b"n+1");
    file.extend(voxels.iter().flat_map(|voxel| voxel.to_le_bytes()));
    file
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::none());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}
