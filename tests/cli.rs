//! The command line, run as a program in an empty folder.

#![cfg(feature = "cli")]

mod common;

use std::path::PathBuf;
use std::process::Command;

use common::scene;
use modeseg::ndarray::{Array2, Array3, ArrayD, array};
use modeseg::{Mma, Raster, Segmenter, Sup};
use ndarray_npy::{read_npy, write_npy};
use serde_json::{Value, json};

struct Folder(tempfile::TempDir);

struct Outcome {
    status: i32,
    out: String,
    err: String,
}

impl Folder {
    /// Holds the noisy scene as `scene.npy`.
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        write_npy(folder.path("scene.npy"), &scene::pixels(10.0, 1)).unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn names(&self) -> Vec<String> {
        let entries = self.0.path().read_dir().unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn run(&self, line: &str) -> Outcome {
        let output = Command::new(env!("CARGO_BIN_EXE_modeseg"))
            .args(line.split(' '))
            .current_dir(&self.0)
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome {
            status: output.status.code().unwrap(),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }

    fn succeed(&self, line: &str) -> String {
        let outcome = self.run(line);
        assert_eq!((outcome.status, &*outcome.err), (0, ""), "{line}");
        outcome.out
    }

    fn fail(&self, line: &str, status: i32, cause: &str) {
        let outcome = self.run(line);
        assert!(
            outcome.status == status && outcome.err.contains(cause),
            "{line}: {} {}",
            outcome.status,
            outcome.err
        );
    }

    fn labels(&self, name: &str) -> ArrayD<u32> {
        modeseg::io::open(self.path(name)).unwrap().to_labels().unwrap()
    }
}

#[test]
fn the_demo_needs_no_file() {
    let folder = Folder::new();
    assert!(folder.succeed("demo").contains("sup: 6 regions"));
    assert_eq!(
        modeseg::io::open(folder.path("modeseg-demo/mma.png")).unwrap().raster().shape(),
        [192, 192]
    );
    folder.fail("demo", 1, "--force");
    folder.succeed("demo --force");
}

#[test]
fn labels_in_every_format_are_the_librarys() {
    let (folder, pixels) = (Folder::new(), scene::pixels(10.0, 1));
    let sup = Sup::new()
        .radius(25.0)
        .ratio(2.0)
        .window(4)
        .steps(3)
        .min_size(2)
        .distance(modeseg::sup::kernel::L2);
    let expected = sup.segment(&Raster::grey(&pixels).unwrap()).unwrap().into_labels();
    for name in ["a.npy", "a.tif", "a.PNG"] {
        let options =
            "--radius 25 --ratio 2 --window 4 --steps 3 --min-size 2 --distance l2 --threads 2";
        folder.succeed(&format!("segment scene.npy --method sup {options} --labels {name}"));
        assert_eq!(folder.labels(name), expected);
    }
    assert_eq!(read_npy::<_, ArrayD<u32>>(folder.path("a.npy")).unwrap(), expected);
}

#[test]
fn mma_writes_the_posterised_image_its_classes_and_a_report() {
    let folder = Folder::new();
    write_npy(folder.path("grid.npy"), &array![[26_u8, 30, 134, 26], [26, 29, 134, 24]]).unwrap();
    let report =
        folder.succeed("segment grid.npy --method mma --output {}.png --classes {}.tif --json");
    let mut report: Value = serde_json::from_str(&report).unwrap();
    assert!(report["seconds"].take().as_f64().unwrap() > 0.0);
    let expected = json!({"input": "grid.npy", "shape": [2, 4], "regions": 3, "range": [0.0, 255.0], "levels": [[26.0, 134.0]], "seconds": null});
    assert_eq!(report, expected);
    assert_eq!(folder.labels("grid.png"), array![[26, 26, 134, 26], [26, 26, 134, 26]].into_dyn());
    assert_eq!(folder.labels("grid.tif"), array![[1, 1, 2, 1], [1, 1, 2, 1]].into_dyn());
}

#[test]
fn pictures_are_read_back_from_every_format() {
    let folder = Folder::new();
    let halves = Array3::from_shape_fn((32, 48, 3), |(_, x, channel)| {
        [[200_u8, 40, 40], [40, 40, 200]][x / 32][channel]
    });
    write_npy(folder.path("halves.npy"), &halves).unwrap();
    let expected = Mma::new().segment(&Raster::rgb(&halves).unwrap()).unwrap().into_labels();
    for format in ["png", "jpg", "bmp", "tif", "webp"] {
        folder.succeed(&format!("segment halves.npy --method sup --output copy.{format}"));
        folder.succeed(&format!(
            "segment copy.{format} --method sup --min-size 100 --labels out.npy --force"
        ));
        assert_eq!(folder.labels("out.npy"), expected, "{format}");
    }
}

#[test]
fn wrong_arguments_exit_with_2_before_any_work() {
    let folder = Folder::new();
    folder.fail("segment scene.npy --method sup --radius -1", 2, "radius is -1.0");
    folder.fail("segment scene.npy --method sup --ratio nan", 2, "ratio is NaN");
    folder.fail("segment scene.npy --method mma --bits 9", 2, "bits is 9");
    folder.fail("segment scene.npy --method mma --radius 9", 2, "--radius needs --method sup");
    folder.fail("segment scene.npy --range 5 5", 2, "value range");
    folder.fail("segment scene.npy --labels a.jpg", 2, "extension");
    folder.fail("segment scene.npy --threads 0", 2, "--threads");
    assert_eq!(folder.names(), ["scene.npy"]);
}

#[test]
fn no_file_is_lost() {
    let folder = Folder::new();
    std::fs::write(folder.path("scene.segments.png"), "mine").unwrap();
    folder.fail("segment scene.npy", 1, "--force");
    assert_eq!(std::fs::read(folder.path("scene.segments.png")).unwrap(), b"mine");
    folder.fail("segment scene.npy --labels ./{}.npy --force", 2, "is an input");
    folder.fail("segment scene.npy other/scene.png --force", 2, "for both");
    folder.fail("segment scene.npy --labels a.png --output a.png", 2, "twice");

    write_npy(
        folder.path("specks.npy"),
        &Array2::from_shape_fn((300, 300), |(y, x)| ((x + y) % 2 * 255) as u8),
    )
    .unwrap();
    folder.fail("segment specks.npy --method mma --labels scene.segments.png --force", 1, "65535");
    assert_eq!(std::fs::read(folder.path("scene.segments.png")).unwrap(), b"mine");
    assert_eq!(folder.names(), ["scene.npy", "scene.segments.png", "specks.npy"]);
}

#[test]
fn a_bad_file_gives_one_line_and_the_batch_goes_on() {
    let folder = Folder::new();
    std::fs::write(folder.path("text.png"), "not a picture").unwrap();
    let outcome = folder.run("segment text.png missing.png scene.npy --method mma");
    let lines: Vec<_> = outcome.err.lines().collect();
    assert_eq!((outcome.status, lines.len()), (1, 2));
    assert!(
        lines[0].starts_with("modeseg: text.png: not a PNG")
            && lines[1].starts_with("modeseg: missing.png: ")
    );
    assert_eq!(folder.names(), ["scene.npy", "scene.segments.png", "text.png"]);
}

#[test]
fn every_method_gives_an_exact_count_which_can_be_scored() {
    let folder = Folder::new();
    write_npy(folder.path("truth.npy"), &scene::truth()).unwrap();
    assert!(folder.succeed("segment scene.npy").starts_with("scene.npy: 6 regions"));
    for (options, count) in [("tree", 2000), ("sup", 3), ("mma", 6)] {
        folder.succeed(&format!(
            "segment scene.npy --method {options} --regions {count} --labels out.tif --force"
        ));
        assert_eq!(folder.labels("out.tif").iter().max(), Some(&count));
    }
    let scores: Value =
        serde_json::from_str(&folder.succeed("score out.tif truth.npy --json")).unwrap();
    assert!(scores["ari"].as_f64().unwrap() > 0.98);
    assert_eq!(
        folder.succeed("score truth.npy truth.npy"),
        "PRI 1.000000\nVI 0.000000\ncovering 1.000000\nARI 1.000000\nRand-F 1.000000\n"
    );
    folder.fail("segment scene.npy --method sup --regions 7 --force", 1, "must be from 1 to 6");
}

#[test]
fn objects_are_scored_against_each_reference() {
    let folder = Folder::new();
    write_npy(folder.path("ours.npy"), &array![[4_u8, 4, 0, 0, 0]]).unwrap();
    write_npy(folder.path("truth.npy"), &array![[1_u8, 1, 1, 0, 2]]).unwrap();
    assert_eq!(
        folder.succeed("score ours.npy truth.npy --objects"),
        "AP50 0.500000\nAP75 0.000000\nF1-50 0.666667\nF1-75 0.000000\n\
         recall50 0.500000\nprecision50 1.000000\n"
    );
    let report = folder.succeed("score ours.npy truth.npy ours.npy --objects --json");
    let scores: Value = serde_json::from_str(&report).unwrap();
    assert_eq!(
        json!(["ap50", "ap75", "f1_75", "recall50", "precision50"].map(|key| &scores[key])),
        json!([0.75, 0.5, 0.5, 0.75, 1.0])
    );
    assert!((scores["f1_50"].as_f64().unwrap() - 5.0 / 6.0).abs() < 1e-12);
    assert_eq!(folder.run("score ours.npy truth.npy --objects --keep-zero").status, 2);
}

#[test]
fn a_file_cut_short_is_refused_in_every_format() {
    let folder = Folder::new();
    for format in ["png", "jpg", "bmp", "tif", "webp", "npy"] {
        folder.succeed(&format!("segment scene.npy --method mma --output whole.{format}"));
        let bytes = std::fs::read(folder.path(&format!("whole.{format}"))).unwrap();
        // The format comes from the content, whatever the name.
        std::fs::write(folder.path("WHOLE.JPG"), &bytes).unwrap();
        folder.succeed("segment WHOLE.JPG --force");
        for percent in [1, 50, 95] {
            std::fs::write(folder.path("cut"), &bytes[..bytes.len() * percent / 100]).unwrap();
            let outcome = folder.run("segment cut");
            assert!(
                outcome.status == 1
                    && outcome.err.starts_with("modeseg: cut: ")
                    && outcome.err.lines().count() == 1,
                "{format} at {percent}%: {}",
                outcome.err
            );
        }
    }
}

#[test]
fn an_ambiguous_array_needs_a_layout() {
    let folder = Folder::new();
    write_npy(
        folder.path("stack.npy"),
        &Array3::from_shape_fn((4, 5, 6), |(z, _, _)| z as i64 / 2 * 200),
    )
    .unwrap();
    write_npy(folder.path("mask.npy"), &Array3::from_shape_fn((4, 5, 6), |(_, y, _)| y != 2))
        .unwrap();
    folder.fail("segment stack.npy", 1, "--layout");
    assert!(folder.succeed("segment stack.npy --layout cyx").contains(" 1 regions"));
    assert!(
        folder
            .succeed("segment stack.npy --layout zyx --spacing 3 1 1 --labels a.tif")
            .contains(" 2 regions")
    );
    assert_eq!(folder.labels("a.tif").shape(), [4, 5, 6]);
    assert!(
        folder
            .succeed("segment stack.npy --layout zyx --mask mask.npy --force")
            .contains(" 4 regions")
    );
    write_npy(folder.path("scales.npy"), &array![[[0.001, 5e5, 1.5], [0.002, 6e5, 2.5]]]).unwrap();
    assert!(
        folder
            .succeed("segment scales.npy --bands --json")
            .contains("[[0.001,0.002],[500000.0,600000.0],[1.5,2.5]]")
    );
    assert!(
        folder
            .succeed("segment stack.npy --layout zyx --nodata 200 --force")
            .contains(" 1 regions")
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_header_that_claims_too_much_is_refused_under_a_memory_cap() {
    let folder = Folder::new();
    folder.succeed("segment scene.npy --output small.bmp");
    let mut bitmap = std::fs::read(folder.path("small.bmp")).unwrap();
    bitmap[18..26].copy_from_slice(&[60_000_u32.to_le_bytes(); 2].concat());
    std::fs::write(folder.path("huge.bmp"), bitmap).unwrap();
    let header = |shape: &str| {
        [
            b"\x93NUMPY\x01\x00\x76\x00",
            format!(
                "{:117}\n",
                format!("{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}")
            )
            .as_bytes(),
        ]
        .concat()
    };
    std::fs::write(folder.path("vast.npy"), header("(100000, 100000)")).unwrap();
    std::fs::write(folder.path("large.npy"), header("(30000, 30000)")).unwrap();

    let script = "ulimit -v 1048576; exec \"$0\" segment huge.bmp vast.npy large.npy";
    let output = Command::new("sh")
        .args(["-c", script, env!("CARGO_BIN_EXE_modeseg")])
        .current_dir(&folder.0)
        .output()
        .unwrap();
    let expected = "modeseg: huge.bmp: the input has 3600000000 pixels, but the limit is 1000000000 (see --max-pixels)\n\
        modeseg: vast.npy: the input has 10000000000 pixels, but the limit is 1000000000 (see --max-pixels)\n\
        modeseg: large.npy: there is not enough memory for its 7200000000 bytes\n";
    assert_eq!(
        (output.status.code(), &*String::from_utf8_lossy(&output.stderr)),
        (Some(1), expected)
    );
    folder.fail("segment scene.npy --max-pixels 100", 1, "the limit is 100");
}

#[test]
fn statistics_outlines_and_styles_are_written() {
    let folder = Folder::new();
    write_npy(folder.path("<a&\",b>.npy"), &array![[0_u8, 0, 200], [0, 0, 200]]).unwrap();
    folder.succeed("segment <a&\",b>.npy --spacing 1 2 1 --stats s.csv --outlines o.geojson");
    let text = |name| std::fs::read_to_string(folder.path(name)).unwrap();
    assert_eq!(
        text("s.csv"),
        "label,area,pixels,perimeter,centroid_y,centroid_x,start_y,start_x,end_y,end_x,\
         mean_0,variance_0,min_0,max_0,neighbours,border_lengths,\
         major_axis,minor_axis,eccentricity,orientation,solidity,median_0,border_strength\n\
         1,8,4,12,1,0.5,0,0,2,2,0,0,0,0,2,4,4,2,0.8660254037844386,0,1,0,200\n\
         2,4,2,10,1,2,0,2,2,3,200,0,200,200,1,4,4,0,1,0,1,200,200\n"
    );
    let outlines: Value = serde_json::from_str(&text("o.geojson")).unwrap();
    assert_eq!(
        outlines["features"][1]["geometry"]["coordinates"],
        json!([[[2, 0], [3, 0], [3, 2], [2, 2], [2, 0]]])
    );

    assert_eq!(outlines["features"][1]["properties"]["mean_0"], 200);

    let report = folder.succeed("segment <a&\",b>.npy --outlines {}.svg --json");
    assert_eq!(serde_json::from_str::<Value>(&report).unwrap()["input"], "<a&\",b>.npy");
    assert!(text("<a&\",b>.svg").contains(r#"d="M2 0L3 0L3 2L2 2Z""#));

    let top_row = |style: &str| {
        folder.succeed(&format!("segment <a&\",b>.npy --style {style} --output {style}.png"));
        folder.labels(&format!("{style}.png")).into_iter().take(3).collect::<Vec<_>>()
    };
    assert_eq!((top_row("mean"), top_row("borders")), (vec![0, 0, 200], vec![0, 0, 0xff_e600]));
    assert!(matches!(top_row("labels")[..], [a, b, c] if a == b && b != c && a != 0));

    write_npy(folder.path("volume.npy"), &Array3::<u8>::zeros((2, 4, 4))).unwrap();
    folder.fail(
        "segment volume.npy --layout zyx --labels v.npy --outlines v.svg",
        1,
        "slices is 2",
    );
    folder.fail("segment scene.npy --stats s.txt", 2, "csv");
    folder.fail("segment scene.npy --style labels --labels v.npy", 2, "--style needs --output");
    assert!(!folder.path("v.npy").exists());
}

#[test]
fn seeds_classes_and_anyones_labels_are_written() {
    let folder = Folder::new();
    let text = |name| std::fs::read_to_string(folder.path(name)).unwrap();
    write_npy(folder.path("a.npy"), &array![[200_u8, 200, 10, 10, 90, 90, 200, 200]]).unwrap();
    folder.succeed("segment a.npy --class-count 3 --classes c.npy --labels l.npy --palette p.csv");
    assert_eq!(folder.labels("c.npy"), array![[3, 3, 1, 1, 2, 2, 3, 3]].into_dyn());
    assert_eq!(folder.labels("l.npy"), array![[1, 1, 2, 2, 3, 3, 4, 4]].into_dyn());
    assert_eq!(text("p.csv"), "class,pixels,value_0\n1,2,10\n2,2,90\n3,4,200\n");
    folder.fail("segment a.npy --class-count 4", 1, "at most 3");
    write_npy(folder.path("t.npy"), &array![[[10_u8, 90]], [[90, 200]]]).unwrap();
    folder.succeed("segment t.npy --layout tyx --class-count 3 --classes tc.npy");
    let classes: Array3<u32> = read_npy(folder.path("tc.npy")).unwrap();
    assert_eq!(classes, array![[[1, 2]], [[2, 3]]]);

    write_npy(folder.path("a.seeds.npy"), &array![[9_u8, 0, 5, 0, 0, 5, 0, 9]]).unwrap();
    folder.succeed("segment a.npy --seeds {}.seeds.npy --classes s.npy");
    assert_eq!(folder.labels("s.npy"), array![[9, 9, 5, 5, 5, 5, 9, 9]].into_dyn());

    folder.succeed("measure s.npy a.npy --stats m.csv --outlines m.svg --style mean");
    assert!(text("m.csv").contains("\n5,4,4,10,") && text("m.svg").contains("#c8c8c8"));
    folder.fail("segment a.npy --compactness 0.5", 2, "compactness");
}

#[test]
fn a_model_is_fitted_stored_and_used() {
    let (folder, truth) = (
        Folder::new(),
        common::balls([1, 60, 90], 13.0, 1.0).remove_axis(modeseg::ndarray::Axis(0)),
    );
    write_npy(folder.path("a.npy"), &truth.mapv(|label| if label == 0 { 200_u8 } else { 90 }))
        .unwrap();
    write_npy(folder.path("a.truth.npy"), &truth).unwrap();
    write_npy(folder.path("blank.npy"), &truth.mapv(|_| 0_u8)).unwrap();
    folder.fail(
        "fit scene.npy --truth a.truth.npy --model m.json",
        1,
        "a.truth.npy: its shape is [60, 90]",
    );
    folder.fail("fit a.npy --truth blank.npy --model m.json", 1, "to learn from");
    folder.fail("fit a.npy scene.npy --truth blank.npy --model m.json", 2, "the truth of both");
    folder.fail("fit a.npy --truth {}.truth.npy --model a.truth.npy --force", 2, "is an input");

    let line = "fit a.npy --truth {}.truth.npy --model m.json --objects";
    assert_eq!(folder.succeed(line), "blobs, from 1 picture -> m.json\n");
    folder.fail(line, 1, "exists already");
    for options in ["--model m.json", "--size 13"] {
        let report = folder
            .succeed(&format!("segment a.npy --objects {options} --labels l.npy --json --force"));
        let report: Value = serde_json::from_str(&report).unwrap();
        assert!(
            report["subject"] == "blobs" && (report["size"].as_f64().unwrap() - 13.0).abs() < 4.0,
            "{report}"
        );
        assert!(folder.succeed("score l.npy a.truth.npy --objects").starts_with("AP50 1.0"));
    }
    folder.fail("segment a.npy --model a.npy", 1, "a.npy: this is no valid model");
    folder.fail("segment a.npy --model m.json --subject photo", 2, "which is blobs");
    folder.fail("segment a.npy --method sup --objects", 2, "--objects needs --method tree");
}

#[test]
fn an_inputs_outputs_appear_together_or_not_at_all() {
    let folder = Folder::new();
    write_npy(folder.path("volume.npy"), &Array3::<u8>::zeros((2, 4, 4))).unwrap();
    std::fs::write(folder.path("a.npy"), "mine").unwrap();
    let line =
        "segment volume.npy --layout zyx --labels a.npy --classes b.png --stats c.csv --force";
    folder.fail(line, 1, "b.png: labels need");
    assert_eq!(folder.names(), ["a.npy", "scene.npy", "volume.npy"]);
    assert_eq!(std::fs::read(folder.path("a.npy")).unwrap(), b"mine");
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_mode_and_links_and_loses_its_overviews() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::new();
    for name in ["real.tif", "real.tif.ovr", "link.tif.aux.xml"] {
        std::fs::write(folder.path(name), "old").unwrap();
    }
    std::fs::set_permissions(folder.path("real.tif"), PermissionsExt::from_mode(0o640)).unwrap();
    symlink("real.tif", folder.path("link.tif")).unwrap();
    symlink("new.csv", folder.path("dangling.csv")).unwrap();
    folder.fail(
        "segment scene.npy --mask real.tif.ovr --labels link.tif --force",
        2,
        "is an input",
    );
    folder.fail("segment scene.npy --labels link.tif --output real.tif --force", 2, "twice");
    folder.succeed("segment scene.npy --labels link.tif --stats dangling.csv --force");
    assert_eq!(folder.names(), ["dangling.csv", "link.tif", "new.csv", "real.tif", "scene.npy"]);
    assert!(folder.path("link.tif").is_symlink());
    assert_eq!(folder.labels("real.tif").shape(), [192, 192]);
    let mode = |name| folder.path(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!([mode("real.tif"), mode("new.csv")], [0o640, mode("scene.npy")]);
}

#[test]
fn an_option_with_no_effect_says_so() {
    let folder = Folder::new();
    for (options, note) in [("--method sup --color oklab", "--color"), ("--nodata -9999", "-9999")]
    {
        let outcome = folder.run(&format!("segment scene.npy {options} --force"));
        assert!(outcome.status == 0 && outcome.err.contains(&format!("{note} has no effect")));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_standard_error_ends_nothing() {
    let folder = Folder::new();
    let status = Command::new(env!("CARGO_BIN_EXE_modeseg"))
        .args(["segment", "missing.png", "scene.npy"])
        .stderr(std::fs::File::options().write(true).open("/dev/full").unwrap())
        .current_dir(&folder.0)
        .output()
        .unwrap()
        .status;
    assert_eq!((status.code(), folder.names().len()), (Some(1), 2));
}
