//! Each vendor's compiler takes the bodies, and its machine code gives the right values.

use crate::support::*;
use spirv_group_conform::{
    backend::{Device, simulator::Simulator},
    runner,
};
use std::io::Write;

fn has_vendors() -> bool {
    existing("Debian sid's Mesa", cache().join("vendors/.complete")).is_some()
}

/// The counts change with Mesa's version, and Debian sid keeps only the latest. So the manual's figures
/// are compared only under the version that they came from. Under any other, the test still checks the
/// results, and says that it has skipped the comparison.
#[test]
fn the_counts_hold() {
    let python = existing("numpy", cache().join("python/bin/python"));
    let Some(python) = python.filter(|_| has_vendors() && has_tools(&["glslang"])) else { return };
    let table = checkout().join("scripts/gpucost/table.py");
    let said = Workshop::new().sh(&format!(
        "{} -B {} --quick --command spirv-group",
        python.display(),
        table.display()
    ));
    let manual = std::fs::read_to_string(checkout().join("docs/performance.md")).unwrap();
    let (rows, version) = said.trim().rsplit_once('\n').unwrap();
    assert!(rows.lines().count() > 20, "{said}");
    if !manual.contains(version) {
        let why = format!(
            "the results are right, but the counts in docs/performance.md were NOT compared, because \
             they are not from {version}. Run scripts/gpucost/table.py, and update that page."
        );
        // GitHub shows this line on the run's summary, where a passing test's output would go unread.
        if std::env::var_os("GITHUB_ACTIONS").is_some() {
            _ = writeln!(std::io::stderr(), "\n::warning file=docs/performance.md::{why}");
        }
        return say_skipped(&why);
    }
    for line in rows.lines() {
        assert!(manual.contains(line), "docs/performance.md does not say: {line}\n{said}");
    }
}

#[test]
fn every_vendor_compiles_the_quick_matrix() {
    if !has_vendors() {
        return;
    }
    let run = checkout().join("scripts/vendors/run");
    for (seed, (device, width)) in
        (0..).zip([("nv:172", 32), ("amd:navi21", 64), ("apple", 32), ("adreno:740", 64)])
    {
        let workshop = Workshop::new();
        let mut info = Simulator.info();
        // Not all of these GPUs have doubles.
        info.features.remove("shaderFloat64");
        let modules = runner::quick_shaders(&info, width, seed).unwrap();
        assert!(modules.len() > 60, "{}", modules.len());
        for (number, words) in modules.iter().enumerate() {
            std::fs::write(
                workshop.path(&format!("{number}.spv")),
                words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>(),
            )
            .unwrap();
        }
        let said = workshop.sh(&format!("{} {device} compile {width} *.spv", run.display()));
        assert_eq!(said.lines().filter(|line| line.contains('=')).count(), modules.len(), "{said}");
    }
}
