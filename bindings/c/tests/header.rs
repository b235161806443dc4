//! The C header stays current. `UPDATE=1` rewrites it.

#[test]
fn the_header_is_current() {
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let bindings = cbindgen::Builder::new().with_config(config).with_src("src/lib.rs").generate();
    let (mut expected, path) = (Vec::new(), "include/spirv_group.h");
    bindings.unwrap().write(&mut expected);
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(path, &expected).unwrap();
    }
    assert!(std::fs::read(path).unwrap() == expected, "{path} is stale: run with UPDATE=1");
}
