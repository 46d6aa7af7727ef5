//! Units as ImageJ and OME spell them.

const PREFIXES: [(&str, f64); 13] = [
    ("", 1.0),
    ("k", 1e3),
    ("h", 1e2),
    ("da", 1e1),
    ("d", 1e-1),
    ("c", 1e-2),
    ("m", 1e-3),
    ("u", 1e-6),
    ("\u{b5}", 1e-6),
    ("\u{3bc}", 1e-6),
    ("n", 1e-9),
    ("p", 1e-12),
    ("f", 1e-15),
];

fn metric(unit: &str, base: &str) -> Option<f64> {
    let prefix = unit.strip_suffix(base)?;
    PREFIXES.iter().find(|(own, _)| *own == prefix).map(|&(_, factor)| factor)
}

pub(in crate::io) fn metres(unit: &str) -> Option<f64> {
    Some(match unit.trim_end_matches('s').replace("meter", "metre").as_str() {
        "metre" => 1.0,
        "centimetre" => 1e-2,
        "millimetre" => 1e-3,
        "micron" | "micrometre" => 1e-6,
        "nanometre" => 1e-9,
        "\u{c5}" | "\u{212b}" | "A" | "angstrom" => 1e-10,
        "in" | "inch" | "inche" => 0.0254,
        "ft" => 0.3048,
        _ => metric(unit, "m")?,
    })
}

pub(in crate::io) fn seconds(unit: &str) -> Option<f64> {
    match unit {
        "min" => Some(60.0),
        "h" | "hour" | "hours" => Some(3600.0),
        "d" => Some(86_400.0),
        _ => metric(unit, "s").or(metric(unit, "sec")),
    }
}
