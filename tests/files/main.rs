//! Scientific files, with no outside data. `check_makers.py` holds the same to their makers' readers.

#![cfg(feature = "io")]

mod mutation;
mod samples;

use std::io::Cursor;

use modeseg::io::{self, Batch, Image, Layout, OpenOptions, Output};
use modeseg::ndarray::{Array2, Array3, Axis, array, s};
use modeseg::{Channels, Segmentation};
use samples::{
    LAS, Page, description, doubles, gzip, nifti, ome, place, shorts, stack, text, tiff,
};

fn read_with(options: OpenOptions, bytes: &[u8]) -> modeseg::Result<Image> {
    options.read(Cursor::new(bytes), "sample")
}

fn read(bytes: &[u8]) -> Image {
    read_with(OpenOptions::new(), bytes).unwrap()
}

fn assert_refused(bytes: &[u8], cause: &str) {
    let message = read_with(OpenOptions::new(), bytes).unwrap_err().to_string();
    assert!(message.contains(cause) && !message.contains("--"), "{message}");
}

fn values(image: &Image) -> Vec<f64> {
    image.stack().to_array().into_iter().collect()
}

/// The first pixel of each slice of a [`stack`], channel by channel.
fn firsts(image: &Image) -> Vec<f64> {
    let channels = image.raster().channels().count();
    values(image).chunks(24 * channels).flat_map(|slice| slice[..channels].to_vec()).collect()
}

/// Writes the labels `like` an image, and gives the file's bytes.
fn written(name: &str, like: &Image) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    Output::new(&path).like(like).write_labels(&like.to_labels().unwrap()).unwrap();
    std::fs::read(path).unwrap()
}

#[test]
fn tiles_are_cropped_and_sparse_ones_are_no_data() {
    let pixels = Array2::from_shape_fn((20, 37), |(y, x)| (1000 * y + 77 * x) as u16);
    let mut page = Page::tiled(&pixels).with([text(42113, "65535")]);
    page.chunks[2].clear();
    let mut expected = pixels.mapv(u32::from);
    expected.slice_mut(s![..16, 32..]).fill(0);
    assert_eq!(read(&tiff([page])).to_labels().unwrap(), expected.into_dyn());

    let mut page = Page::tiled(&pixels);
    *page.chunks[0].last_mut().unwrap() ^= 1;
    assert_refused(&tiff([page]), "corrupt");
}

#[test]
fn a_size_that_the_data_cannot_hold_is_refused() {
    assert_refused(
        &stack(1, [shorts(256, &[60_000]), shorts(257, &[9000])]),
        "ends before its pixels",
    );
    assert_refused(&stack(1, [shorts(256, &[7])]), "ends before its pixels");
    assert_refused(&stack(1, [description("ImageJ=1\nimages=900")]), "ends before its pixels");
    let mut file = nifti(&Array3::zeros((2, 2, 2)), LAS);
    file[42..48].copy_from_slice(&[0, 2, 0, 2, 0, 2]);
    assert_refused(&gzip(&file), "ends before its pixels");
}

#[test]
fn masks_and_labels_are_stored_values_and_pictures_are_shown() {
    let bits = |entry| {
        tiff([Page { chunks: vec![vec![0b0100_0000]], ..Page::of(&array![[0, 0]]) }.with([
            shorts(258, &[1]),
            entry,
            shorts(320, &[9, 1, 9, 2, 9, 3]),
        ])])
    };
    let (fax, indexed) = (read(&bits(shorts(262, &[0]))), read(&bits(shorts(262, &[3]))));
    assert_eq!(
        (values(&fax), values(&indexed)),
        (vec![255.0, 0.0], vec![9.0, 9.0, 9.0, 1.0, 2.0, 3.0])
    );
    for image in [fax, indexed] {
        assert_eq!(image.to_mask(), array![[false, true]].into_dyn());
        assert_eq!(image.to_labels().unwrap(), array![[0, 1]].into_dyn());
    }
    let bands = read_with(OpenOptions::new().bands(), &bits(shorts(262, &[3]))).unwrap();
    assert_eq!(values(&bands), [0.0, 1.0]);
}

#[test]
fn calibration_applies_and_lookup_tables_do_not() {
    let page = || Page::of(&array![[31_768, 32_808]]);
    let scan = read(&tiff([
        page().with([shorts(262, &[0]), description("ImageJ=1\ncf=0\nc0=-32768\nc1=1")])
    ]));
    assert!(values(&scan) == [-1000.0, 40.0] && format!("{scan:?}").contains("i16"));
    let items = "<GDALMetadata><Item sample='0' role='scale'>0.5</Item></GDALMetadata>";
    let scene = read(&tiff([page().with([text(42112, items), text(42113, "32808")])]));
    assert!(values(&scene)[0] == 15_884.0 && values(&scene)[1].is_nan());
}

