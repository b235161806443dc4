//! Linking WGSL to WGSL keeps the user's source as it was written.

use crate::support::*;
use pretty_assertions::assert_eq;
use spirv_group::Linked;

/// Links WGSL to WGSL, and returns the text with the whole result.
fn splice(source: &str, flags: &[(&str, &str)]) -> (String, Linked) {
    let mut options = with(flags);
    options.emit = spirv_group::Format::Wgsl;
    let linked = spirv_group::link_wgsl(source, "a.wgsl", &options).unwrap();
    (linked.text.clone().unwrap(), linked)
}

#[test]
fn a_source_with_no_collective_comes_out_byte_for_byte() {
    let source = "\u{feff}enable subgroups;\r\n// workgroupAdd(é)\r\n@compute @workgroup_size(1) fn main() { _ = subgroupAdd(1u); }";
    let (text, _) = splice(source, &[]);
    assert_eq!(text, source);
}

#[test]
fn names_comments_and_overrides_are_kept() {
    let source =
        include_str!("../../examples/compact.wgsl").replace("const BLOCK", "override BLOCK");
    let (text, linked) = splice(&source, &[]);
    for line in source.lines().filter(|line| !line.starts_with("fn main")) {
        assert_says(&text, &[line]);
    }
    assert_omits(&text, &["subgroup", "diagnostic("]);
    assert_eq!(linked.report.subgroup_operations, [""; 0]);
    assert_eq!(linked.report.renames, []);
}

#[test]
fn subgroups_are_used_when_asked_for_and_enabled_for_browsers() {
    // In a smaller workgroup, a scan with no promise is cheaper without subgroups.
    let plain = &include_str!("../reports/scan.wgsl").replace("size(64)", "size(256)")[..];
    for (source, flags) in [
        (plain, &[("subgroup-ops", "arithmetic")][..]),
        (plain, &[("subgroup-size", "32")]),
        (include_str!("../reports/enable.wgsl"), &[]),
    ] {
        let (for_wgpu, _) = splice(source, flags);
        assert_says(&for_wgpu, &["= subgroup"]);
        assert_omits(&for_wgpu, &["enable subgroups"]);
        let (for_browsers, _) = splice(source, &[flags, &[("target-env", "webgpu")]].concat());
        assert!(for_browsers.starts_with("enable subgroups;"));
    }
    let (without_subgroups, _) = splice(plain, &[("target-env", "webgpu")]);
    assert_omits(&without_subgroups, &["enable"]);
}

#[test]
fn allowing_subgroups_changes_nothing_where_a_test_of_the_layout_would_not_pay() {
    for call in [
        "workgroupAdd(1.0)",
        "workgroupInclusiveAdd(vec2u(1))",
        "workgroupReverseInclusiveMax(1u)",
        "workgroupRowAdd(1u, 8)",
    ] {
        let source = format!("@compute @workgroup_size(256) fn main() {{ _ = {call}; }}");
        let (with_subgroups, _) = splice(&source, &[("subgroup-ops", "arithmetic,ballot,shuffle")]);
        assert_eq!(with_subgroups, splice(&source, &[]).0, "{call}");
    }
}

#[test]
fn a_source_of_over_64_kib_with_a_thousand_calls_links() {
    let calls = format!("v = workgroupAdd(v); // {}\n", "x".repeat(60)).repeat(1000);
    let source = format!("@compute @workgroup_size(64) fn main() {{ var v = 1u;\n{calls} }}");
    let (_, linked) = splice(&source, &[]);
    assert_eq!(linked.report.sites.len(), 1000);
    let with_source = spirv_group::link_wgsl(&source, "a.wgsl", &with(&[("debug-info", "true")]));
    assert_eq!(with_source.unwrap().report.sites.len(), 1000);
}

#[test]
fn a_forced_rename_is_reported() {
    for (name, source) in [
        ("a.wgsl", include_str!("../reports/scan.wgsl")),
        ("a.spvasm", include_str!("../../examples/sum.spvasm")),
    ] {
        let linked =
            spirv_group::link_bytes(source.as_bytes(), name, &with(&[("emit", "msl")])).unwrap();
        let rename = &linked.report.renames[0];
        assert_eq!(rename.from, "main");
        assert_eq!(rename.to, "main_");
        assert_says(&linked.text.unwrap(), &["kernel void main_("]);
        assert_says(&linked.report.notes.concat(), &["is `main_` in the MSL"]);
    }
}

#[test]
fn a_naga_module_can_be_linked() {
    let source = include_str!("../reports/entry-name.wgsl").replace("Add(", "Add_u32(");
    let header = spirv_group::header(spirv_group::Language::Wgsl);
    let module = naga::front::wgsl::parse_str(&(source + &header)).unwrap();
    let (linked, report) = spirv_group::link_naga(&module, &with(&[])).unwrap();
    assert_eq!(linked.entry_points[0].name, "pass1");
    assert_eq!(report.sites[0].strategy, "atomic");
    let mut variables = linked.global_variables.iter();
    assert!(variables.any(|(_, variable)| variable.space == naga::AddressSpace::WorkGroup));
}

#[test]
fn one_entry_point_can_be_chosen() {
    let source = "@compute @workgroup_size(64) fn scan_blocks() { _ = workgroupInclusiveAdd(1u); }
                  @compute @workgroup_size(8) fn other() { _ = workgroupAdd(1u); }";
    let (_, linked) = splice(source, &[("entry-point", "scan_blocks")]);
    let names: Vec<String> =
        linked.report.entry_points.into_iter().map(|entry| entry.name).collect();
    assert_eq!(names, ["scan_blocks"]);
}

#[test]
fn every_language_takes_every_promise() {
    let width = ("subgroup-size", "32");
    let linear = ("assume-linear-layout", "true");
    for language in ["wgsl", "msl", "hlsl"] {
        for promises in [&[width][..], &[linear], &[width, linear]] {
            let options = with(&[&[("emit", language)], promises].concat());
            let linked =
                spirv_group::link_wgsl(include_str!("../headers/extras.wgsl"), "a.wgsl", &options);
            assert_eq!(linked.unwrap().report.sites.len(), 29);
        }
    }
}
