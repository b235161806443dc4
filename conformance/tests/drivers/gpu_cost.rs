//! Each vendor's compiler takes the bodies, and its machine code gives the right values.

use crate::{consumers::*, support::*};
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

/// The script for whole kernels runs a shader of many instructions, as both the original and the port.
#[test]
fn the_emulators_agree_with_a_driver_and_a_wrong_result_is_caught() {
    const SIZE: u32 = 64;
    const OUTPUT_WORDS: usize = 4096;
    /// Each half of a word keeps its sign and fraction, and gets an exponent between -3 and 0.
    const RANDOM_BITS: u32 = 0x8fff_8fff;
    const EXPONENTS: u32 = 0x3000_3000;
    let python = existing("numpy", cache().join("python/bin/python"));
    let python = python.filter(|_| has_vendors() && has_tools(&["glslc"]));
    let Some((python, lavapipe)) = python.zip(Consumer::of(Driver::lavapipe(8))) else { return };
    let scripts = checkout().join("scripts/gpucost");
    let shop = Workshop::new();
    shop.sh(&format!(
        r#"mkdir -p kernels/one; cd kernels/one
           cp {}/instructions.comp original.comp; cp original.comp port.comp
           echo '{{"size": {SIZE}, "compare": "close"}}' >case.json
           glslc --target-env=vulkan1.1 original.comp -o ../../a.spv"#,
        scripts.display()
    ));
    let mut rng = fastrand::Rng::with_seed(1);
    let input: Vec<u32> = (0..4 * SIZE).map(|_| rng.u32(..) & RANDOM_BITS | EXPONENTS).collect();
    let module = lavapipe.link(&shop.path("a.spv"), &[]).unwrap();
    let mut output = lavapipe.run(&module, &Dispatch::row(SIZE, &input, OUTPUT_WORDS));

    let measure = |expected: &[u32]| {
        let buffers =
            format!("in0=u4({input:?}), in1=u4([0] * {OUTPUT_WORDS}), out1=u4({expected:?})");
        shop.sh(&format!(
            "{0} -c 'from numpy import savez, uint32 as u4; savez(\"kernels/one/buffers\", {buffers})'
             {0} -B {1}/ports.py kernels --command spirv-group --column plain 2>&1 || echo refused",
            python.display(),
            scripts.display()
        ))
    };
    let table = measure(&output);
    assert_eq!(table.matches("| one | 1.00 |").count(), 2, "{table}");
    assert!(!table.contains("refused"), "{table}");
    output[0] += 1;
    let table = measure(&output);
    assert_eq!(table.matches("| one | failed |").count(), 2, "{table}");
    assert!(table.contains("1 wrong words, from 0") && table.contains("refused"), "{table}");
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
