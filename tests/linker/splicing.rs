//! WGSL to WGSL: the source comes out as written.

use crate::support::*;
use pretty_assertions::assert_eq;
use spirv_group::Linked;

fn splice(source: &str, flags: &[(&str, &str)]) -> (String, Linked) {
    let linked =
        spirv_group::link_wgsl(source, "a.wgsl", &with(&[&[("emit", "wgsl")], flags].concat()))
            .unwrap();
    (linked.text.clone().unwrap(), linked)
}

#[test]
fn a_source_with_no_collective_comes_out_byte_for_byte() {
    let source = "\u{feff}enable subgroups;\r\n// workgroupAdd(é)\r\n@compute @workgroup_size(1) fn main() { _ = subgroupAdd(1u); }";
    assert_eq!(splice(source, &[]).0, source);
}

#[test]
fn names_comments_and_overrides_stay() {
    let source =
        include_str!("../../examples/compact.wgsl").replace("const BLOCK", "override BLOCK");
    let (text, linked) = splice(&source, &[]);
    for line in source.lines().filter(|line| !line.starts_with("fn main")) {
        assert_says(&text, &[line]);
    }
    assert!(!text.contains("subgroup") && !text.contains("diagnostic("), "{text}");
    assert_eq!((linked.report.subgroup_operations.len(), linked.report.renames.len()), (0, 0));
}

#[test]
fn subgroups_are_used_when_asked_for_and_enabled_for_browsers() {
    let plain = include_str!("../reports/scan.wgsl");
    for (source, flags) in [
        (plain, &[("subgroup-ops", "arithmetic")][..]),
        (plain, &[("subgroup-size", "32")]),
        (include_str!("../reports/enable.wgsl"), &[]),
    ] {
        let for_wgpu = splice(source, flags).0;
        assert!(
            for_wgpu.contains("= subgroup") && !for_wgpu.contains("enable subgroups"),
            "{for_wgpu}"
        );
        assert!(
            splice(source, &[flags, &[("target-env", "webgpu")]].concat())
                .0
                .starts_with("enable subgroups;")
        );
    }
    assert!(!splice(plain, &[("target-env", "webgpu")]).0.contains("enable"));
}

#[test]
fn a_thousand_calls_in_over_64_kib_link() {
    let calls = format!("v = workgroupAdd(v); // {}\n", "x".repeat(60)).repeat(1000);
    let source = format!("@compute @workgroup_size(64) fn main() {{ var v = 1u;\n{calls} }}");
    assert_eq!(splice(&source, &[]).1.report.sites.len(), 1000);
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
        assert_eq!([&rename.from, &rename.to], ["main", "main_"]);
        assert_says(&linked.text.unwrap(), &["kernel void main_("]);
        assert_says(&linked.report.notes.concat(), &["is `main_` in the MSL"]);
    }
}

#[test]
fn a_naga_module_goes_in_and_comes_out_linked() {
    let source = include_str!("../reports/entry-name.wgsl").replace("Add(", "Add_u32(");
    let module =
        naga::front::wgsl::parse_str(&(source + &spirv_group::header(spirv_group::Language::Wgsl)))
            .unwrap();
    let (linked, report) = spirv_group::link_naga(&module, &with(&[])).unwrap();
    assert_eq!((&*linked.entry_points[0].name, &*report.sites[0].strategy), ("pass1", "atomic"));
    assert!(
        linked.global_variables.iter().any(|(_, own)| own.space == naga::AddressSpace::WorkGroup)
    );
}

#[test]
fn one_entry_point_can_be_chosen() {
    let source = "@compute @workgroup_size(64) fn scan_blocks() { _ = workgroupInclusiveAdd(1u); }
                  @compute @workgroup_size(8) fn other() { _ = workgroupAdd(1u); }";
    let report = splice(source, &[("entry-point", "scan_blocks")]).1.report;
    assert_eq!(
        report.entry_points.iter().map(|entry| &*entry.name).collect::<Vec<_>>(),
        ["scan_blocks"]
    );
}

#[test]
fn every_language_takes_every_promise() {
    let (width, linear) = (("subgroup-size", "32"), ("assume-linear-layout", "true"));
    for language in ["wgsl", "msl", "hlsl"] {
        for promises in [&[width][..], &[linear], &[width, linear]] {
            let options = with(&[&[("emit", language)], promises].concat());
            let linked =
                spirv_group::link_wgsl(include_str!("../headers/extras.wgsl"), "a.wgsl", &options);
            assert_eq!(linked.unwrap().report.sites.len(), 27);
        }
    }
}
