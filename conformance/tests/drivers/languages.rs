//! The quick matrix and the examples, in each output language.

use crate::{consumers::*, support::*};
use spirv_group_conform::runner::{self, Settings, outcome};

fn passes_the_quick_matrix(consumer: Option<Consumer>) {
    let Some(consumer) = consumer else { return };
    let shop = Workshop::new();
    let settings = Settings {
        quick: true,
        seed: 1,
        jobs: 2,
        failures: shop.path("failures"),
        ..Settings::default()
    };
    let cases = runner::run(&consumer.chosen, &settings, &|_, _| ()).unwrap();
    let count = |status| cases.iter().filter(|case| case.status == status).count();
    let (passed, skipped) = (count(outcome::Status::Passed), count(outcome::Status::Skipped));
    assert!(passed >= 200 && passed + skipped == cases.len(), "{}", outcome::summary(&cases));
}

#[test]
fn wgsl_in_wgpu() {
    passes_the_quick_matrix(Consumer::wgpu());
}

#[test]
fn wgsl_in_dawn() {
    passes_the_quick_matrix(Consumer::dawn());
}

#[test]
fn msl_as_cpp() {
    passes_the_quick_matrix(Consumer::metal());
}

#[test]
fn hlsl_through_glslang() {
    passes_the_quick_matrix(Consumer::glslang());
}

#[test]
fn hlsl_through_dxc() {
    passes_the_quick_matrix(Consumer::dxc());
}

fn compaction() -> (Vec<u32>, Vec<u32>) {
    let values = (0..100).map(|i| i * 7 % 23 - 15);
    let packed = values.clone().filter(|x| *x > 0).chain([0; 100]).take(100);
    (values.map(|x| x as u32).collect(), packed.map(|x| x as u32).collect())
}

#[test]
fn the_shader_examples_run_in_every_language() {
    let shop = Workshop::new();
    let script = "python examples/compile_slang.py examples/offsets.slang include offsets.spv
                  glslc -O --target-env=vulkan1.1 -Iinclude examples/softmax.comp -o softmax.spv";
    if !has_tools(&["glslc"]) || shop.slang(script).is_none() {
        return;
    }
    let (values, packed) = compaction();
    let offsets: Vec<u32> = (0..100).map(|end| packed[..end].iter().sum()).collect();
    let logits: Vec<f64> = (0..100).map(|i| f64::from(80 + i * 7 % 23)).collect();
    let bits: Vec<u32> = logits.iter().map(|x| (*x as f32).to_bits()).collect();
    for consumer in Consumer::all() {
        consumer.check(
            &shop.path("examples/compact.wgsl"),
            BOTH_WAYS,
            &Dispatch::row(100, &values, 100),
            &packed,
        );
        consumer.check(
            &shop.path("offsets.spv"),
            BOTH_WAYS,
            &Dispatch::row(100, &packed, 100),
            &offsets,
        );
        let linked = consumer.link(&shop.path("softmax.spv"), &[]).unwrap();
        for (x, found) in logits.iter().zip(consumer.run(&linked, &Dispatch::row(100, &bits, 100)))
        {
            let ratio = f64::from(f32::from_bits(found))
                * logits.iter().map(|y| (y - x).exp()).sum::<f64>();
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
    assert_eq!(run("compact"), format!("{:?}\n", compaction().1));
    assert_eq!(run("gallery").matches(": right\n").count(), 4);
    let said = run("sort");
    for wanted in ["100003 depths are in order", "`values` has 4 bytes", "`values` lacks"] {
        assert!(said.contains(wanted), "{said}");
    }
}
