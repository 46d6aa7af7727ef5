//! The command line: arguments and messages only.

#![forbid(unsafe_code)]

mod args;
mod demo;
mod fit;
mod input;
mod measure;
mod method;
mod plan;
mod progress;
mod scene;
mod score;
mod segment;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

use crate::args::{Cli, Command};

/// Why a command, or one of its inputs, failed.
enum Failure {
    /// The arguments are wrong, and nothing was done.
    Usage(String),
    Work(String),
}

impl Failure {
    fn report(self) -> ExitCode {
        let (message, status) = match self {
            Self::Usage(message) => (message, 2),
            Self::Work(message) => (message, 1),
        };
        tell(&message);
        ExitCode::from(status)
    }
}

/// Writes one line to standard error. If that fails, there is nowhere to say so.
fn tell(message: &str) {
    let _ =
        writeln!(std::io::stderr(), "modeseg: {}", message.lines().collect::<Vec<_>>().join(" "));
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Work(error.to_string())
    }
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Demo(args) => demo::run(&args),
        Command::Fit(args) => fit::run(&args),
        Command::Measure(args) => measure::run(&args),
        Command::Score(args) => score::run(&args),
        Command::Segment(args) => segment::run(&args),
    };
    outcome.unwrap_or_else(Failure::report)
}
