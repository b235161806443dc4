//! Culls splats, sorts them from back to front, and draws them. Their number never leaves the GPU.

use crate::gpu::{Gpu, Result};
use spirv_group::{Algorithm, Element, Request};
use spirv_group_algorithms::Argument::{Buffer, Count, Range};

const SPLATS: u32 = 50_000;
/// The picture's width and height. Each splat covers one pixel.
const SIDE: u32 = 64;
const CAMERA_Z: f32 = 20.0;

const SCENE: &str = "
    @group(1) @binding(0) var<uniform> camera: vec4f;
    @group(1) @binding(1) var<storage> centres: array<vec4f>;
    fn depth_of(splat: u32) -> f32 { return centres[splat].z - camera.z; }";
const CULL: &str = "
    fn load(i: u32) -> f32 { return depth_of(i); }
    fn keep(depth: f32) -> bool { return depth > 0; }";
const SORT: &str = "
    @group(1) @binding(2) var<storage> visible: array<u32>;
    fn load(i: u32) -> f32 { return depth_of(visible[i]); }";
/// Paints each splat's number, counted from 1, over whatever was drawn before it.
const DRAW: &str = "
    @group(0) @binding(0) var<storage> centres: array<vec4f>;
    @group(0) @binding(1) var<storage> order: array<u32>;
    struct Point { @builtin(position) position: vec4f, @location(0) @interpolate(flat) splat: u32 }
    @vertex fn place(@builtin(instance_index) instance: u32) -> Point {
        return Point(vec4f(centres[order[instance]].xy, 0, 1), order[instance]);
    }
    @fragment fn paint(point: Point) -> @location(0) u32 { return point.splat + 1; }";

pub fn run(gpu: &Gpu) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    let pixels: Vec<u32> = (0..SPLATS).map(|_| rng.u32(..SIDE * SIDE)).collect();
    let centre = |line: u32| (2 * line + 1) as f32 / SIDE as f32 - 1.0;
    let place = |pixel: &u32| [centre(pixel % SIDE), -centre(pixel / SIDE), rng.u8(..) as f32, 1.0];
    let scene: Vec<[f32; 4]> = pixels.iter().map(place).collect();

    let camera = gpu.upload(&[0.0, 0.0, CAMERA_Z, 0.0]);
    let centres = gpu.upload(&scene);
    let visible = gpu.allocate(SPLATS);
    let depths = gpu.allocate(SPLATS);
    let order = gpu.allocate(SPLATS);
    // One vertex for each instance. The culling writes the number of instances.
    let draw = gpu.upload(&[1u32, 0, 0, 0]);
    let instances = Range { buffer: &draw, offset: 4, size: Some(4) };
    let mut encoder = gpu.device.create_command_encoder(&Default::default());

    let mut cull = Request::new(Algorithm::Compact, Element::F32, SPLATS);
    cull.indices = true;
    cull.source = Some([SCENE, CULL].concat());
    let arguments = [
        ("count", Count(SPLATS)),
        ("camera", Buffer(&camera)),
        ("centres", Buffer(&centres)),
        ("output", Buffer(&visible)),
        ("kept", instances),
    ];
    gpu.record(&mut encoder, &cull, &arguments)?;

    let mut sort = Request::new(Algorithm::Sort, Element::F32, SPLATS);
    sort.values = Some(Element::U32);
    sort.descending = true;
    // `load` reads the list of visible splats, so the sort must not change it.
    sort.keep_input = true;
    sort.source = Some([SCENE, SORT].concat());
    let arguments = [
        ("count", instances),
        ("camera", Buffer(&camera)),
        ("centres", Buffer(&centres)),
        ("visible", Buffer(&visible)),
        ("values", Buffer(&visible)),
        ("sorted_keys", Buffer(&depths)),
        ("sorted_values", Buffer(&order)),
    ];
    gpu.record(&mut encoder, &sort, &arguments)?;

    let picture = render(gpu, &mut encoder, &centres, &order, &draw);
    gpu.queue.submit([encoder.finish()]);

    // Each pixel must show its nearest visible splat, and of several as near, the last.
    let mut expected = vec![0; (SIDE * SIDE) as usize];
    for (splat, pixel) in pixels.iter().enumerate() {
        let shown = &mut expected[*pixel as usize];
        let z = scene[splat][2];
        if z > CAMERA_Z && (*shown == 0 || z <= scene[*shown as usize - 1][2]) {
            *shown = splat as u32 + 1;
        }
    }
    if gpu.read(&picture)? != expected {
        return Err("some pixel does not show its nearest splat".into());
    }
    println!("splats: {} of {SPLATS} were drawn from back to front", gpu.read(&draw)?[1]);
    Ok(())
}

/// Records an indirect draw, and gives the buffer that will hold the picture.
fn render(
    gpu: &Gpu,
    encoder: &mut wgpu::CommandEncoder,
    centres: &wgpu::Buffer,
    order: &wgpu::Buffer,
    draw: &wgpu::Buffer,
) -> wgpu::Buffer {
    let format = wgpu::TextureFormat::R32Uint;
    let size = wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 };
    let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size,
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    let pipeline = point_pipeline(&gpu.device, format);
    let bind_group = gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[
            wgpu::BindGroupEntry { binding: 0, resource: centres.as_entire_binding() },
            wgpu::BindGroupEntry { binding: 1, resource: order.as_entire_binding() },
        ],
    });

    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: &texture.create_view(&Default::default()),
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        })],
        ..Default::default()
    });
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &bind_group, &[]);
    pass.draw_indirect(draw, 0);
    // The pass must end before the encoder can record the copy.
    drop(pass);

    let picture = gpu.allocate(SIDE * SIDE);
    let layout =
        wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * SIDE), ..Default::default() };
    let destination = wgpu::TexelCopyBufferInfo { buffer: &picture, layout };
    encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, size);
    picture
}

fn point_pipeline(device: &wgpu::Device, format: wgpu::TextureFormat) -> wgpu::RenderPipeline {
    let source = wgpu::ShaderSource::Wgsl(DRAW.into());
    let module = device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[],
        },
        primitive: wgpu::PrimitiveState {
            topology: wgpu::PrimitiveTopology::PointList,
            ..Default::default()
        },
        depth_stencil: None,
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(format.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}
