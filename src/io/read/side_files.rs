//! The files that GDAL and its kin keep beside a raster.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use ndarray::{Array2, Axis};

use super::source::is_tiff;
use crate::io::description::{Description, with_values};

/// `path` with `suffix` after its extension.
pub(in crate::io) fn beside(path: &Path, suffix: &str) -> PathBuf {
    [path.as_os_str(), suffix.as_ref()].join("".as_ref()).into()
}

pub(in crate::io) fn mask(path: &Path) -> Option<(PathBuf, File)> {
    let (path, mut start) = (beside(path, ".msk"), [0; 4]);
    let mut file = File::open(&path).ok()?;
    file.read_exact(&mut start).ok()?;
    is_tiff(&start).then_some((path, file))
}

/// A pixel that is missing from any band of a [`mask`] is left out.
pub(in crate::io) fn valid_pixels(mask: &Description) -> Array2<bool> {
    with_values!(&mask.samples, array => {
        array.index_axis(Axis(0), 0).fold_axis(Axis(2), true, |&all, &own| all & (own > Default::default()))
    })
}

/// A note on each that says where the image lies or what its values mean. A world file or a .prj counts
/// only unless the image `has_a_place` of its own.
pub(in crate::io) fn unread(path: &Path, has_a_place: bool) -> Vec<String> {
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
