//! Gives the shared library the name that it is installed under.

use std::env;

fn main() {
    let is_recorder = env::var("CARGO_PKG_NAME").is_ok_and(|name| name.ends_with("recorder"));
    let name = if is_recorder { "libspirv_group_recorder" } else { "libspirv_group" };
    let argument = match env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("linux" | "freebsd") => format!("-Wl,-soname,{name}.so"),
        Ok("macos") => format!("-Wl,-install_name,@rpath/{name}.dylib"),
        _ => return,
    };
    println!("cargo::rustc-cdylib-link-arg={argument}");
}
