//! Runs each shader of this folder on wgpu, and checks it against the host:
//! `cargo run --example gallery`.

#[path = "../host/mod.rs"]
mod host;

use bytemuck::cast_slice;
use host::{Gpu, Result};

/// Every shader gives one row of its input to each workgroup.
const ROWS: usize = 4;

/// Runs a shader, and returns whether the device agreed with the host.
type Example = fn(&Gpu) -> Result<bool>;

fn main() -> Result<()> {
    let examples: [(&str, Example); 4] = [
        ("online softmax", online_softmax),
        ("Welford's variance", welford),
        ("segmented scan", segmented_scan),
        ("top-k", top_k),
    ];
    let gpu = Gpu::open()?;
    for (name, example) in examples {
        if !example(&gpu)? {
            return Err(format!("{name}: wrong").into());
        }
        println!("{name}: right");
    }
    Ok(())
}

fn random_words(count: usize) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..count).map(|_| rng.u32(..)).collect()
}

/// Random multiples of 1/16, from `minimum` up to `minimum + 16`.
fn random_floats(count: usize, minimum: f32) -> Vec<f32> {
    random_words(count).into_iter().map(|word| minimum + (word % 256) as f32 / 16.0).collect()
}

/// Links a shader, and runs it with one workgroup for each row.
fn run_rows(gpu: &Gpu, source: &str, input: &[u32], output_words: usize) -> Result<Vec<u32>> {
    let shader = gpu.link(source)?;
    gpu.run(&shader, ROWS as u32, input, output_words)
}

/// Whether the device's floats match the host's, to a relative error of 0.01%.
fn is_close(actual: &[f32], expected: &[f64]) -> bool {
    const TOLERANCE: f64 = 1e-4;
    let mut pairs = actual.iter().zip(expected);
    actual.len() == expected.len()
        && pairs.all(|(&actual, expected)| (f64::from(actual) / expected - 1.0).abs() < TOLERANCE)
}

fn online_softmax(gpu: &Gpu) -> Result<bool> {
    const COLUMNS: usize = 1000;
    // These overflow `exp` in 32 bits, unless the shader subtracts the row's maximum first.
    let logits = random_floats(ROWS * COLUMNS, 90.0);
    let source = include_str!("online_softmax.wgsl");
    let actual = run_rows(gpu, source, cast_slice(&logits), logits.len())?;

    let mut expected = Vec::new();
    for row in logits.chunks(COLUMNS) {
        let weights: Vec<f64> = row.iter().map(|&logit| f64::from(logit).exp()).collect();
        let total: f64 = weights.iter().sum();
        expected.extend(weights.iter().map(|weight| weight / total));
    }
    Ok(is_close(cast_slice(&actual), &expected))
}

fn welford(gpu: &Gpu) -> Result<bool> {
    const COLUMNS: usize = 1000;
    // The mean is large beside the variance, so a plain sum of squares would lose its precision.
    let samples = random_floats(ROWS * COLUMNS, 1000.0);
    let actual = run_rows(gpu, include_str!("welford.wgsl"), cast_slice(&samples), 2 * ROWS)?;

    let mut expected = Vec::new();
    for row in samples.chunks(COLUMNS) {
        let row: Vec<f64> = row.iter().copied().map(f64::from).collect();
        let mean = row.iter().sum::<f64>() / COLUMNS as f64;
        let squared_deviations: f64 = row.iter().map(|sample| (sample - mean).powi(2)).sum();
        let variance = squared_deviations / COLUMNS as f64;
        expected.extend([mean, variance]);
    }
    Ok(is_close(cast_slice(&actual), &expected))
}

fn segmented_scan(gpu: &Gpu) -> Result<bool> {
    const COLUMNS: usize = 200;
    const MEAN_SEGMENT_LENGTH: u32 = 19;
    // Each pair of words is one `Item` of the shader.
    let mut items: Vec<[u32; 2]> = Vec::new();
    for word in random_words(ROWS * COLUMNS) {
        let starts_segment = word.is_multiple_of(MEAN_SEGMENT_LENGTH);
        let value = word >> 24;
        items.push([u32::from(starts_segment), value]);
    }
    let source = include_str!("segmented_scan.wgsl");
    let actual = run_rows(gpu, source, cast_slice(&items), items.len())?;

    let mut expected = Vec::new();
    for row in items.chunks(COLUMNS) {
        let mut sum = 0;
        for &[starts_segment, value] in row {
            if starts_segment != 0 {
                sum = 0;
            }
            sum += value;
            expected.push(sum);
        }
    }
    Ok(actual == expected)
}

fn top_k(gpu: &Gpu) -> Result<bool> {
    const COLUMNS: usize = 1024;
    const K: usize = 8;
    let scores = random_floats(ROWS * COLUMNS, -8.0);
    let actual = run_rows(gpu, include_str!("top_k.wgsl"), cast_slice(&scores), K * ROWS)?;

    let mut expected = Vec::new();
    for row in scores.chunks(COLUMNS) {
        // The sort is stable, so the lower column wins a tie.
        let mut columns: Vec<u32> = (0..COLUMNS as u32).collect();
        columns.sort_by(|&a, &b| row[b as usize].total_cmp(&row[a as usize]));
        // The shader returns the winners in column order, not by score.
        columns.truncate(K);
        columns.sort_unstable();
        expected.extend(columns);
    }
    Ok(actual == expected)
}
