//! Follows a bright disc through a camera's frames, with one buffer for all their labels.

use modeseg::ndarray::ArrayD;
use modeseg::{Channels, Control, Measurements, Raster, Segmenter, SupTree};

const WIDTH: usize = 320;
const HEIGHT: usize = 240;

/// Stands in for a camera that gives 12-bit frames.
fn capture(time: usize, frame: &mut [u16]) {
    for (index, sample) in frame.iter_mut().enumerate() {
        let (y, x) = (index / WIDTH, index % WIDTH);
        let in_disc = y.abs_diff(120).pow(2) + x.abs_diff(60 + 25 * time).pow(2) < 900;
        *sample = if in_disc { 2500 } else { 600 } + (index * 7919 % 101) as u16;
    }
}

fn main() -> modeseg::Result<()> {
    let (method, control) = (SupTree::new(), Control::new());
    let (mut frame, mut labels) = (vec![0; HEIGHT * WIDTH], ArrayD::zeros(vec![HEIGHT, WIDTH]));
    for time in 0..8 {
        capture(time, &mut frame);
        // With one declared range, a contrast means the same in every frame.
        let raster = Raster::from_slice(&frame, WIDTH, HEIGHT, WIDTH, Channels::Grey)?
            .with_range(0.0, 4095.0)?;
        method.segment_into(&raster, labels.view_mut(), &control)?;

        for region in Measurements::of(&labels, &raster, &control)? {
            if region.mean()[0] > 2000.0 {
                println!("frame {time}: {} pixels at {:.1?}", region.pixels(), region.centroid());
            }
        }
    }
    Ok(())
}
