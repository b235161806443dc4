//! The wgpu recorder on a real device. The conformance runner's `webgpu` back end covers the plans.

use spirv_group::{Algorithm, Element, Format, Options, Program, Request};
use spirv_group_algorithms::{Argument, Recorder};
use wgpu::{BufferUsages as Usage, util::DeviceExt};

struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
}

impl Gpu {
    /// With no device the test is skipped, except in CI.
    fn open() -> Option<Self> {
        let instance = wgpu::Instance::default();
        let Ok(adapter) = pollster::block_on(instance.request_adapter(&Default::default())) else {
            assert!(std::env::var_os("CI").is_none(), "wgpu has no device");
            eprintln!("SKIPPED: wgpu has no device");
            return None;
        };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&Default::default())).unwrap();
        Some(Self { device, queue })
    }

    fn upload(&self, words: &[u32], usage: Usage) -> wgpu::Buffer {
        let contents = bytemuck::cast_slice(words);
        let descriptor = wgpu::util::BufferInitDescriptor { label: None, contents, usage };
        self.device.create_buffer_init(&descriptor)
    }

    fn storage(&self, words: &[u32]) -> wgpu::Buffer {
        self.upload(words, Usage::STORAGE | Usage::COPY_SRC)
    }

    fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder);
        self.queue.submit([encoder.finish()]);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    }

    fn read(&self, buffer: &wgpu::Buffer) -> Vec<u32> {
        let copy =
            self.upload(&vec![0; buffer.size() as usize / 4], Usage::MAP_READ | Usage::COPY_DST);
        self.submit(|encoder| {
            encoder.copy_buffer_to_buffer(buffer, 0, &copy, 0, None);
            encoder.map_buffer_on_submit(&copy, wgpu::MapMode::Read, .., drop);
        });
        bytemuck::cast_slice(&copy.get_mapped_range(..).unwrap()).to_vec()
    }
}

fn plan(request: &Request) -> Program {
    let mut options = Options::default();
    options.emit = Format::Wgsl;
    spirv_group::plan(request, &options).unwrap()
}

#[test]
fn each_count_is_seen_by_its_own_binding_across_growth() {
    let Some(gpu) = Gpu::open() else { return };
    let program = plan(&Request::new(Algorithm::Reduce, Element::U32, 10_000));
    let mut reduce = Recorder::new(&gpu.device, &program).unwrap();
    let ones = gpu.storage(&vec![1; 50_000]);
    let sums = gpu.storage(&[7; 4]);
    let bind = |reduce: &Recorder, count, word: u64| {
        reduce.bind_with(&[
            ("input", Argument::Buffer(&ones)),
            ("output", Argument::Range { buffer: &sums, offset: 4 * word, size: None }),
            ("count", Argument::Count(count)),
        ])
    };

    let mut bound = vec![bind(&reduce, 10_000, 0).unwrap(), bind(&reduce, 3, 1).unwrap()];
    let refusal = bind(&reduce, 50_000, 2).unwrap_err();
    assert_eq!(refusal.to_string(), "`count` is 50000, and `max_count` is 10000");
    reduce.resize(&[("max_count", 50_000)]).unwrap();
    bound.push(bind(&reduce, 50_000, 2).unwrap());
    gpu.submit(|encoder| {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        bound.iter().for_each(|bound| bound.encode_in(&mut pass));
    });
    assert_eq!(gpu.read(&sums), [10_000, 3, 50_000, 7]);
}

#[test]
fn ranges_of_one_buffer_serve_beside_a_sources_resource() {
    let Some(gpu) = Gpu::open() else { return };
    let mut request = Request::new(Algorithm::Compact, Element::U32, 5000);
    let source = "@group(1) @binding(2) var<uniform> least: u32;
        fn keep(x: u32) -> bool { return x >= least; }";
    request.source = Some(source.to_owned());
    let compact = Recorder::new(&gpu.device, &plan(&request)).unwrap();

    // The input is the first 5,000 words, and the count the next. The scratch is at the end.
    let scratch_start = 64 * 200;
    let mut words: Vec<u32> = (0..scratch_start + compact.scratch_bytes() as u32 / 4).collect();
    let arena = gpu.storage(&words);
    let from =
        |word: u32| Argument::Range { buffer: &arena, offset: 4 * u64::from(word), size: None };
    let least = gpu.upload(&[4990], Usage::UNIFORM);
    let bound = compact.bind_with(&[
        ("input", from(0)),
        ("count", from(5000)),
        ("kept", from(5001)),
        ("output", from(5002)),
        ("scratch", from(scratch_start)),
        ("least", Argument::Buffer(&least)),
    ]);
    gpu.submit(|encoder| bound.unwrap().encode(encoder));

    words[5001] = 10;
    words.copy_within(4990..5000, 5002);
    words.truncate(scratch_start as usize);
    assert!(gpu.read(&arena).starts_with(&words));
}

#[test]
fn errors_name_the_buffer_or_the_limit() {
    let Some(gpu) = Gpu::open() else { return };
    let mut program = plan(&Request::new(Algorithm::Reduce, Element::U32, 100));
    let reduce = Recorder::new(&gpu.device, &program).unwrap();
    let input = gpu.storage(&[0; 100]);
    let word = gpu.storage(&[0]);
    let uniform = gpu.upload(&[0], Usage::UNIFORM);
    for (name, buffer, message) in [
        ("output", &input, "`input` is also given as `output`"),
        ("output", &uniform, "`output` lacks the usage STORAGE"),
        ("colours", &word, "`colours` is not in the plan"),
        ("scratch", &word, "`output` is missing"),
    ] {
        let refusal =
            reduce.bind(&[("input", &input), ("count", &word), (name, buffer)]).unwrap_err();
        assert!(refusal.to_string().contains(message), "{refusal}");
    }

    program.plan.subgroup_operations.push("basic".to_owned());
    let refusal = Recorder::new(&gpu.device, &program).unwrap_err();
    assert_eq!(refusal.to_string(), "the plan needs `Features::SUBGROUP`, which the device lacks");
}
