//! Device profiles.

use crate::support::*;
use pretty_assertions::assert_eq;
use spirv_group::{Options, SubgroupOps as Ops, Target};

const PROFILES: &str = include_str!("../stored/profiles.json");

fn profile(name: &str) -> Options {
    targeting(|target| *target = Target::from_profiles(PROFILES, Some(name)).unwrap())
}

fn small(capability: &str) -> String {
    shader(SUM)
        .replace("256", "64")
        .replace("OpMemoryModel", &format!("OpCapability {capability}\nOpMemoryModel"))
}

#[test]
fn several_profiles_are_not_merged() {
    assert_says(
        &Target::from_device_profile(PROFILES).unwrap_err().to_string(),
        &["3 profiles", "--profile-name", "mesh"],
    );
    assert_eq!(profile("old").target.subgroup_ops, Some(Ops::BASIC | Ops::VOTE));
    assert_says(&refusal(&small("Float64"), &profile("old")), &["needs shaderFloat64"]);
}

#[test]
fn a_profile_has_what_those_that_it_requires_have_and_no_alternative() {
    let new = profile("new");
    assert_eq!(new.target.subgroup_ops, Some(Ops::BASIC | Ops::VOTE | Ops::ARITHMETIC));
    assert_eq!(link(&small("Float16"), &new).0.report.device_features, ["shaderFloat16"]);
    assert_says(&refusal(&small("Int64"), &new), &["needs shaderInt64"]);
}

#[test]
fn a_limit_that_is_not_listed_is_vulkans_minimum() {
    assert_eq!(profile("old").target.shared_memory_bytes, Some(16384));
    assert_says(&refusal(&shader(SUM), &profile("old")), &["256 invocations", "allows 128"]);
    link(&shader(SUM), &profile("new"));
}

#[test]
fn the_module_is_held_to_the_api_version() {
    let newer = small("Matrix").replace("1.3", "1.5");
    assert_says(&refusal(&newer, &profile("old")), &["SPIR-V 1.5", "vulkan1.1 stops at 1.3"]);
    link(&newer, &profile("new"));
}

#[test]
fn a_task_shader_has_its_own_limits() {
    let task = |words| {
        sharing(words, SUM)
            .replace("256 1", "64 1")
            .replace("1.3", "1.4")
            .replace("GLCompute %main \"main\"", "TaskEXT %main \"main\" %array")
            .replace(
                "OpMemoryModel",
                "OpCapability MeshShadingEXT\nOpExtension \"SPV_EXT_mesh_shader\"\nOpMemoryModel",
            )
    };
    link(&task(8000), &profile("new"));
    assert_says(&refusal(&task(8192), &profile("new")), &["limit of 32768 bytes"]);
}
