// Copies the last words of one binding to the last words of another, as many as the shorter has.
// A binding starts at an aligned offset, so this is how a recorder reaches a range that does not.

@group(0) @binding(0) var<storage> source: array<u32>;
@group(0) @binding(1) var<storage, read_write> destination: array<u32>;

@compute @workgroup_size(64)
fn copy(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    let words = min(arrayLength(&source), arrayLength(&destination));
    let source_start = arrayLength(&source) - words;
    let destination_start = arrayLength(&destination) - words;
    for (var word = id.x; word < words; word += 64u * workgroups.x) {
        destination[destination_start + word] = source[source_start + word];
    }
}
