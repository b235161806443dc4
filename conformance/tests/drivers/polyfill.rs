//! A shader that uses every class gives the driver's own results under each lesser target.

use crate::{consumers::*, support::*};

fn dispatch(words_each: usize) -> Dispatch {
    let mut rng = fastrand::Rng::with_seed(1);
    Dispatch::row(64, &(0..64).map(|_| rng.u32(..1000)).collect::<Vec<_>>(), 64 * words_each)
}

#[test]
fn every_class_under_each_lesser_target() {
    let Some(lavapipe) = Consumer::of(Driver::lavapipe(8)).filter(|_| has_tools(&["glslang"]))
    else {
        return;
    };
    let (shop, dispatch) = (Workshop::new(), dispatch(32));
    shop.sh("for diverge in 0 1; do
               glslang -V --target-env vulkan1.1 -DDIVERGE=$diverge headers/every_class.comp -o $diverge.spv
             done");
    let own = |name| lavapipe.run(&lavapipe.link(&shop.path(name), &[]).unwrap(), &dispatch);

    for ops in [
        "basic",
        "vote",
        "arithmetic",
        "ballot",
        "shuffle",
        "shuffle-relative",
        "ballot,shuffle",
        "clustered,quad,rotate",
    ] {
        // Without a vote, a call under a branch on the lane is refused.
        let link =
            |name| lavapipe.link(&shop.path(name), &[("polyfill", "true"), ("subgroup-ops", ops)]);
        let can_vote = ["vote", "arithmetic", "ballot"].iter().any(|class| ops.contains(class));
        assert_eq!(link("1.spv").is_ok(), can_vote, "{ops}");
        let name = if can_vote { "1.spv" } else { "0.spv" };
        let (linked, expected) = (link(name).unwrap(), own(name));
        let declared = &linked.report.subgroup_operations;
        assert!(
            declared.iter().all(|class| class == "basic" || ops.contains(class)),
            "{ops}: {declared:?}"
        );
        assert_eq!(lavapipe.run(&linked, &dispatch), expected, "{ops}");
    }
    let others = Consumer::of(Driver::swiftshader())
        .into_iter()
        .chain(Consumer::metal())
        .chain(Consumer::glslang());
    for other in others {
        other.check(&shop.path("0.spv"), &[&[("emulate-width", "8")]], &dispatch, &own("0.spv"));
    }
}

#[test]
fn wide_shuffles_by_constants_on_debians_lavapipe() {
    let driver = Driver::debian_lavapipe_on_avx();
    let Some(lavapipe) = Consumer::of(driver).filter(|_| has_tools(&["glslang"])) else { return };
    let (shop, dispatch) = (Workshop::new(), dispatch(1));
    let polyfilled = |shuffle, ops| {
        shop.sh(&format!(
            "glslang -V --target-env vulkan1.1 -DSHUFFLE={shuffle} headers/wide_shuffles.comp -o a.spv"
        ));
        let flags = [("polyfill", "true"), ("subgroup-ops", ops)];
        lavapipe.run(&lavapipe.link(&shop.path("a.spv"), &flags).unwrap(), &dispatch)
    };
    let below = polyfilled("subgroupShuffleUp", "shuffle");
    let across = polyfilled("subgroupShuffleXor", "shuffle-relative");
    for index in 0..64 {
        assert_eq!(across[index], dispatch.input[index ^ 2], "{index}");
        // The first two lanes have no source, so their results are undefined.
        assert!(index % 8 < 2 || below[index] == dispatch.input[index - 2], "{index}");
    }
}

#[test]
fn wgsl_subgroup_calls_run_with_fewer_classes_or_none() {
    let (Some(wgpu), Some(dawn)) = (Consumer::wgpu(), Consumer::dawn()) else { return };
    let (shop, dispatch) = (Workshop::new(), dispatch(1));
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
        let lesser = ["arithmetic", "ballot,shuffle"]
            .map(|ops| [("polyfill", "true"), ("subgroup-ops", ops)]);
        consumer.check(&path, &[&lesser[0], &lesser[1]], &dispatch, &expected);
        let emulated = consumer.link(&path, &[("emulate-width", "8")]).unwrap();
        assert!(emulated.report.subgroup_operations.is_empty());
        assert_eq!(consumer.run(&emulated, &dispatch), expected);
    }
}
