//! The runner on devices unlike the CPU drivers, which two small shims stand in for.

use crate::support::*;
use spirv_group_conform::runner::outcome::Outcome;

fn build(shop: &Workshop, source: &str) {
    std::fs::write(shop.path("shim.c"), source).unwrap();
    shop.sh("cc -shared -fPIC shim.c -o shim.so -ldl");
}

/// What the command says, on lavapipe playing a part.
fn pretending(part: &str, arguments: &str) -> Option<String> {
    let real = existing("conda-forge's lavapipe", cache().join("lavapipe/lib/libvulkan_lvp.so"))?;
    let shop = Workshop::new();
    build(&shop, include_str!("pretend_vulkan.c"));
    let manifest = serde_json::json!({
        "file_format_version": "1.0.1",
        "ICD": { "library_path": shop.path("shim.so"), "api_version": "1.3.0", "is_portability_driver": part == "portable" },
    });
    std::fs::write(shop.path("shim.json"), manifest.to_string()).unwrap();
    let environment = [("REAL_DRIVER".into(), real.into()), ("PRETEND".into(), part.into())];
    let script = format!(
        "LP_NATIVE_VECTOR_WIDTH=256 VK_ICD_FILENAMES=shim.json spirv-group-conform {arguments} 2>&1 || echo failed with $?"
    );
    Some(shop.sh_on(&environment, &script))
}

const EACH_TYPE: &str = "run --filter 'workgroup/GroupUMax/reduce/i??/default/17x'";

#[test]
fn a_portability_driver_is_found_and_its_subset_enabled() {
    let Some(said) = pretending("portable", EACH_TYPE) else { return };
    assert!(said.contains("llvmpipe") && said.contains("3 passed, 0 failed, 0 skipped"), "{said}");
}

#[test]
fn a_vulkan_1_1_device_gets_its_features_through_extensions_and_is_opened_once() {
    let Some(said) =
        pretending("old", "run -j1 --filter 'subgroup/GroupFMax/reduce/f??/default/17x'")
    else {
        return;
    };
    assert!(said.contains("3 passed, 0 failed, 0 skipped"), "{said}");
}

#[test]
fn an_ordinary_pipeline_is_probed_and_gets_no_promise() {
    let Some(said) = pretending("widths", "devices --backend vulkan") else { return };
    let flags = |size: &str| {
        said.split_once(size).unwrap().1.lines().find(|line| line.contains("safe link")).unwrap()
    };
    assert!(!flags("at the driver's size").contains("--subgroup-size"), "{said}");
    assert!(flags("at size 8").contains("if your pipeline"), "{said}");
    assert!(flags("at size 8").contains("--max-workgroup-size 1024 --subgroup-size 8"), "{said}");
    assert!(said.lines().count() < 20, "{said}");
}

#[test]
fn a_width_that_varies_and_cannot_be_required_gets_no_promise() {
    let Some(said) = pretending("fickle", "devices --backend vulkan") else { return };
    assert!(said.contains("safe link flags") && !said.contains("--subgroup-size"), "{said}");
}

#[test]
fn a_device_that_may_drop_infinities_is_still_tested_on_floats() {
    let Some(said) = pretending("finite", "run --filter 'GroupFMin/*/f32/default/17x'") else {
        return;
    };
    assert!(said.contains("6 passed, 0 failed, 0 skipped"), "{said}");
}

#[test]
fn two_devices_of_one_name_can_be_told_apart() {
    let Some(driver) = Driver::swiftshader() else { return };
    let said = Workshop::new().sh_on(
        &driver.launcher.environment,
        "cp ${VK_ICD_FILENAMES%/*}/{vk_swiftshader_icd.json,libvk_swiftshader.so} .
        VK_ICD_FILENAMES+=:$PWD/vk_swiftshader_icd.json
        spirv-group-conform run --device '#2.' --filter GroupAny/bool/default/17x",
    );
    assert!(said.contains("#2.") && !said.contains("#1.") && said.contains("2 passed"), "{said}");
}

#[test]
fn a_validation_message_counts_without_a_vuid() {
    let Some(said) = pretending("noisy", EACH_TYPE) else { return };
    assert!(said.contains("a message with no id") && said.contains("failed with 1"), "{said}");
}

#[test]
fn a_kernel_with_a_lower_limit_than_its_device_is_skipped_there() {
    let Some(driver) = Driver::intel() else { return };
    let shop = Workshop::new();
    build(&shop, include_str!("pretend_opencl.c"));
    let driver = driver.with("OPENCL_LAYERS", shop.path("shim.so"));
    let script = "spirv-group-conform run --backend opencl --subgroup-size 8 --json - --filter 'workgroup/GroupAny/bool/kernel/*x1x1'";
    let json = shop.sh_on(&driver.launcher.environment, script);
    let outcome: Outcome = serde_json::from_str(&json).unwrap();
    assert!(outcome.passed > 0 && json.contains("so many invocations"), "{json}");
}

#[test]
fn an_interrupted_run_keeps_its_results_and_no_temporary_file() {
    let Some(driver) = Driver::swiftshader() else { return };
    let shop = Workshop::new();
    let said = shop.sh_on(
        &driver.launcher.environment,
        "mkdir temporary; touch log
         TMPDIR=$PWD/temporary spirv-group-conform run --quick --json results.json 2>log >/dev/null &
         until grep -q progress: log || ! kill -0 $!; do sleep 0.1; done
         kill $!; wait $! || echo failed with $?; ls -A temporary",
    );
    assert_eq!(said, "failed with 1\n");
    let outcome: Outcome =
        serde_json::from_slice(&std::fs::read(shop.path("results.json")).unwrap()).unwrap();
    assert!(outcome.partial && outcome.passed > 0 && outcome.failed == 0);
}

#[test]
fn a_wrong_result_is_saved_small_and_replays() {
    let Some(driver) = Driver::swiftshader() else { return };
    let shop = Workshop::new();
    // A driver whose float subgroup sum is a product: opcode 350 of six words becomes 352.
    let worker = format!(
        "while read -r _; do sed -i 's/,{},/,{},/g' \"$1\"; echo | {CONFORM} worker vulkan \"$1\"; done",
        6 << 16 | 350,
        6 << 16 | 352
    );
    std::fs::write(shop.path("worker"), worker).unwrap();
    let said = shop.sh_on(
        &driver.launcher.environment,
        "faulty=(--backend vulkan --worker 'sh worker')
         spirv-group-conform run \"${faulty[@]}\" --filter subgroup/GroupFAdd/reduce/f32/default/65x >/dev/null 2>&1 || echo ran wrong
         grep -c 'OpGroupF' conform-failures/*/unlinked.spvasm
         spirv-group-conform replay conform-failures/* \"${faulty[@]}\" 2>&1 || echo replayed wrong
         spirv-group-conform replay conform-failures/*",
    );
    assert!(said.starts_with("ran wrong\n1\n") && said.contains("expected"), "{said}");
    assert!(said.contains("replayed wrong") && said.ends_with(": passed\n"), "{said}");
    // A crash at subgroup scope is saved like this, since only an output shows where the lanes were.
    let said = shop.sh_on(
        &driver.launcher.environment,
        "cd conform-failures/*; echo [] >expected.json; spirv-group-conform replay .",
    );
    assert!(said.contains("ran unchecked") && !said.contains("passed"), "{said}");
}
