//! Checks that `--polyfill` and `--emulate-width` give the same results as a driver's own instructions.

use crate::{consumers::*, support::*};

/// The shaders' workgroup size.
const SIZE: usize = 64;

/// A dispatch with random input, in which each invocation writes this many words.
fn dispatch(words_per_invocation: usize) -> Dispatch {
    let mut rng = fastrand::Rng::with_seed(1);
    let input: Vec<u32> = (0..SIZE).map(|_| rng.u32(..1000)).collect();
    Dispatch::row(SIZE as u32, &input, SIZE * words_per_invocation)
}

/// The flags for a device that has only these classes of subgroup operations.
fn polyfill_for(classes: &str) -> [(&str, &str); 2] {
    [("polyfill", "true"), ("subgroup-ops", classes)]
}

#[test]
fn a_shader_that_uses_every_class_runs_on_targets_that_have_few() {
    let Some(lavapipe) = Consumer::of(Driver::lavapipe(8)).filter(|_| has_tools(&["glslang"]))
    else {
        return;
    };
    let shop = Workshop::new();
    let dispatch = dispatch(32);
    shop.sh("glslang -V --target-env vulkan1.1 -DDIVERGE=0 headers/every_class.comp -o uniform.spv
             glslang -V --target-env vulkan1.1 -DDIVERGE=1 headers/every_class.comp -o divergent.spv");
    let uniform = shop.path("uniform.spv");
    let divergent = shop.path("divergent.spv");
    let native_results =
        |module: &std::path::Path| lavapipe.run(&lavapipe.link(module, &[]).unwrap(), &dispatch);

    let targets = [
        "basic",
        "vote",
        "arithmetic",
        "ballot",
        "shuffle",
        "shuffle-relative",
        "ballot,shuffle",
        "clustered,quad,rotate",
    ];
    for classes in targets {
        let flags = polyfill_for(classes);
        // A call in a divergent branch is refused unless the target can find out which lanes are active.
        let can_vote = ["vote", "arithmetic", "ballot"].iter().any(|class| classes.contains(class));
        assert_eq!(lavapipe.link(&divergent, &flags).is_ok(), can_vote, "{classes}");

        let module = if can_vote { &divergent } else { &uniform };
        let linked = lavapipe.link(module, &flags).unwrap();
        let declared = &linked.report.subgroup_operations;
        assert!(
            declared.iter().all(|class| class == "basic" || classes.contains(class)),
            "{classes}: {declared:?}"
        );
        assert_eq!(lavapipe.run(&linked, &dispatch), native_results(module), "{classes}");
    }

    // Other consumers give lavapipe's results when they emulate its width.
    let others = [Consumer::of(Driver::swiftshader()), Consumer::metal(), Consumer::glslang()];
    for consumer in others.into_iter().flatten() {
        consumer.check(
            &uniform,
            &[&[("emulate-width", "8")]],
            &dispatch,
            &native_results(&uniform),
        );
    }
}

#[test]
fn polyfilled_shuffles_of_wide_values_by_a_constant_are_correct_on_debians_lavapipe() {
    let driver = Driver::debian_lavapipe_on_avx();
    let Some(lavapipe) = Consumer::of(driver).filter(|_| has_tools(&["glslang"])) else { return };
    let shop = Workshop::new();
    let dispatch = dispatch(1);
    let polyfilled = |shuffle, classes| {
        shop.sh(&format!(
            "glslang -V --target-env vulkan1.1 -DSHUFFLE={shuffle} headers/wide_shuffles.comp -o a.spv"
        ));
        let flags = polyfill_for(classes);
        lavapipe.run(&lavapipe.link(&shop.path("a.spv"), &flags).unwrap(), &dispatch)
    };
    let shuffled_up = polyfilled("subgroupShuffleUp", "shuffle");
    let shuffled_xor = polyfilled("subgroupShuffleXor", "shuffle-relative");
    for index in 0..SIZE {
        assert_eq!(shuffled_xor[index], dispatch.input[index ^ 2], "{index}");
        // The first two lanes of each subgroup have no source, so their results are undefined.
        assert!(index % 8 < 2 || shuffled_up[index] == dispatch.input[index - 2], "{index}");
    }
}

#[test]
fn wgsl_subgroup_calls_run_with_fewer_classes_or_none() {
    let Some(wgpu) = Consumer::wgpu() else { return };
    let Some(dawn) = Consumer::dawn() else { return };
    let shop = Workshop::new();
    let dispatch = dispatch(1);
    let source = "enable subgroups;
        @group(0) @binding(0) var<storage> a: array<u32>;
        @group(0) @binding(1) var<storage, read_write> o: array<u32>;
        @compute @workgroup_size(64)
        fn main(@builtin(local_invocation_index) i: u32, @builtin(subgroup_invocation_id) lane: u32) {
            let x = a[i];
            o[i] = subgroupExclusiveAdd(x) + 3 * subgroupMax(x) + 5 * subgroupBallot(x > 500).x + 7 * lane
                + 11 * subgroupShuffleXor(x, 1u) + 13 * quadSwapY(x) + 17 * subgroupBroadcastFirst(x)
                + u32(subgroupAny(x > 950));
        }";
    let path = shop.path("a.wgsl");
    std::fs::write(&path, source).unwrap();
    let expected = dawn.run(&dawn.link(&path, &[]).unwrap(), &dispatch);
    for consumer in [wgpu, dawn] {
        for classes in ["arithmetic", "ballot,shuffle"] {
            consumer.check(&path, &[&polyfill_for(classes)], &dispatch, &expected);
        }
        let emulated = consumer.link(&path, &[("emulate-width", "8")]).unwrap();
        assert!(emulated.report.subgroup_operations.is_empty());
        assert_eq!(consumer.run(&emulated, &dispatch), expected);
    }
}
