//! Runs each shader of this folder on wgpu, and checks it against the host:
//! `cargo run --example gallery`.

#[path = "../host/mod.rs"]
mod host;

use bytemuck::cast_slice;
use host::{Gpu, Pass, Result};

const ROWS: usize = 4;

/// Says whether the device agreed with the host.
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

fn random(count: usize) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..count).map(|_| rng.u32(..)).collect()
}

/// Sixteenths, from `least` to 16 more.
fn floats(count: usize, least: f32) -> Vec<f32> {
    random(count).into_iter().map(|word| least + (word % 256) as f32 / 16.0).collect()
}

fn by_rows(gpu: &Gpu, source: &str, input: &[u32], output_words: usize) -> Result<Vec<u32>> {
    gpu.run(source, &[input, &vec![0; output_words]], &[Pass::new("main", ROWS as u32, &[0, 1])])
}

fn is_close(found: &[u32], expected: impl Iterator<Item = f64>) -> bool {
    let ratios = found.iter().zip(expected).map(|(bits, x)| f64::from(f32::from_bits(*bits)) / x);
    ratios.filter(|ratio| (ratio - 1.0).abs() < 1e-4).count() == found.len()
}

fn online_softmax(gpu: &Gpu) -> Result<bool> {
    let logits = floats(ROWS * 1000, 90.0);
    let found =
        by_rows(gpu, include_str!("online_softmax.wgsl"), cast_slice(&logits), logits.len())?;
    let weights: Vec<f64> = logits.iter().map(|x| f64::from(*x).exp()).collect();
    let expected =
        weights.chunks(1000).flat_map(|row| row.iter().map(|x| x / row.iter().sum::<f64>()));
    Ok(is_close(&found, expected))
}

fn welford(gpu: &Gpu) -> Result<bool> {
    let samples = floats(ROWS * 1000, 1000.0);
    let found = by_rows(gpu, include_str!("welford.wgsl"), cast_slice(&samples), 2 * ROWS)?;
    let moments = |row: &[f32]| {
        let mean = row.iter().copied().map(f64::from).sum::<f64>() / 1000.0;
        [mean, row.iter().map(|x| (f64::from(*x) - mean).powi(2)).sum::<f64>() / 1000.0]
    };
    Ok(is_close(&found, samples.chunks(1000).flat_map(moments)))
}

fn segmented_scan(gpu: &Gpu) -> Result<bool> {
    let item = |word: u32| [u32::from(word.is_multiple_of(19)), word >> 24];
    let items: Vec<[u32; 2]> = random(ROWS * 200).into_iter().map(item).collect();
    let found = by_rows(gpu, include_str!("segmented_scan.wgsl"), cast_slice(&items), items.len())?;
    let segments = items.chunks(200).flat_map(|row| row.chunk_by(|_, later| later[0] == 0));
    let sums = segments
        .flat_map(|own| (1..=own.len()).map(|end| own[..end].iter().map(|x| x[1]).sum::<u32>()));
    Ok(sums.eq(found))
}

fn top_k(gpu: &Gpu) -> Result<bool> {
    let scores = floats(ROWS * 1024, -8.0);
    let found = by_rows(gpu, include_str!("top_k.wgsl"), cast_slice(&scores), 8 * ROWS)?;
    let best = |row: &[f32]| {
        let mut columns: Vec<u32> = (0..1024).collect();
        columns.sort_by(|a, b| row[*b as usize].total_cmp(&row[*a as usize]));
        columns[..8].sort_unstable();
        columns.into_iter().take(8)
    };
    Ok(scores.chunks(1024).flat_map(best).eq(found))
}
