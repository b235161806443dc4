// The demo's own compute steps. Each invocation takes one point.

@group(0) @binding(1) var<storage, read_write> points: array<Point>;
@group(0) @binding(2) var<storage, read_write> indices: array<u32>;
@group(0) @binding(3) var<storage, read_write> flags: array<u32>;
@group(0) @binding(4) var<storage> kept: u32;
@group(0) @binding(5) var<storage> visible: array<u32>;
@group(0) @binding(6) var<storage, read_write> depths: array<f32>;
@group(0) @binding(7) var<storage, read_write> draw_arguments: vec4u;

const TUBE_RADIUS = 0.62;
const VERTICES_PER_POINT = 6u;

// A trefoil knot.
fn knot(along: f32) -> vec3f {
    return vec3(sin(along) + 2 * sin(2 * along), cos(along) - 2 * cos(2 * along), -1.2 * sin(3 * along));
}

// Spreads the points evenly over a tube around the knot, with no order among them.
@compute @workgroup_size(128)
fn scatter_points(@builtin(global_invocation_id) id: vec3u) {
    // These multipliers are 2^32 over the plastic number and over its square, which leave no clumps.
    let fractions = vec2f(id.x * vec2(3242174889u, 2447445413u)) / 4294967296.0;
    let along = TAU * fractions.x;
    let around = TAU * fractions.y;
    let tangent = normalize(knot(along + 0.01) - knot(along - 0.01));
    let side = normalize(cross(tangent, vec3(0, 0, 1)));
    let outwards = cos(around) * side + sin(around) * cross(tangent, side);
    let hue = 0.58 + 0.42 * cos(along + vec3(0, 2.1, 4.2));
    let light = 0.66 + 0.34 * dot(outwards, normalize(vec3(-0.3, 1, -0.5)));
    points[id.x] = Point(knot(along) + TUBE_RADIUS * outwards, pack4x8unorm(vec4(hue * light, 1)));
    indices[id.x] = id.x;
}

@compute @workgroup_size(128)
fn cull(@builtin(global_invocation_id) id: vec3u) {
    let seen = from_camera(points[id.x].position);
    let is_on_screen = all(abs(on_screen(seen)) < vec2(1.05));
    flags[id.x] = u32(seen.z >= view.nearest && is_on_screen);
}

@compute @workgroup_size(128)
fn measure_depths(@builtin(global_invocation_id) id: vec3u) {
    if id.x == 0 {
        draw_arguments = vec4(VERTICES_PER_POINT * kept, 1, 0, 0);
    }
    if id.x < kept {
        depths[id.x] = from_camera(points[visible[id.x]].position).z;
    }
}
