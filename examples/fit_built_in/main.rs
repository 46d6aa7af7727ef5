//! Fits the built-in models, and writes them into `src/tree/model/built_in/`.
//!
//! Usage: `fit_built_in DATA [SUBJECT...]`. `docs/models.md` describes the data folder.

mod scenes;
mod sets;
mod source;

use std::path::Path;

use modeseg::{Control, Model, Subject};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    let mut args = std::env::args().skip(1);
    let data = args.next().ok_or("usage: fit_built_in DATA [SUBJECT...]")?;
    let mut subjects = args.map(|name| name.parse()).collect::<modeseg::Result<Vec<Subject>>>()?;
    if subjects.is_empty() {
        subjects = vec![Subject::Photo, Subject::Blobs, Subject::Membranes, Subject::Graphics];
    }
    for subject in subjects {
        let pictures = sets::training(subject, &|set| sets::read(Path::new(&data), set, "train"))?;
        let examples = pictures.iter().map(sets::Labelled::example).collect::<Result<Vec<_>>>()?;
        let model = Model::fit_with(&examples, subject, &Control::new())?;
        let path = format!("{}/src/tree/model/built_in/{subject}.rs", env!("CARGO_MANIFEST_DIR"));
        std::fs::write(&path, source::of(&model)?)?;
        println!("{path}: from {} pictures", examples.len());
    }
    Ok(())
}