#[test]
fn axes_follow_each_makers_description() {
    let slices_first = [0.0, 30.0, 10.0, 40.0, 20.0, 50.0];
    let sizes = "SizeZ='3' SizeC='2' SizeT='1' DimensionOrder='XYZCT'";
    let imagej = || description("ImageJ=1\nimages=6\nchannels=2\nslices=3");
    for (file, expected) in [
        (stack(6, [imagej()]), [0.0, 10.0, 20.0, 30.0, 40.0, 50.0]),
        (stack(6, [description("ImageJ=1\nchannels=2\nslices=3\norder=zct")]), slices_first),
        (stack(6, [description(r#"{"axes": "TCZYX", "shape": [1, 2, 3, 4, 6]}"#)]), slices_first),
        (stack(6, [ome(&[(sizes, "<TiffData/>")])]), slices_first),
        // As Micro-Manager writes them, in the order in which they were taken.
        (
            stack(
                6,
                [
                    imagej(),
                    ome(&[(
                        sizes,
                        "<TiffData IFD='3' PlaneCount='3'/><TiffData FirstC='1' IFD='0' PlaneCount='3'/>",
                    )]),
                ],
            ),
            [30.0, 0.0, 40.0, 10.0, 50.0, 20.0],
        ),
    ] {
        let image = read(&file);
        assert_eq!((image.shape(), image.raster().channels()), (vec![3, 4, 6], Channels::Bands(2)));
        assert_eq!(firsts(&image), expected);
    }
    assert_refused(&stack(5, [imagej()]), "5 pages of the 6");
    assert_refused(
        &stack(6, [ome(&[(sizes, "<TiffData IFD='0'/>")])]),
        "planes that the file lacks",
    );
    let split =
        "<TiffData PlaneCount='3'/><TiffData FirstC='1'><UUID FileName='b.tif'>b</UUID></TiffData>";
    assert_refused(&stack(3, [ome(&[(sizes, split)])]), "another file (b.tif)");
}

#[test]
fn a_layout_is_obeyed_or_refused() {
    let with = |layout, file: &[u8]| {
        read_with(OpenOptions::new().layout(layout), file).map(|image| image.shape()).ok()
    };
    let (plain, named) = (stack(2, []), stack(2, [description("ImageJ=1\nframes=2")]));
    assert_eq!(
        [Layout::Yxc, Layout::Cyx, Layout::Yx].map(|layout| with(layout, &plain)),
        [Some(vec![2, 4]), Some(vec![4, 6]), None]
    );
    assert_eq!(
        [Layout::Yxc, Layout::Cyx].map(|layout| with(layout, &named)),
        [None, Some(vec![4, 6])]
    );
    assert_refused(
        &stack(4, [description(r#"{"shape": [2, 2, 4, 6]}"#)]),
        "the layout is not stated",
    );
}

#[test]
fn a_series_is_chosen() {
    let sizes = "SizeZ='1' SizeC='1' SizeT='1' DimensionOrder='XYZCT' PhysicalSizeX='250' PhysicalSizeXUnit='nm'";
    let file = stack(2, [ome(&[(sizes, "<TiffData IFD='0'/>"), (sizes, "<TiffData IFD='1'/>")])]);
    let second = read_with(OpenOptions::new().series(1), &file).unwrap();
    assert_eq!(
        (firsts(&read(&file)), firsts(&second), second.series_count()),
        (vec![0.0], vec![10.0], 2)
    );
    assert!((second.raster().spacing()[1] - 0.25).abs() < 1e-12);
    assert!(read_with(OpenOptions::new().series(2), &file).is_err());
}

#[test]
fn frames_share_a_range_and_their_labels_keep_the_axes() {
    let about = "ImageJ=1\nframes=3\nslices=2\nunit=\\u00B5m\nspacing=500\nzunit=nm";
    let movie =
        read(&stack(6, [description(about), doubles(282, &[4.0]), doubles(283, &[10.0 / 3.0])]));
    assert!(
        movie
            .frames()
            .all(|frame| frame.shape() == [2, 4, 6] && frame.ranges() == movie.stack().ranges())
    );
    let frames = Vec::from_iter(movie.frames().map(|frame| modeseg::segment(&frame).unwrap()));
    let count = frames.iter().map(Segmentation::count).sum::<usize>();
    let regions = Segmentation::stack(frames).unwrap();
    assert_eq!((regions.count(), regions.as_slice().last()), (count, Some(&(count as u32))));

    for name in ["a.tif", "a.nii.gz"] {
        let copy = read_with(OpenOptions::new().single_channel(), &written(name, &movie)).unwrap();
        assert_eq!((copy.shape(), values(&copy)), (vec![3, 2, 4, 6], values(&movie)));
        assert!(
            copy.raster().spacing().iter().zip([0.5, 0.3, 0.25]).all(|(a, b)| (a - b).abs() < 1e-7)
        );
    }
}

#[test]
fn nifti_masks_are_turned_onto_their_scan_and_labels_keep_its_affine() {
    let voxels = Array3::from_shape_fn((2, 4, 3), |(z, y, x)| (100 * z + 10 * y + x) as i16);
    let scan = read(&gzip(&nifti(&voxels, LAS)));
    assert!(format!("{scan:?}").contains("i16") && scan.raster().spacing() == [3.0, 1.0, 2.0]);

    // Its x is the scan's y, and its y the scan's x reversed.
    let mut turned = voxels.clone().permuted_axes([0, 2, 1]);
    turned.invert_axis(Axis(1));
    let mut sform = [[0.0, 2.0, 0.0, 0.0], [1.0, 0.0, 0.0, 0.0], [0.0, 0.0, 3.0, 0.0]];
    assert_eq!(read(&nifti(&turned, sform)).labels_for(&scan).unwrap(), scan.to_labels().unwrap());
    sform[2][3] = 1.5;
    assert!(
        read(&nifti(&turned, sform))
            .mask_for(&scan)
            .unwrap_err()
            .to_string()
            .contains("1.5 pixels")
    );

    let (labels, own) = (written("a.nii", &scan), nifti(&voxels, LAS));
    assert_eq!((&labels[252..328], &labels[76..108]), (&own[252..328], &own[76..108]));
    assert_eq!(values(&read(&labels)), values(&scan));
}

#[test]
fn a_nifti_is_checked_by_its_sum_and_not_by_bitpix() {
    let mut file = nifti(&Array3::from_elem((2, 2, 2), 7), LAS);
    file[72] = 0;
    assert_eq!(values(&read(&file)), [7.0; 8]);
    let mut damaged = gzip(&file);
    *damaged.iter_mut().nth_back(15).unwrap() ^= 1;
    assert_refused(&damaged, "checksum");
}

#[test]
fn a_map_is_kept_and_its_masks_must_lie_on_it() {
    let [scale, tiepoints, keys] = place(5e5, 32633, 9001);
    let scene = read(&stack(1, [scale, tiepoints, keys, doubles(50844, &[0.5; 92])]));
    assert_eq!(read(&written("a.tif", &scene)).georeference(), scene.georeference());
    let fits = |east, code| read(&stack(1, place(east, code, 9001))).mask_for(&scene).is_ok();
    assert_eq!([fits(5e5, 32633), fits(500_010.0, 32633), fits(5e5, 32634)], [true, false, false]);

    let system =
        |code, unit| read(&stack(1, place(0.0, code, unit))).georeference().unwrap().system();
    assert_eq!(
        [system(2263, 9003), system(2263, 9001), system(32118, 9003)],
        [Some("EPSG:2263".into()), None, None]
    );
}

#[test]
fn no_data_of_zero_needs_all_bands_and_a_rounded_one_matches() {
    let bands = |nodata| {
        let page = Page::of(&array![[0, 0, 0, 5, 5, 9]]).with([
            shorts(256, &[3]),
            shorts(277, &[2]),
            text(42113, nodata),
        ]);
        values(&read(&tiff([page]))).chunks(2).map(|pixel| pixel[0].is_nan()).collect::<Vec<_>>()
    };
    assert_eq!([bands("0"), bands("5")], [[true, false, false], [false, true, true]]);
    let chunks = vec![[f32::MIN, 1.0].map(f32::to_le_bytes).concat()];
    let page = Page { chunks, ..Page::of(&array![[0, 0]]) }.with([
        shorts(258, &[32]),
        shorts(339, &[3]),
        text(42113, "-3.40282e+38"),
    ]);
    assert_eq!(read(&tiff([page])).to_mask(), array![[false, true]].into_dyn());
}

#[test]
fn side_files_that_are_not_read_are_named() {
    let folder = tempfile::tempdir().unwrap();
    let notes = |name: &str, content: &[u8]| {
        std::fs::write(folder.path().join(name), content).unwrap();
        io::open(folder.path().join("a.tif")).unwrap().notes().join("; ")
    };
    assert_eq!(notes("a.tif", &stack(1, [])), "");
    assert_eq!(notes("a.tif.aux.xml", b"<PAMDataset><Metadata/></PAMDataset>"), "");
    assert!(
        notes("a.tif.aux.xml", br#"<PAMDataset><SRS>PROJCS["Equal Earth"]</SRS></PAMDataset>"#)
            .contains("Equal Earth")
    );
    assert!(notes("a.TFW", b"1").to_lowercase().contains("a.tfw"));
}

#[test]
fn nothing_is_in_the_folder_until_a_batch_is_committed() {
    let (folder, labels) = (tempfile::tempdir().unwrap(), array![[1_u32, 2]]);
    let (path, files) =
        (|name| folder.path().join(name), || folder.path().read_dir().unwrap().count());
    let batch = Batch::new();
    for name in ["a.npy", "b.tif"] {
        Output::new(path(name)).batch(&batch).write_labels(&labels).unwrap();
    }
    assert!(cfg!(windows) || files() == 0);
    std::fs::write(path("b.tif"), "came in between").unwrap();
    assert!(batch.commit().is_err() && files() == 1);

    Output::new(path("a.npy")).batch(&batch).write_labels(&labels).unwrap();
    batch.commit().unwrap();
    assert_eq!(io::open(path("a.npy")).unwrap().to_labels().unwrap(), labels.into_dyn());
}
