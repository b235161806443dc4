// The mean and variance of each row of 1,000, by Welford's method, which stays accurate
// when the mean is large.
@group(0) @binding(0) var<storage> samples: array<f32>;
@group(0) @binding(1) var<storage, read_write> means_and_variances: array<vec2f>;

const COLUMNS = 1000u;

// `m2` is the sum of the squared distances from the mean.
struct Moments { count: f32, mean: f32, m2: f32 }

fn merge(a: Moments, b: Moments) -> Moments {
    let count = a.count + b.count;
    let delta = b.mean - a.mean;
    let weight = b.count / max(count, 1);
    return Moments(count, a.mean + delta * weight, a.m2 + b.m2 + delta * delta * a.count * weight);
}

@compute @workgroup_size(128)
fn main(@builtin(workgroup_id) row: vec3u, @builtin(local_invocation_index) i: u32) {
    var partial = Moments();
    for (var column = i; column < COLUMNS; column += 128) {
        partial = merge(partial, Moments(1, samples[row.x * COLUMNS + column], 0));
    }
    let total = workgroupReduce(partial, merge, Moments());
    if i == 0 {
        means_and_variances[row.x] = vec2(total.mean, total.m2 / total.count);
    }
}
