//! Picking and drawing regions. `src/properties/products.rs` checks the rest against definitions.

mod common;

use common::message;
use modeseg::ndarray::{Array3, array};
use modeseg::{Classes, Raster};

#[test]
fn masks_and_merges_need_real_regions() {
    let regions = Classes::from_labels(&array![[4, 5, 0, 6]], Some(0)).unwrap().connected();
    assert_eq!(regions.mask(2).unwrap(), array![[false, true, false, false]].into_dyn());
    assert!(message(regions.mask(4)).contains("from 0 to 3"));
    for pair in [(2, 3), (2, 0), (1, 1), (1, 9)] {
        assert!(message(regions.merge([pair])).contains(&format!("{pair:?}")));
    }
}

#[test]
fn any_number_of_bands_shows_in_rgb() {
    let shown = |bands: usize| {
        let pixels =
            Array3::from_shape_fn((1, 2, bands), |(_, x, band)| [100 * band as u16 + 100, 9][x]);
        let raster =
            Raster::bands(&pixels).unwrap().with_nodata(9.0).with_range(0.0, 2550.0).unwrap();
        raster.to_rgb().into_iter().collect::<Vec<_>>()
    };
    for (bands, color) in
        [(1, [10, 10, 10]), (2, [10, 20, 10]), (4, [10, 20, 30]), (6, [55, 35, 15])]
    {
        assert_eq!(shown(bands), [color, [0; 3]].concat());
    }
}

#[test]
fn a_large_region_is_not_absorbed_for_being_masked() {
    let labels = array![[1_u8, 1, 1, 1, 2, 2, 2, 2, 3]];
    let regions = Classes::from_labels(&labels, None).unwrap().connected();
    let mask = array![[false, false, false, true, true, true, true, true, true]];
    let absorbed =
        regions.absorb_small(&Raster::grey(&labels).unwrap().with_mask(&mask).unwrap(), 3);
    assert_eq!(absorbed.unwrap().as_slice(), [1, 1, 1, 1, 2, 2, 2, 2, 2]);
}
