//! The benchmark stores its kernels already compiled, so that it needs no compiler. This test checks that
//! they were compiled from the current source. With `UPDATE=1` it compiles them again.

use spirv_group_conform::bench::kernels::{Compiled, GLSL, Kernel};
use std::{collections::BTreeMap, fs, process::Command};

/// Design 0 calls our own collective. The other designs are the hand-written rivals.
const OUR_DESIGN: u32 = 0;

/// The preprocessor definitions for each design of each kernel. They are the keys of the stored modules.
fn definitions() -> Vec<String> {
    let mut definitions = Vec::new();
    for kernel in Kernel::all() {
        for design in [OUR_DESIGN].iter().chain(kernel.designs()) {
            definitions.push(kernel.definitions(*design));
        }
    }
    definitions
}

#[test]
fn the_stored_kernels_were_compiled_from_this_source() {
    if std::env::var_os("UPDATE").is_some() {
        return store_compiled_kernels();
    }
    let stored = Compiled::stored().unwrap();
    assert!(stored.source == GLSL, "run this test with UPDATE=1 and glslangValidator on PATH");
    assert!(definitions().iter().all(|flags| stored.modules.contains_key(flags)));
}

fn compile(flags: &str) -> Vec<u32> {
    let output = tempfile::NamedTempFile::new().unwrap();
    let status = Command::new("glslangValidator")
        .args(["-V", "-g0", "--target-env", "vulkan1.1", "src/bench/collective.comp", "-o"])
        .arg(output.path())
        .args(flags.split(' '))
        .status()
        .unwrap();
    assert!(status.success());
    spirv_group::read(&fs::read(output.path()).unwrap(), &Default::default()).unwrap()
}

fn store_compiled_kernels() {
    let mut modules = BTreeMap::new();
    for flags in definitions() {
        modules.entry(flags).or_insert_with_key(|flags| compile(flags));
    }
    let compiled = Compiled { source: GLSL.to_owned(), modules };
    fs::write("src/bench/collective.postcard", postcard::to_stdvec(&compiled).unwrap()).unwrap();
}
