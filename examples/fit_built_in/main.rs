//! Fits the built-in models, and writes them into `src/tree/model/built_in/`.
//!
//! Usage: `fit_built_in DATA [SUBJECT...]`. The subject `auto` is the network that chooses among the
//! others. `docs/models.md` describes the data folder.

mod changes;
mod chooser;
mod labelled;
mod scenes;
mod sets;
mod source;

use std::path::Path;

use modeseg::{Control, Model, Subject, SupTree};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    let mut args = std::env::args().skip(1);
    let data = args.next().ok_or("usage: fit_built_in DATA [SUBJECT...]")?;
    let mut subjects = args.map(|name| name.parse()).collect::<modeseg::Result<Vec<Subject>>>()?;
    if subjects.is_empty() {
        subjects = vec![
            Subject::Photo,
            Subject::Blobs,
            Subject::Membranes,
            Subject::Graphics,
            Subject::Auto,
        ];
    }
    let mut graphics = SupTree::new().subject(Subject::Graphics);
    for subject in subjects {
        let (name, source) = match subject {
            Subject::Auto => {
                ("chooser".to_owned(), source::of_chooser(&chooser::fit(data.as_ref(), &graphics)?))
            }
            _ => {
                let model = fit(subject, data.as_ref())?;
                if subject == Subject::Graphics {
                    graphics = graphics.model(model.clone());
                }
                (subject.to_string(), source::of_model(&model)?)
            }
        };
        let path = format!("{}/src/tree/model/built_in/{name}.rs", env!("CARGO_MANIFEST_DIR"));
        std::fs::write(&path, source)?;
        println!("{path}");
    }
    Ok(())
}

fn fit(subject: Subject, data: &Path) -> Result<Model> {
    let pictures = sets::training(subject, data)?;
    let examples = pictures.iter().map(labelled::Labelled::example).collect::<Result<Vec<_>>>()?;
    Ok(Model::fit_with(&examples, subject, &Control::new())?)
}
