//! `modeseg demo`.

use std::io::Write;
use std::process::ExitCode;

use modeseg::io::Output;
use modeseg::{Mma, Raster, Segmenter, Sup, SupTree};

use crate::args::DemoArgs;
use crate::{Failure, plan, scene};

pub fn run(args: &DemoArgs) -> Result<ExitCode, Failure> {
    let methods: [(&str, &dyn Segmenter); 3] =
        [("tree", &SupTree::new()), ("sup", &Sup::new()), ("mma", &Mma::new().min_size(20))];
    let path = |name: &str| args.dir.join(format!("{name}.png"));
    std::fs::create_dir_all(&args.dir).map_err(|cause| modeseg::Error::file(&args.dir, cause))?;
    for name in methods.iter().map(|(name, _)| *name).chain(["scene"]) {
        plan::check_writable(&path(name), args.force)?;
    }

    let pixels = scene::pixels(10.0, 1);
    let raster = Raster::grey(&pixels)?;
    let output = |name| Output::new(path(name)).overwrite(args.force);
    output("scene").write_picture(&pixels, &raster)?;
    writeln!(std::io::stdout(), "scene: 6 regions under noise -> {}", path("scene").display())?;
    for (name, method) in methods {
        let regions = method.segment(&raster)?;
        output(name).write_picture(&regions.draw_means(&raster)?, &raster)?;
        writeln!(
            std::io::stdout(),
            "{name}: {} regions -> {}",
            regions.count(),
            path(name).display()
        )?;
    }
    Ok(ExitCode::SUCCESS)
}
