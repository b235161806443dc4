// Draws each point as a soft disc. There is no depth buffer, so only the order makes the picture right.

@group(0) @binding(1) var<storage> points: array<Point>;
@group(0) @binding(5) var<storage> visible: array<u32>;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) from_centre: vec2f,
    @location(1) colour: vec3f,
}

const CORNERS = array(vec2f(-1, -1), vec2f(1, -1), vec2f(-1, 1), vec2f(-1, 1), vec2f(1, -1), vec2f(1, 1));

@vertex
fn place_corner(@builtin(vertex_index) vertex: u32) -> Corner {
    let point = points[visible[vertex / 6]];
    let from_centre = CORNERS[vertex % 6];
    let seen = from_camera(point.position) + vec3(view.radius * from_centre, 0);
    return Corner(vec4(on_screen(seen), 0, 1), from_centre, unpack4x8unorm(point.colour).rgb);
}

@fragment
fn shade(corner: Corner) -> @location(0) vec4f {
    let alpha = 1 - smoothstep(0.6, 1.0, length(corner.from_centre));
    return vec4(alpha * corner.colour, alpha);
}
