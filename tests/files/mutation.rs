//! Damages small files at random. Each must be read or refused: no panic, abort or hang.

#![cfg(target_os = "linux")]

use std::process::Command;

use modeseg::io::OpenOptions;
use modeseg::ndarray::{Array2, Array3};
use rand_xoshiro::Xoshiro256Plus;
use rand_xoshiro::rand_core::{RngCore, SeedableRng};

use crate::samples::{
    LAS, Page, description, doubles, gzip, nifti, ome, place, shorts, stack, text, tiff,
};

/// Set it to run longer.
const ROUNDS: &str = "MODESEG_MUTATIONS";

fn originals() -> Vec<Vec<u8>> {
    let pixels = Array2::from_shape_fn((20, 24), |(y, x)| (y * x) as u16);
    let sizes = "SizeZ='2' SizeC='2' SizeT='1' DimensionOrder='XYZCT' PhysicalSizeX='0.5'";
    let imagej = "ImageJ=1\nimages=4\nchannels=2\nframes=2\nunit=um\nzunit=nm\ncf=0\nc0=-5\nc1=2";
    let items = "<GDALMetadata><Item sample='0' role='scale'>0.5</Item></GDALMetadata>";
    let small =
        |bytes: &[u8]| Page { chunks: vec![bytes.to_vec()], ..Page::of(&Array2::zeros((4, 6))) };
    let volume = nifti(&Array3::from_elem((2, 4, 3), 5), LAS);
    let shape = "{'descr': '<u2', 'fortran_order': True, 'shape': (4, 6)}";
    vec![
        tiff([Page::tiled(&pixels)
            .with(place(5e5, 32633, 9001))
            .with([text(42112, items), text(42113, "7")])]),
        stack(
            4,
            [ome(&[(
                sizes,
                "<TiffData IFD='0' PlaneCount='2'/><TiffData FirstC='1' IFD='2' PlaneCount='2'/>",
            )])],
        ),
        stack(4, [description(imagej), doubles(282, &[4.0]), shorts(274, &[6])]),
        stack(4, [description(r#"{"shape": [2, 2, 4, 6], "axes": "CZYX"}"#)]),
        stack(1, [description(r#"{"shape": [2, 4, 6], "truncated": true}"#)]),
        tiff([small(&[0xf7, 1, 1, 2, 3]).with([
            shorts(258, &[4]),
            shorts(259, &[32773]),
            shorts(262, &[3]),
            shorts(320, &[300; 48]),
        ])]),
        tiff([
            small(&[9; 96]).with([
                shorts(258, &[8]),
                shorts(262, &[2]),
                shorts(277, &[4]),
                shorts(338, &[1]),
                shorts(284, &[1]),
            ]),
            small(&[0xf0; 4]).with([shorts(254, &[4]), shorts(258, &[1])]),
        ]),
        tiff([small(&[1; 96]).with([
            shorts(258, &[32]),
            shorts(317, &[3]),
            shorts(339, &[3]),
            shorts(278, &[4]),
            text(42113, "1e39"),
        ])]),
        tiff([small(&[5; 36]).with([shorts(258, &[12]), shorts(262, &[0]), shorts(266, &[2])])]),
        gzip(&volume),
        volume,
        [b"\x93NUMPY\x01\x00\x76\x00", format!("{shape:117}\n").as_bytes(), &[3; 48]].concat(),
    ]
}

fn damage(file: &mut Vec<u8>, random: &mut impl FnMut(usize) -> usize) {
    let at = random(file.len());
    match random(12) {
        0 => file.truncate(at + 1),
        1..4 => file[at] ^= 1 << random(8),
        4..7 => file[at] = random(9) as u8,
        7..9 => file[at] = b"0123456789-\xff\x7f"[random(13)],
        9 => file[at..].iter_mut().take(4).for_each(|byte| *byte = 0xff),
        // Numbers in text grow.
        _ => file[at..]
            .iter_mut()
            .skip_while(|byte| !byte.is_ascii_digit())
            .take(1 + random(3))
            .for_each(|byte| *byte = b'9'),
    }
}

#[test]
fn damaged_files_are_read_or_refused() {
    if std::env::var_os("IS_CAPPED").is_none() {
        // It runs itself again with a cap on memory, and on time in case it hangs.
        let script =
            "ulimit -v 1000000; ulimit -t 600; exec \"$0\" damaged_files_are_read_or_refused";
        let mut capped = Command::new("sh");
        let output = capped
            .args(["-c", script])
            .arg(std::env::current_exe().unwrap())
            .env("IS_CAPPED", "1")
            .output()
            .unwrap();
        let said = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
            .concat();
        return assert!(output.status.success() && said.contains("1 passed"), "{said}");
    }
    let mut generator = Xoshiro256Plus::seed_from_u64(1);
    let random = &mut |bound: usize| (generator.next_u64() >> 32) as usize % bound;
    let rounds = std::env::var(ROUNDS).map_or(2000, |rounds| rounds.parse().unwrap());
    for (index, original) in originals().into_iter().enumerate() {
        let (whole, mut refused) = (crate::read(&original), 0);
        for round in 0..rounds {
            let mut file = original.clone();
            (0..1 + random(3)).for_each(|_| damage(&mut file, random));
            let options =
                [OpenOptions::new(), OpenOptions::new().bands().single_channel()][round % 2];
            match crate::read_with(options, &file) {
                Ok(image) if image.shape().iter().product::<usize>() < 1 << 16 => {
                    image.georeference().map(|place| (place.system(), place.transform()));
                    drop((image.labels_for(&whole), whole.mask_for(&image), image.frames().last()));
                }
                Ok(_) => {}
                Err(error) => {
                    assert!(
                        !error.to_string().contains("failed on it"),
                        "file {index}, round {round}"
                    );
                    refused += 1;
                }
            }
        }
        assert!(0 < refused && refused < rounds, "file {index}");
    }
}
