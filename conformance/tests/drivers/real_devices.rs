//! Tests the runner on the kinds of device and of failure that real_driver users meet and CPU drivers do not show.
//!
//! Two small shims imitate such devices. `pretend_vulkan.c` wraps lavapipe, and `pretend_opencl.c` is an
//! OpenCL layer.

use crate::support::*;
use spirv_group_builtins::spirv::Op;
use spirv_group_conform::runner::outcome::Outcome;

/// Compiles C source to `shim.so`.
fn build_shim(shop: &Workshop, source: &str) {
    std::fs::write(shop.path("shim.c"), source).unwrap();
    shop.sh("cc -shared -fPIC shim.c -o shim.so -ldl");
}

/// Runs the command on lavapipe while it imitates another device, and returns everything that it prints.
/// `pretend_vulkan.c` lists the roles.
fn pretending(role: &str, arguments: &str) -> Option<String> {
    let real_driver =
        existing("conda-forge's lavapipe", cache().join("lavapipe/lib/libvulkan_lvp.so"))?;
    let shop = Workshop::new();
    build_shim(&shop, include_str!("pretend_vulkan.c"));
    let manifest = serde_json::json!({
        "file_format_version": "1.0.1",
        "ICD": { "library_path": shop.path("shim.so"), "api_version": "1.3.0", "is_portability_driver": role == "portable" },
    });
    std::fs::write(shop.path("shim.json"), manifest.to_string()).unwrap();
    let environment = [("REAL_DRIVER".into(), real_driver.into()), ("PRETEND".into(), role.into())];
    let script = format!(
        "LP_NATIVE_VECTOR_WIDTH=256 VK_ICD_FILENAMES=shim.json spirv-group-conform {arguments} 2>&1 || echo failed with $?"
    );
    Some(shop.sh_on(&environment, &script))
}

/// A short run: one reduction, in each of the three integer types of 16 bits or more.
const EACH_TYPE: &str = "run --filter 'workgroup/GroupUMax/reduce/i??/default/17x'";

#[test]
fn a_portability_driver_is_found_and_its_subset_enabled() {
    let Some(output) = pretending("portable", EACH_TYPE) else { return };
    assert!(
        output.contains("llvmpipe") && output.contains("3 passed, 0 failed, 0 skipped"),
        "{output}"
    );
}

#[test]
fn a_vulkan_1_1_device_gets_its_features_through_extensions_and_is_opened_once() {
    let Some(output) =
        pretending("old", "run -j1 --filter 'subgroup/GroupFMax/reduce/f??/default/17x'")
    else {
        return;
    };
    assert!(output.contains("3 passed, 0 failed, 0 skipped"), "{output}");
}

#[test]
fn a_width_is_promised_only_to_a_pipeline_that_asks_for_it() {
    let Some(output) = pretending("widths", "devices --backend vulkan") else { return };
    let flags = |heading: &str| {
        let (_, section) = output.split_once(heading).unwrap();
        section.lines().find(|line| line.contains("safe link")).unwrap()
    };
    assert!(!flags("at the driver's size").contains("--subgroup-size"), "{output}");
    assert!(flags("at size 8").contains("if your pipeline"), "{output}");
    assert!(flags("at size 8").contains("--max-workgroup-size 1024 --subgroup-size 8"), "{output}");
    assert!(output.lines().count() < 20, "{output}");
}

#[test]
fn a_width_that_varies_and_cannot_be_required_gets_no_promise() {
    let Some(output) = pretending("fickle", "devices --backend vulkan") else { return };
    assert!(output.contains("safe link flags") && !output.contains("--subgroup-size"), "{output}");
}

#[test]
fn a_device_that_may_drop_infinities_is_still_tested_on_floats() {
    let Some(output) = pretending("finite", "run --filter 'GroupFMin/*/f32/default/17x'") else {
        return;
    };
    assert!(output.contains("6 passed, 0 failed, 0 skipped"), "{output}");
}

#[test]
fn two_devices_of_one_name_can_be_told_apart() {
    let Some(driver) = Driver::swiftshader() else { return };
    let output = Workshop::new().sh_on(
        &driver.launcher.environment,
        "cp ${VK_ICD_FILENAMES%/*}/{vk_swiftshader_icd.json,libvk_swiftshader.so} .
        VK_ICD_FILENAMES+=:$PWD/vk_swiftshader_icd.json
        spirv-group-conform run --device '#2.' --filter GroupAny/bool/default/17x",
    );
    assert!(
        output.contains("#2.") && !output.contains("#1.") && output.contains("2 passed"),
        "{output}"
    );
}

#[test]
fn a_validation_message_fails_a_case_even_if_it_has_no_vuid() {
    let Some(output) = pretending("noisy", EACH_TYPE) else { return };
    assert!(
        output.contains("a message with no id") && output.contains("failed with 1"),
        "{output}"
    );
}

#[test]
fn a_workgroup_that_is_too_large_for_one_kernel_is_skipped_and_not_failed() {
    let Some(driver) = Driver::intel() else { return };
    let shop = Workshop::new();
    build_shim(&shop, include_str!("pretend_opencl.c"));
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
    let output = shop.sh_on(
        &driver.launcher.environment,
        "mkdir temporary; touch log
         TMPDIR=$PWD/temporary spirv-group-conform run --quick --json results.json 2>log >/dev/null &
         until grep -q progress: log || ! kill -0 $!; do sleep 0.1; done
         kill $!; wait $! || echo failed with $?; ls -A temporary",
    );
    assert_eq!(output, "failed with 1\n");
    let outcome: Outcome =
        serde_json::from_slice(&std::fs::read(shop.path("results.json")).unwrap()).unwrap();
    assert!(outcome.partial && outcome.passed > 0 && outcome.failed == 0);
}

#[test]
fn a_wrong_result_is_shrunk_and_saved_and_can_be_replayed() {
    let Some(driver) = Driver::swiftshader() else { return };
    let shop = Workshop::new();
    // This worker imitates a driver that computes a product in place of a float subgroup sum. It edits the
    // first word of that instruction in the job, which holds a length of six words and the opcode.
    let first_word = |opcode: Op| (6 << 16) | opcode as u32;
    let sum = first_word(Op::GroupNonUniformFAdd);
    let product = first_word(Op::GroupNonUniformFMul);
    let worker = format!(
        "while read -r _; do sed -i 's/,{sum},/,{product},/g' \"$1\"; echo | {CONFORM} worker vulkan \"$1\"; done"
    );
    std::fs::write(shop.path("worker"), worker).unwrap();
    let output = shop.sh_on(
        &driver.launcher.environment,
        "faulty=(--backend vulkan --worker 'sh worker')
         spirv-group-conform run \"${faulty[@]}\" --filter subgroup/GroupFAdd/reduce/f32/default/65x >/dev/null 2>&1 || echo ran wrong
         grep -c 'OpGroupF' conform-failures/*/unlinked.spvasm
         spirv-group-conform replay conform-failures/* \"${faulty[@]}\" 2>&1 || echo replayed wrong
         spirv-group-conform replay conform-failures/*",
    );
    assert!(output.starts_with("ran wrong\n1\n") && output.contains("expected"), "{output}");
    assert!(output.contains("replayed wrong") && output.ends_with(": passed\n"), "{output}");
    // A crash at subgroup scope is saved with no checks, because only an output shows where the lanes
    // were. Replaying such a case must not claim that it passed.
    let output = shop.sh_on(
        &driver.launcher.environment,
        "cd conform-failures/*; echo [] >expected.json; spirv-group-conform replay .",
    );
    assert!(output.contains("ran unchecked") && !output.contains("passed"), "{output}");
}
