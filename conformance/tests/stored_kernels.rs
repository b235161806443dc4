//! The benchmark's compiled kernels stay in step with their source.

use spirv_group_conform::bench::kernels::{Compiled, GLSL, Kernel};
use std::{collections::BTreeMap, fs, process::Command};

fn definitions() -> impl Iterator<Item = String> {
    Kernel::all()
        .into_iter()
        .flat_map(|k| [0].iter().chain(k.designs()).map(move |d| k.definitions(*d)))
}

#[test]
fn the_stored_kernels_were_compiled_from_this_source() {
    if std::env::var_os("UPDATE").is_some() {
        return compile();
    }
    let stored = Compiled::stored().unwrap();
    assert!(stored.source == GLSL, "run this test with UPDATE=1 and glslangValidator on PATH");
    assert!(definitions().all(|flags| stored.modules.contains_key(&flags)));
}

fn compile() {
    let (output, mut modules) = (tempfile::NamedTempFile::new().unwrap(), BTreeMap::new());
    for flags in definitions() {
        modules.entry(flags.clone()).or_insert_with(|| {
            let mut glslang = Command::new("glslangValidator");
            glslang.args([
                "-V",
                "-g0",
                "--target-env",
                "vulkan1.1",
                "src/bench/collective.comp",
                "-o",
            ]);
            assert!(glslang.arg(output.path()).args(flags.split(' ')).status().unwrap().success());
            spirv_group::read(&fs::read(output.path()).unwrap(), &Default::default()).unwrap()
        });
    }
    let compiled = Compiled { source: GLSL.to_owned(), modules };
    fs::write("src/bench/collective.postcard", postcard::to_stdvec(&compiled).unwrap()).unwrap();
}
