//! How device profiles are read, and what they refuse.

use crate::support::*;
use pretty_assertions::assert_eq;
use spirv_group::{Options, SubgroupOps as Ops, Target};

const PROFILES: &str = include_str!("../stored/profiles.json");

fn profile(name: &str) -> Options {
    targeting(|target| *target = Target::from_profiles(PROFILES, Some(name)).unwrap())
}

/// A shader that declares a capability, and is small enough for every profile's limits.
fn small_shader(capability: &str) -> String {
    with_capability(&shader(SUM).replace("256", "64"), capability)
}

#[test]
fn several_profiles_are_not_merged() {
    assert_says(
        &Target::from_device_profile(PROFILES).unwrap_err().to_string(),
        &["3 profiles", "--profile-name", "mesh"],
    );
    assert_eq!(profile("old").target.subgroup_ops, Some(Ops::BASIC | Ops::VOTE));
    assert_says(&refusal(&small_shader("Float64"), &profile("old")), &["needs shaderFloat64"]);
}

#[test]
fn a_profile_includes_required_profiles_but_not_alternatives() {
    let new = profile("new");
    assert_eq!(new.target.subgroup_ops, Some(Ops::BASIC | Ops::VOTE | Ops::ARITHMETIC));
    assert_eq!(report_of(&small_shader("Float16"), &new).device_features, ["shaderFloat16"]);
    assert_says(&refusal(&small_shader("Int64"), &new), &["needs shaderInt64"]);
}

#[test]
fn a_limit_that_is_not_listed_is_vulkans_minimum() {
    assert_eq!(profile("old").target.shared_memory_bytes, Some(16384));
    assert_says(&refusal(&shader(SUM), &profile("old")), &["256 invocations", "allows 128"]);
    link(&shader(SUM), &profile("new"));
}

#[test]
fn a_module_too_new_for_the_profiles_api_version_is_refused() {
    let newer = small_shader("Matrix").replace("1.3", "1.5");
    assert_says(&refusal(&newer, &profile("old")), &["SPIR-V 1.5", "vulkan1.1 stops at 1.3"]);
    link(&newer, &profile("new"));
}

#[test]
fn a_task_shader_is_checked_against_the_task_limits() {
    let task = |shared_words| {
        let assembly = sharing(shared_words, SUM)
            .replace("256 1", "64 1")
            .replace("1.3", "1.4")
            .replace("GLCompute %main \"main\"", "TaskEXT %main \"main\" %array");
        with_extension(&assembly, "SPV_EXT_mesh_shader", "MeshShadingEXT")
    };
    link(&task(8000), &profile("new"));
    assert_says(&refusal(&task(8192), &profile("new")), &["limit of 32768 bytes"]);
}
