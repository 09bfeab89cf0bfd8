//! Measures the release binary on a history, and prints a Markdown table.
//!
//!     cargo bench --bench archive -- [--megabytes 500] [--seed 1] [--corpus DIR]
//!     cargo bench --bench archive -- --real-history HOME [--model DIR]
//!
//! A generated history needs Python 3 and Rust's own documentation, from which it takes its words.
//! Ripgrep and zstd are measured too if they are on the PATH. Memory is read from /proc, so only
//! on Linux.
#![allow(clippy::unwrap_used, clippy::expect_used)]

mod bench;
mod corpus;
mod everyday;
mod search;
mod timing;

use std::path::{Path, PathBuf};

use bench::Bench;
use clap::Parser;
use corpus::Corpus;

const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

#[derive(Parser)]
struct Options {
    #[arg(long, default_value = "500")]
    megabytes: u32,
    #[arg(long, default_value = "1")]
    seed: u32,
    /// Where the generated history is, or is to be written [default: below target/]
    #[arg(long)]
    corpus: Option<PathBuf>,
    /// A real history with questions about it, which is only read
    #[arg(long, value_name = "HOME", conflicts_with = "corpus")]
    real_history: Option<PathBuf>,
    /// The folder of an embedding model, to measure search by meaning too
    #[arg(long, value_name = "DIR", requires = "real_history")]
    model: Option<PathBuf>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn import(corpus: Corpus) -> Bench {
    println!("| {} bytes | |\n|---|---|", corpus.manifest.bytes);
    let home = tempfile::tempdir_in(SCRATCH).unwrap();
    let bench = Bench { corpus, home };
    bench.import();
    bench
}

fn measure_generated(options: &Options) {
    let default = Path::new(SCRATCH).join(format!("corpus-{}-{}", options.megabytes, options.seed));
    let home = options.corpus.clone().unwrap_or(default);
    if !home.exists() {
        Corpus::generate(&home, options.megabytes, options.seed);
    }
    let bench = import(Corpus::open(home));
    bench.needles();
    bench.search();
    bench.everyday();
    bench.catch_up_with_one_line();
    bench.append();
}

fn measure_real(home: &Path, model: Option<&Path>) {
    let bench = import(Corpus::open(home.into()));
    bench.search();
    bench.questions("by words");
    bench.everyday();
    if let Some(model) = model {
        bench.meaning(model);
    }
}

fn main() {
    let options = Options::parse();
    match &options.real_history {
        Some(home) => measure_real(home, options.model.as_deref()),
        None => measure_generated(&options),
    }
}
