//! The neural network, which turns a text's tokens into one row of numbers.

use std::path::Path;
use std::sync::Arc;

use rten::{ModelOptions, NodeId, RunOptions, ThreadPool, Value};
use serde::Deserialize;

use crate::error::{Error, Result};

/// How the rows that a network gives for the tokens become one.
#[derive(Clone, Copy)]
pub enum Pooling {
    Mean,
    FirstToken,
}

impl Pooling {
    pub fn parse(json: &[u8]) -> Result<Self> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Modes {
            pooling_mode_mean_tokens: bool,
            pooling_mode_cls_token: bool,
        }
        let modes: Modes = serde_json::from_slice(json).map_err(unusable)?;
        match (modes.pooling_mode_mean_tokens, modes.pooling_mode_cls_token) {
            (true, false) => Ok(Self::Mean),
            (false, true) => Ok(Self::FirstToken),
            _ => Err(unusable("it pools by neither the mean nor the first token")),
        }
    }
}

/// A thread to run networks on. Runs that each keep to one never wait for each other.
pub struct Core(Arc<ThreadPool>);

impl Core {
    pub fn new() -> Self {
        Self(Arc::new(ThreadPool::with_num_threads(1)))
    }
}

#[derive(Clone, Copy)]
enum Input {
    Tokens,
    AttentionMask,
    TokenTypes,
}

pub struct Network {
    graph: rten::Model,
    inputs: Vec<(NodeId, Input)>,
    output: NodeId,
    pooling: Pooling,
}

impl Network {
    pub fn load(onnx: &Path, pooling: Pooling) -> Result<Self> {
        let graph = ModelOptions::with_all_ops()
            .prepack_weights(true)
            .load_file(onnx)
            .map_err(unusable)?;
        let mut inputs = Vec::new();
        for &node in graph.input_ids() {
            let name = graph.node_info(node).and_then(|info| info.name());
            let input = match name.unwrap_or_default() {
                "input_ids" => Input::Tokens,
                "attention_mask" => Input::AttentionMask,
                "token_type_ids" => Input::TokenTypes,
                other => return Err(unusable(format!("it has the unknown input {other:?}"))),
            };
            inputs.push((node, input));
        }
        let output = graph.output_ids().first().copied();
        Ok(Self {
            output: output.ok_or_else(|| unusable("it has no output"))?,
            graph,
            inputs,
            pooling,
        })
    }

    /// Runs one text alone. A network with 8-bit weights rounds by the range of all the numbers in
    /// a batch, so a text's result would depend on the others there.
    pub fn run(&self, tokens: &[u32], core: &Core) -> Result<Vec<f32>> {
        let mut values = Vec::new();
        for &(node, input) in &self.inputs {
            let row: Vec<i32> = match input {
                Input::Tokens => tokens.iter().map(|token| token.cast_signed()).collect(),
                Input::AttentionMask => vec![1; tokens.len()],
                Input::TokenTypes => vec![0; tokens.len()],
            };
            let value = Value::from_shape([1, tokens.len()], row).map_err(unusable)?;
            values.push((node, value.into()));
        }
        let options = RunOptions::default().with_thread_pool(Some(core.0.clone()));
        let [output] = self
            .graph
            .run_n(values, [self.output], Some(options))
            .map_err(unusable)?;
        match output.into_shape_vec::<f32, 3>() {
            Ok(([1, _, width], rows)) if width > 0 => Ok(self.pool(&rows, width)),
            _ => Err(unusable("it does not give a vector for each token")),
        }
    }

    /// Only the direction matters, so a sum serves for the mean.
    fn pool(&self, rows: &[f32], width: usize) -> Vec<f32> {
        let wanted = match self.pooling {
            Pooling::Mean => usize::MAX,
            Pooling::FirstToken => 1,
        };
        let mut sums = vec![0.0; width];
        for row in rows.chunks_exact(width).take(wanted) {
            for (sum, value) in sums.iter_mut().zip(row) {
                *sum += value;
            }
        }
        sums
    }
}

pub fn unusable(cause: impl std::fmt::Display) -> Error {
    Error::damaged_input(format!("its network does not run: {cause}"), "")
}
