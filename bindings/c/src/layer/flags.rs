//! Reads flags of `spirv-group link` from one line of text.

use spirv_group::{KeepNative, Options, Takes};

/// Applies flags such as `--assume-uniform --subgroup-size 32`, which white space separates.
pub fn apply(line: &str, mut options: Options) -> Result<Options, String> {
    let mut words = line.split_whitespace();
    while let Some(word) = words.next() {
        let flag = word.strip_prefix("--").ok_or_else(|| format!("`{word}` is not a flag"))?;
        let (name, value) = match flag.split_once('=') {
            Some(joined) => joined,
            None if takes_value(flag) => {
                (flag, words.next().ok_or_else(|| format!("`{word}` needs a value"))?)
            }
            None => (flag, "true"),
        };
        // The command keeps nothing by default, so only the layer needs a way to ask for that.
        if name == "keep-native" && value == "none" {
            options.keep_native = KeepNative::default();
        } else {
            options.set(name, value).map_err(|error| error.message().to_owned())?;
        }
    }
    Ok(options)
}

fn takes_value(name: &str) -> bool {
    spirv_group::flags().any(|flag| flag.name == name && flag.takes != Takes::Switch)
}
