//! The quick conformance matrix and the examples, in each output language.

use crate::{consumers::*, support::*};
use spirv_group::Format;
use spirv_group_conform::{
    algorithms::{self, Extent},
    runner::{
        self, Chosen, Settings,
        outcome::{self, Status},
    },
};

/// Standard WGSL in a released naga, which is how Firefox and Deno compile it. It has no subgroups.
pub fn wgpu_py() -> Option<Consumer> {
    let python = existing("wgpu-py", cache().join("wgpu/bin/python"))?;
    let worker = checkout().join("conformance/workers/wgpu_py.py");
    let mut launcher = Driver::lavapipe(8)?.launcher;
    launcher.command = vec![python.into(), worker.into()];
    let info = launcher.worker().devices().unwrap().remove(0);
    let chosen = Chosen { launcher, index: 0, info, language: Format::Wgsl, compiler: None };
    Some(Consumer { name: "wgpu-py", chosen })
}

/// Every consumer. wgpu-py is among them, so the shaders must not need subgroups.
pub fn all_without_subgroups() -> Vec<Consumer> {
    Consumer::all().into_iter().chain(wgpu_py()).collect()
}

/// `least` is the number of cases that must run, so that skipping them all is no pass.
fn passes_the_quick_matrix(consumer: Option<Consumer>, least: usize) {
    let Some(consumer) = consumer else { return };
    let shop = Workshop::new();
    let failures = shop.path("failures");
    let settings = Settings { quick: true, seed: 1, jobs: 2, failures, ..Settings::default() };
    let cases = runner::run(&consumer.chosen, &settings, &|_, _| ()).unwrap();
    let count = |status| cases.iter().filter(|case| case.status == status).count();
    let passed = count(Status::Passed);
    let skipped = count(Status::Skipped);
    assert!(passed >= least && passed + skipped == cases.len(), "{}", outcome::summary(&cases));
}

#[test]
fn wgsl_in_wgpu() {
    passes_the_quick_matrix(Consumer::wgpu(), 200);
}

#[test]
fn wgsl_in_dawn() {
    passes_the_quick_matrix(Consumer::dawn(), 200);
}

#[test]
fn standard_wgsl_in_wgpu_py() {
    passes_the_quick_matrix(wgpu_py(), 100);
}

#[test]
fn msl_as_cpp() {
    passes_the_quick_matrix(Consumer::metal(), 200);
}

#[test]
fn hlsl_through_glslang() {
    passes_the_quick_matrix(Consumer::glslang(), 200);
}

#[test]
fn hlsl_through_dxc() {
    passes_the_quick_matrix(Consumer::dxc(), 200);
}

#[test]
fn whole_buffer_algorithms_in_standard_wgsl_run_in_wgpu_py() {
    let Some(consumer) = wgpu_py() else { return };
    let sample = Extent { one_in: 16, seed: 0, has_large: false };
    let cases = algorithms::run(&consumer.chosen, sample, None, |_| true);
    let all_pass = cases.iter().all(|case| case.status == Status::Passed);
    assert!(all_pass && !cases.is_empty(), "{}", outcome::tally(&cases));
}

/// The input of the compaction example, which is 100 signed values.
fn signed_values() -> impl Iterator<Item = i32> {
    (0..100).map(|i| i * 7 % 23 - 15)
}

/// Its output: the positive values, and then zeros.
fn compacted() -> Vec<u32> {
    let positive = signed_values().filter(|value| *value > 0).map(i32::cast_unsigned);
    positive.chain([0; 100]).take(100).collect()
}

#[test]
fn the_shader_examples_run_in_every_language() {
    let shop = Workshop::new();
    let script = "python examples/compile_slang.py examples/offsets.slang include offsets.spv
                  glslc -O --target-env=vulkan1.1 -Iinclude examples/softmax.comp -o softmax.spv";
    if !has_tools(&["glslc"]) || shop.slang(script).is_none() {
        return;
    }
    let values: Vec<u32> = signed_values().map(i32::cast_unsigned).collect();
    let packed = compacted();
    let offsets: Vec<u32> = (0..100).map(|end| packed[..end].iter().sum()).collect();
    let logits: Vec<f64> = (0..100).map(|i| f64::from(80 + i * 7 % 23)).collect();
    let logit_bits: Vec<u32> = logits.iter().map(|logit| (*logit as f32).to_bits()).collect();
    let dispatch = |input: &[u32]| Dispatch::row(100, input, 100);

    for consumer in Consumer::all() {
        consumer.check(&shop.path("examples/compact.wgsl"), BOTH_WAYS, &dispatch(&values), &packed);
        consumer.check(&shop.path("offsets.spv"), BOTH_WAYS, &dispatch(&packed), &offsets);

        let softmax = consumer.link(&shop.path("softmax.spv"), &[]).unwrap();
        for (logit, found) in logits.iter().zip(consumer.run(&softmax, &dispatch(&logit_bits))) {
            let expected = 1.0 / logits.iter().map(|other| (other - logit).exp()).sum::<f64>();
            let ratio = f64::from(f32::from_bits(found)) / expected;
            assert!((ratio - 1.0).abs() < 1e-4, "{}: {ratio}", consumer.name);
        }
    }
}

#[test]
fn the_rust_examples_run() {
    let Some(driver) = Driver::lavapipe(8) else { return };
    let run = |name: &str| {
        let example = built().join("examples").join(name);
        Workshop::new().sh_on(&driver.launcher.environment, example.to_str().unwrap())
    };
    assert_eq!(run("compact"), format!("{:?}\n", compacted()));
    assert_eq!(run("gallery").matches(": right\n").count(), 4);
    let printed = run("sort");
    for wanted in ["100003 depths are in order", "`values` has 4 bytes", "`values` lacks"] {
        assert!(printed.contains(wanted), "{printed}");
    }
}
