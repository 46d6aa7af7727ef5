//! A model as Rust source, so that the library needs no parser for its own models.

use modeseg::Model;
use serde_json::Value;

const HEAD: &str = "//! Written by the example `fit_built_in`.

#![allow(clippy::approx_constant, reason = \"the numbers are fitted\")]
";

pub fn of_chooser(stored: &Value) -> String {
    let network = network(&rounded(stored));
    format!(
        "{HEAD}\nuse super::{{Network, network}};\n\npub fn chooser() -> Network {{ {network} }}\n"
    )
}

/// To four digits, which keeps a wide network's source small.
fn rounded(value: &Value) -> Value {
    match value {
        Value::Array(values) => values.iter().map(rounded).collect(),
        Value::Object(fields) => fields.iter().map(|(key, value)| (key, rounded(value))).collect(),
        _ => value
            .as_f64()
            .and_then(|number| format!("{number:.3e}").parse().ok())
            .unwrap_or_else(|| value.clone()),
    }
}

pub fn of_model(model: &Model) -> crate::Result<String> {
    let stored = serde_json::to_value(model)?;
    let optional = |value: &Value, show: fn(&Value) -> String| match value {
        Value::Null => "None".to_owned(),
        _ => format!("Some({})", show(value)),
    };
    Ok(format!(
        "{HEAD}
use super::{{Networks, Subject, network}};

pub fn networks() -> Networks {{ Networks {{
subject: Subject::{:?},
cells: {},
borders: {},
objects: {},
}} }}
",
        model.subject(),
        optional(&stored["cells"], cells),
        network(&stored["borders"]),
        optional(&stored["objects"], network),
    ))
}

fn cells(stored: &Value) -> String {
    format!(
        "super::CellNetworks {{\nsizes: {},\nscale: {},\npixels: vec![{}],\n}}",
        numbers(&stored["sizes"]),
        network(&stored["scale"]),
        list(&stored["pixels"], ", ", network),
    )
}

fn network(stored: &Value) -> String {
    let input = |input: &Value| {
        format!(
            "({}, {}, &{})",
            input["name"],
            numbers(&input["range"]),
            numbers(&input["weights"])
        )
    };
    format!(
        "network(&[\n{}\n],\n&{},\n&[{}])",
        list(&stored["inputs"], ",\n", input),
        numbers(&stored["biases"]),
        list(&stored["outputs"], ",\n", |weights| format!("&{}", numbers(weights))),
    )
}

fn numbers(values: &Value) -> String {
    let number = |value: &Value| format!("{:?}", value.as_f64().unwrap_or_default() as f32);
    format!("[{}]", list(values, ",", number))
}

fn list(values: &Value, separator: &str, show: impl Fn(&Value) -> String) -> String {
    values.as_array().into_iter().flatten().map(show).collect::<Vec<_>>().join(separator)
}
