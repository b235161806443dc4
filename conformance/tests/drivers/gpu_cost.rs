//! AMD's machine code for the bodies gives the right values, and costs no more than it did.

use crate::support::*;

#[test]
fn the_counts_hold() {
    let Some(python) = existing("numpy", cache().join("python/bin/python"))
        .filter(|_| has_tools(&["glslang", "cc"]))
    else {
        return;
    };
    let table = checkout().join("scripts/gpucost/table.py");
    let script =
        format!("{} -B {} --quick --command spirv-group", python.display(), table.display());
    let manual = std::fs::read_to_string(checkout().join("docs/performance.md")).unwrap();
    let said = Workshop::new().sh(&script);
    assert_eq!(said.lines().filter(|line| line.contains("256")).count(), 7, "{said}");
    for line in said.lines() {
        assert!(manual.contains(line), "docs/performance.md does not say: {line}\n{said}");
    }
}
