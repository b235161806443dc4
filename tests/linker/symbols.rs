//! The `lookup`, `symbols` and `library` subcommands.

use crate::support::*;
use pretty_assertions::assert_eq;
use serde_json::Value;
use spirv_group::LibraryKind;

/// The symbols that libclc exports, one per line.
fn libclc() -> String {
    std::fs::read_to_string("tests/corpus/libspirv-nvptx64-symbols.txt").unwrap()
}

#[test]
fn every_libclc_symbol_is_listed_and_explained() {
    let names = libclc();
    let lookup = run(&["lookup", "--json"], &names);
    let explanations: Vec<Value> = serde_json::from_slice(&lookup.stdout).unwrap();
    let explained: Vec<&str> =
        explanations.iter().map(|explanation| explanation["symbol"].as_str().unwrap()).collect();
    assert_eq!(explained, names.lines().collect::<Vec<_>>());

    let table = run(&["symbols"], "").text();
    for name in names.lines() {
        assert!(table.contains(&format!("{name}\t")), "{name} is not listed");
    }
}

#[test]
fn lookup_explains_and_suggests() {
    let text = run(&["lookup", "work_group_reduce_min(half)"], "").text();
    assert_says(
        &text,
        &["_Z21work_group_reduce_minDh", "OpGroupFMin", "+inf", "_Z17__spirv_GroupFMinjjDF16_"],
    );
    for (name, phrase) in [
        ("_Z17__spirv_GroupFAddjjh", "`h` is uchar"),
        ("work_group_reduce_ad(int)", "work_group_reduce_add(int)"),
    ] {
        let ran = run(&["lookup", name], "");
        assert_eq!(ran.code, Some(1));
        assert_says(&ran.stderr, &[phrase, "the nearest is"]);
    }
    let filtered = run(&["symbols", "BALLOTBIT"], "").text();
    assert!(!filtered.is_empty());
    assert!(filtered.lines().all(|line| line.contains("BallotBitCount")));
}

#[test]
fn a_library_of_each_kind_exports_what_is_named() {
    let symbols: Vec<_> = libclc().lines().map(|name| spirv_group::lookup(name).unwrap()).collect();
    let mut options = targeting(|target| target.env = "spv1.3".parse().ok());
    options.emit = spirv_group::Format::Spvasm;
    for kind in [
        LibraryKind::Shader,
        LibraryKind::ShaderVulkanMemoryModel,
        LibraryKind::Kernel32,
        LibraryKind::Kernel64,
    ] {
        let library = spirv_group::library(&symbols, Some(kind), &options).unwrap();
        let text = library.text.unwrap();
        let exports =
            text.lines().filter(|line| line.contains("OpDecorate") && line.ends_with("\" Export"));
        assert_eq!(exports.count(), symbols.len());
        assert!(!text.contains("\" Import"));
        assert_eq!(spirv_group::check(&library.words).unwrap(), []);
    }
}

#[test]
fn a_whole_library_leaves_out_what_the_target_does_not_support() {
    let library = |flags: &[&str]| {
        let command = ["library", "--target-env", "opencl2.2", "--emit", "spvasm", "-o", "-"];
        run(&[&command[..], flags].concat(), "")
    };
    let unbounded = library(&["--verbose"]);
    assert!(unbounded.text().contains("_Z21work_group_reduce_addi"));
    assert!(!unbounded.text().contains("\"_Z20sub_group_reduce_addi"));
    assert_says(&unbounded.stderr, &["left out", "--max-workgroup-size"]);

    let bounded = library(&["--max-workgroup-size", "256"]);
    assert_says(&bounded.text(), &["\"_Z20sub_group_reduce_addi", "\"_Z17__spirv_GroupFAddiif"]);
}
