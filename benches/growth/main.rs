//! Measures inputs of awkward shapes at one and at ten times their size, and prints a Markdown
//! table. Ten times the input should cost no more than about ten times the time and space.
//!
//!     cargo bench --bench growth -- [SHAPE...] [--scale 0.1] [--binary PATH]
//!
//! It makes its own inputs. CPU time and memory are read from /proc, so it needs Linux.
#![allow(clippy::unwrap_used, clippy::expect_used)]

mod home;
mod inputs;
mod shapes;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

use home::{Cost, Home};
use shapes::Shape;

const GROWTH: usize = 10;
const MEGABYTE: f64 = 1e6;

#[derive(Parser)]
struct Options {
    /// What to measure [default: every shape]
    shapes: Vec<Shape>,
    /// Multiplies every size
    #[arg(long, default_value_t = 1.0)]
    scale: f64,
    /// The `sessions` to measure
    #[arg(long, default_value = env!("CARGO_BIN_EXE_sessions"))]
    binary: PathBuf,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

/// Both figures and their ratio. A dash stands for what was too small to measure.
fn compared(small: f64, large: f64, decimals: usize) -> String {
    let ratio = if small > 0.0 {
        format!("{:.1}", large / small)
    } else {
        "-".into()
    };
    format!("{small:.decimals$} → {large:.decimals$} | {ratio}")
}

fn print_row(sizes: &str, small: &Cost, large: &Cost) {
    let megabytes =
        |small: u64, large: u64| compared(small as f64 / MEGABYTE, large as f64 / MEGABYTE, 1);
    let wall = compared(small.wall_seconds, large.wall_seconds, 3);
    let cpu = compared(small.cpu_seconds, large.cpu_seconds, 2);
    let memory = megabytes(small.peak_bytes, large.peak_bytes);
    let written = match small.written_bytes.zip(large.written_bytes) {
        Some((small, large)) => megabytes(small, large),
        None => " | ".into(),
    };
    println!(
        "| {sizes} | {} | {wall} | {cpu} | {memory} | {written} |",
        large.what
    );
}

fn main() {
    let mut options = Options::parse();
    if options.shapes.is_empty() {
        options.shapes = Shape::value_variants().to_vec();
    }
    let binary = options
        .binary
        .canonicalize()
        .expect("there is no such binary");
    println!(
        "| Input | Measured | Time, s | Ratio | CPU, s | Ratio | Peak memory, MB | Ratio | Written, MB | Ratio |"
    );
    println!("|---|---|---|---|---|---|---|---|---|---|");
    for shape in options.shapes {
        let plan = shape.plan();
        let small = ((plan.size as f64 * options.scale) as usize).max(1);
        let large = small * GROWTH;
        let small_costs = (plan.measure)(&Home::new(&binary), small);
        let large_costs = (plan.measure)(&Home::new(&binary), large);
        let sizes = format!("{small} → {large} {}", plan.unit);
        for (small, large) in small_costs.iter().zip(&large_costs) {
            print_row(&sizes, small, large);
        }
    }
}
