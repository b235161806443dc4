//! Emitted WGSL, through wgpu, against the oracle.

#[expect(dead_code, reason = "its `main` runs as a program")]
#[path = "../../../examples/compact.rs"]
mod compact;

use crate::support::*;
use spirv_group::{Format, Options, SubgroupOps as Ops};
use spirv_group_builtins::{Model, Scalar, Scope};
use spirv_group_conform::{
    backend::Fault,
    case::{Flavour, Program, Trial, inputs::Pattern},
    runner::{self, matrix},
};

#[test]
fn emitted_wgsl_matches_the_oracle() {
    let opened = compact::open()
        .ok()
        .filter(|(device, _)| device.features().contains(wgpu::Features::SUBGROUP));
    let Some((device, queue)) = required("a wgpu device with subgroups", opened) else { return };
    let targets = [
        (Scope::Workgroup, None, 1),
        (Scope::Subgroup, None, 1),
        (Scope::Workgroup, Some(Ops::empty()), 5),
        (Scope::Subgroup, Some(Ops::SHUFFLE), 5),
    ];
    for (scope, ops, stride) in targets {
        let mut calls = matrix::collectives(Model::Shader, scope);
        // The test modules' own packing of other types does not translate; WGSL forbids divergence.
        calls.retain(|call| call.ty.scalar.is_plain() && !Program::may_diverge(call));
        let calls: Vec<_> = calls.into_iter().step_by(stride).collect();
        for (turn, calls) in calls.chunks(12).enumerate() {
            // A subgroup case writes out its lane, which naga allows only in one row.
            let shape = [[100, 1, 1], [256, 1, 1], [5, 3, 2]]
                [turn % if scope == Scope::Workgroup { 3 } else { 2 }];
            let patterns = Pattern::usual(30, &mut fastrand::Rng::with_seed(1));
            let trial = Trial {
                program: Program::new(Flavour::Shader, calls.to_vec(), None),
                shape,
                patterns,
                seed: 1,
            };
            let mut options = Options::default();
            (options.emit, options.target.subgroup_ops) = (Format::Wgsl, ops);
            let linked = trial.link(&options).unwrap();
            let verdicts =
                runner::execute(&trial, &trial.job(&linked, &options), &options, &mut |job| {
                    compact::dispatch(
                        &device,
                        &queue,
                        linked.text.as_ref().unwrap(),
                        [&job.input, &job.output],
                        job.groups,
                    )
                    .map_err(|error| Fault(error.to_string()))
                });
            for (call, verdict) in calls.iter().zip(verdicts.unwrap()) {
                assert_eq!(verdict, None, "{call} with {ops:?} at {shape:?}");
            }
        }
    }
}

#[test]
fn emitted_wgsl_carries_halves_and_64_bit_integers() {
    let wanted =
        wgpu::Features::SUBGROUP | wgpu::Features::SHADER_F16 | wgpu::Features::SHADER_INT64;
    let opened = compact::open().ok().filter(|(device, _)| device.features().contains(wanted));
    let Some((device, queue)) = required("a wgpu device with f16 and i64", opened) else { return };
    let values: Vec<u32> = (0..100).map(|i| 30 - i * 7 % 23).collect();
    let expected: Vec<u32> =
        (0..100).map(|i| values[..i].iter().min().map_or(99, |least| *least)).collect();
    // WGSL has no 64-bit integers of its own, and so no stub for them: this one is for OpGroupUMin.
    let wide_stub =
        "fn wide(x: u64) -> u64 { var marker = vec2u(0x53475250u, 0x22010bu); return x; }";
    for (scalar, result) in [
        (Scalar::F16, "u32(min(workgroupExclusiveMin(f16(a[i])), 99h))"),
        (Scalar::I64, "min(u32(wide(u64(a[i]) << 31u) >> 31u), 99u)"),
    ] {
        let source = format!(
            "enable f16; @group(0) @binding(0) var<storage> a: array<u32>; @group(0) @binding(1) var<storage, read_write> b: array<u32>;
             @compute @workgroup_size(100) fn main(@builtin(local_invocation_index) i: u32) {{ b[i] = {result}; }} {wide_stub}"
        );
        let mut options = Options::default();
        options.emit = Format::Wgsl;
        let wgsl = spirv_group::link_wgsl(&source, "a.wgsl", &options).unwrap().text.unwrap();
        assert_eq!(
            compact::dispatch(&device, &queue, &wgsl, [&values, &[0; 100]], 1).unwrap(),
            expected,
            "{scalar}"
        );
    }
}

#[test]
fn a_shuffle_network_runs_in_a_workgroup_of_several_rows() {
    let opened = compact::open()
        .ok()
        .filter(|(device, _)| device.features().contains(wgpu::Features::SUBGROUP));
    let Some((device, queue)) = required("a wgpu device with subgroups", opened) else { return };
    let source = "
        @group(0) @binding(0) var<storage> a: array<u32>;
        @group(0) @binding(1) var<storage, read_write> b: array<u32>;
        @compute @workgroup_size(10, 10) fn main(@builtin(local_invocation_index) i: u32) {
            b[i] = subgroupInclusiveMax(a[i]) + 1000 * subgroupMin(i);
        }";
    let mut options = Options::default();
    options.emit = Format::Wgsl;
    let wgsl = spirv_group::link_wgsl(source, "a.wgsl", &options).unwrap().text.unwrap();
    let values: Vec<u32> = (0..100).map(|i| i * 7 % 23).collect();
    let output = compact::dispatch(&device, &queue, &wgsl, [&values, &[0; 100]], 1).unwrap();
    for (i, result) in output.iter().enumerate() {
        assert_eq!(Some(&(result % 1000)), values[*result as usize / 1000..=i].iter().max());
    }
}

#[test]
fn the_compaction_example_runs() {
    if required("a wgpu device", compact::open().ok()).is_some() {
        let expected: Vec<i32> = (0..100)
            .map(|i| i * 7 % 23 - 15)
            .filter(|x| *x > 0)
            .chain([0; 100])
            .take(100)
            .collect();
        let example = std::path::Path::new(CONFORM).with_file_name("examples/compact");
        assert_eq!(Workshop::new().sh(example.to_str().unwrap()), format!("{expected:?}\n"));
    }
}
