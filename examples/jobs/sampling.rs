//! Samples a token from each row of a language model's logits, with top-k and then top-p.

use crate::gpu::{Gpu, Result};
use spirv_group::{Algorithm, Element, Operator, Request};
use spirv_group_algorithms::Argument::{Buffer, Count};

const ROWS: u32 = 8;
const VOCABULARY: u32 = 150_000;
const K: u32 = 40;
/// Only the likeliest tokens that together have this share of the probability may be drawn.
const P: f32 = 0.9;
const TEMPERATURE: f32 = 0.7;

/// A token's weight. Each row's first logit is its greatest, so this cannot overflow.
const WEIGH: &str = "
    @group(1) @binding(0) var<storage> best: array<f32>;
    fn load(i: u32) -> f32 { return exp((best[i] - best[i / K * K]) / TEMPERATURE); }";
/// The least of these in a row is the weight of the tokens that may be drawn.
const CUT: &str = "
    @group(1) @binding(0) var<storage> sums: array<f32>;
    fn load(i: u32) -> f32 {
        let total = sums[i / K * K + K - 1];
        return select(total, sums[i], sums[i] >= P * total);
    }";
/// Folds each row to its first token whose running weight reaches the row's random share.
const DRAW: &str = "
    @group(1) @binding(0) var<storage> sums: array<f32>;
    @group(1) @binding(1) var<storage> nucleus: array<f32>;
    @group(1) @binding(2) var<storage> random: array<f32>;
    @group(1) @binding(3) var<storage> tokens: array<u32>;
    fn load(i: u32) -> u32 {
        return select(identity(), tokens[i], sums[i] >= random[i / K] * nucleus[i / K]);
    }
    fn identity() -> u32 { return 0xffffffff; }
    fn combine(a: u32, b: u32) -> u32 { return select(a, b, a == identity()); }";

/// A request for rows of K.
fn on_best(algorithm: Algorithm, element: Element, source: &str) -> Request {
    let mut request = Request::new(algorithm, element, ROWS * K);
    request.row_length = Some(K);
    request.source =
        Some(format!("const K = {K}; const P = {P}; const TEMPERATURE = {TEMPERATURE}; {source}"));
    request
}

pub fn run(gpu: &Gpu) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(3);
    let scores: Vec<f32> = (0..ROWS * VOCABULARY).map(|_| -(1.0 - rng.f32()).ln()).collect();
    let shares: Vec<f32> = (0..ROWS).map(|_| rng.f32()).collect();

    let logits = gpu.upload(&scores);
    let random = gpu.upload(&shares);
    let best = gpu.allocate(ROWS * K);
    let tokens = gpu.allocate(ROWS * K);
    let sums = gpu.allocate(ROWS * K);
    let nucleus = gpu.allocate(ROWS);
    let drawn = gpu.allocate(ROWS);
    let mut encoder = gpu.device.create_command_encoder(&Default::default());

    let mut top_k = Request::new(Algorithm::TopK, Element::F32, ROWS * VOCABULARY);
    top_k.k = Some(K);
    top_k.row_length = Some(VOCABULARY);
    let arguments = [
        ("count", Count(ROWS * VOCABULARY)),
        ("keys", Buffer(&logits)),
        ("top_keys", Buffer(&best)),
        ("top_indices", Buffer(&tokens)),
    ];
    gpu.record(&mut encoder, &top_k, &arguments)?;

    let count = ("count", Count(ROWS * K));
    let weigh = on_best(Algorithm::Scan, Element::F32, WEIGH);
    gpu.record(&mut encoder, &weigh, &[count, ("best", Buffer(&best)), ("output", Buffer(&sums))])?;

    let mut cut = on_best(Algorithm::Reduce, Element::F32, CUT);
    cut.operator = Some(Operator::Min);
    let arguments = [count, ("sums", Buffer(&sums)), ("output", Buffer(&nucleus))];
    gpu.record(&mut encoder, &cut, &arguments)?;

    let arguments = [
        count,
        ("sums", Buffer(&sums)),
        ("nucleus", Buffer(&nucleus)),
        ("random", Buffer(&random)),
        ("tokens", Buffer(&tokens)),
        ("output", Buffer(&drawn)),
    ];
    gpu.record(&mut encoder, &on_best(Algorithm::Reduce, Element::U32, DRAW), &arguments)?;
    gpu.queue.submit([encoder.finish()]);

    let rows = scores.chunks(VOCABULARY as usize).zip(shares);
    let expected: Vec<u32> = rows.map(|(row, share)| sample_on_host(row, share)).collect();
    let drawn = gpu.read(&drawn)?;
    if drawn != expected {
        return Err(format!("the tokens are {drawn:?}, and should be {expected:?}").into());
    }
    println!("sampling: drew the tokens {drawn:?}");
    Ok(())
}

fn sample_on_host(logits: &[f32], share: f32) -> u32 {
    let mut best: Vec<(u32, f32)> = (0..).zip(logits.iter().copied()).collect();
    best.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    best.truncate(K as usize);

    let mut total = 0.0;
    let mut sums = Vec::new();
    for (_, logit) in &best {
        total += ((logit - best[0].1) / TEMPERATURE).exp();
        sums.push(total);
    }
    let first_reaching = |weight: f32| sums.partition_point(|sum| *sum < weight);
    let nucleus = sums[first_reaching(P * total)];
    best[first_reaching(share * nucleus)].0
}
