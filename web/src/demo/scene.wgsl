// The points and the camera, which the compute steps and the drawing share.

struct View {
    // The camera's turn about the vertical axis, in radians.
    angle: f32,
    // Points that are nearer than this depth are cut away.
    nearest: f32,
    // The canvas's width over its height.
    aspect: f32,
    // A point's radius, in the scene's units.
    radius: f32,
}

struct Point {
    position: vec3f,
    // Four bytes of red, green, blue and alpha.
    colour: u32,
}

@group(0) @binding(0) var<uniform> view: View;

const TAU = 6.2831853;
const CAMERA_DISTANCE = 10.0;
const CAMERA_TILT = 0.5;
const FOCAL_LENGTH = 2.7;

// Gives x to the right, y upwards, and the depth.
fn from_camera(position: vec3f) -> vec3f {
    let x = cos(view.angle) * position.x + sin(view.angle) * position.z;
    let z = cos(view.angle) * position.z - sin(view.angle) * position.x;
    let y = cos(CAMERA_TILT) * position.y + sin(CAMERA_TILT) * z;
    let depth = cos(CAMERA_TILT) * z - sin(CAMERA_TILT) * position.y + CAMERA_DISTANCE;
    return vec3(x, y, depth);
}

// The screen runs from -1 to 1 along each axis.
fn on_screen(seen: vec3f) -> vec2f {
    return FOCAL_LENGTH * seen.xy / seen.z / vec2(view.aspect, 1);
}
