//! The C header stays current. `UPDATE=1` rewrites it.

use std::{env, fs};

const PATH: &str = "include/spirv_group.h";

#[test]
fn the_header_is_current() {
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let bindings = cbindgen::Builder::new().with_config(config).with_src("src/lib.rs").generate();
    let mut expected = Vec::new();
    bindings.unwrap().write(&mut expected);
    if env::var_os("UPDATE").is_some() {
        fs::write(PATH, &expected).unwrap();
    }
    assert!(fs::read(PATH).unwrap() == expected, "{PATH} is stale: run with UPDATE=1");
}
