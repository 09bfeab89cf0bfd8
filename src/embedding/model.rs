//! A tokenizer and a network together, on all cores.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, ScopedJoinHandle};

use super::layout::ModelFiles;
use super::network::{Core, Network, Pooling, unusable};
use super::tokenizer::Tokenizer;
use super::vector::Vector;
use crate::error::{At, Result};

pub struct Model {
    tokenizer: Tokenizer,
    network: Network,
}

impl Model {
    pub fn load(files: &ModelFiles) -> Result<Self> {
        let read = |path| std::fs::read(path).at(path);
        let pooling = match &files.pooling {
            Some(path) => Pooling::parse(&read(path)?)?,
            None => Pooling::Mean,
        };
        thread::scope(|scope| {
            let network = scope.spawn(|| Network::load(&files.network, pooling));
            let tokenizer = read(&files.tokenizer).and_then(|json| Tokenizer::parse(&json));
            Ok(Self {
                network: outcome_of(network)?,
                tokenizer: tokenizer?,
            })
        })
    }

    /// A vector for each text, in their order. A text's vector does not depend on the others.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vector>> {
        // Each thread takes the next text that is free, and keeps its index beside the vector.
        let next_index = AtomicUsize::new(0);
        let embed_until_done = || {
            let core = Core::new();
            let mut vectors = Vec::new();
            loop {
                let index = next_index.fetch_add(1, Ordering::Relaxed);
                let Some(text) = texts.get(index) else {
                    return Ok(vectors);
                };
                vectors.push((index, self.embed_one(text, &core)?));
            }
        };
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let outcomes: Vec<_> = thread::scope(|scope| {
            let threads: Vec<_> = (0..cores.min(texts.len()))
                .map(|_| scope.spawn(embed_until_done))
                .collect();
            threads.into_iter().map(outcome_of).collect()
        });
        let mut vectors = Vec::new();
        for outcome in outcomes {
            vectors.extend(outcome?);
        }
        vectors.sort_unstable_by_key(|(index, _)| *index);
        Ok(vectors.into_iter().map(|(_, vector)| vector).collect())
    }

    fn embed_one(&self, text: &str, core: &Core) -> Result<Vector> {
        let components = self.network.run(&self.tokenizer.encode(text), core)?;
        Vector::of(&components).ok_or_else(|| unusable("what it gives is no vector"))
    }
}

/// The runtime may panic on a malformed network, which must not end a search.
fn outcome_of<T>(thread: ScopedJoinHandle<Result<T>>) -> Result<T> {
    let outcome = thread.join();
    outcome.unwrap_or_else(|_| Err(unusable("it is malformed")))
}
