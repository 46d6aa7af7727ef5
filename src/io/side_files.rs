//! The files that GDAL and its kin keep beside a raster.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use ndarray::{Array3, Axis};

use super::description::{Description, with_values};
use super::read::is_tiff;

/// `path` with `suffix` after its extension.
fn beside(path: &Path, suffix: &str) -> PathBuf {
    [path.as_os_str(), suffix.as_ref()].join("".as_ref()).into()
}

/// Those that exist and that GDAL prefers to the raster's own pixels: overviews and masks.
pub(super) fn overriding(path: &Path) -> Vec<PathBuf> {
    // Other programs have .aux files too, and one may be that of a raster with another extension.
    let is_its_pyramid = |side_file: &PathBuf| {
        let (mut start, name) =
            (Vec::new(), path.file_name().unwrap_or_default().as_encoded_bytes());
        File::open(side_file).and_then(|file| file.take(1 << 20).read_to_end(&mut start)).is_ok()
            && start.starts_with(b"EHFA_HEADER_TAG")
            && start.windows(name.len().max(1)).any(|part| part == name)
    };
    let pyramids =
        [path.with_extension("aux"), beside(path, ".aux")].into_iter().filter(is_its_pyramid);
    [".ovr", ".msk", ".msk.ovr"]
        .map(|suffix| beside(path, suffix))
        .into_iter()
        .filter(|path| path.is_file())
        .chain(pyramids)
        .collect()
}

/// Those that are out of date once the raster is replaced.
pub(super) fn dependent(path: &Path) -> Vec<PathBuf> {
    overriding(path)
        .into_iter()
        .chain(Some(beside(path, ".aux.xml")).filter(|path| path.is_file()))
        .collect()
}

pub(super) fn mask(path: &Path) -> Option<(PathBuf, File)> {
    let (path, mut start) = (beside(path, ".msk"), [0; 4]);
    let mut file = File::open(&path).ok()?;
    file.read_exact(&mut start).ok()?;
    is_tiff(&start).then_some((path, file))
}

/// A pixel that is missing from any band of a [`mask`] is left out.
pub(super) fn valid_pixels(mask: &Description) -> Array3<bool> {
    with_values!(&mask.samples, array => {
        array.slice_axis(Axis(0), (..1).into()).fold_axis(Axis(3), true, |&all, &own| all & (own > Default::default()))
    })
}

/// A note on each that says where the image lies or what its values mean. A world file or a .prj does not
/// count if the image `has_a_place` of its own.
pub(super) fn unread(path: &Path, has_a_place: bool) -> Vec<String> {
    let note = |path: &Path, content: String| {
        format!("{} is not read, so the results lack its {content}", path.display())
    };
    let auxiliary = beside(path, ".aux.xml");
    let mut notes =
        Vec::from_iter(auxiliary_content(&auxiliary).map(|content| note(&auxiliary, content)));

    let extension = path.extension().unwrap_or_default().to_string_lossy();
    let ends = String::from_iter(
        [extension.chars().next(), extension.chars().last()].into_iter().flatten(),
    );
    let placing = [ends + "w", format!("{extension}w"), "wld".into(), "tab".into(), "rpb".into()];
    let find = |extension: &str| {
        [extension.to_lowercase(), extension.to_uppercase()]
            .into_iter()
            .map(|own| path.with_extension(own))
            .find(|path| path.is_file())
    };
    if !has_a_place {
        notes.extend(
            placing
                .iter()
                .find_map(|extension| find(extension))
                .map(|path| note(&path, "place on the map".into())),
        );
        notes.extend(
            find("prj")
                .map(|path| note(&path, system(&fs::read_to_string(&path).unwrap_or_default()))),
        );
    }
    notes
}

/// What of note GDAL's auxiliary file holds. Most hold only statistics.
fn auxiliary_content(path: &Path) -> Option<String> {
    let text = fs::read_to_string(path).ok()?;
    let document = roxmltree::Document::parse(&text).ok()?;
    let mut parts =
        Vec::from_iter(document.descendants().filter_map(|node| match node.tag_name().name() {
            "SRS" | "WKT" => Some(system(node.text()?)),
            "GeoTransform" | "GCPList" => Some("place on the map".into()),
            "NoDataValue" => Some("no-data value".into()),
            "Scale" | "Offset" => Some("calibration".into()),
            _ => None,
        }));
    parts.sort();
    parts.dedup();
    (!parts.is_empty()).then(|| parts.join(" and "))
}

/// Well-known text starts with the system's name, in quotes.
fn system(definition: &str) -> String {
    format!("coordinate system {:?}", definition.split('"').nth(1).unwrap_or(definition).trim())
}
