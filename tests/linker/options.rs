//! The bindings' types are generated from the table of options. `UPDATE=1` rewrites them.

use crate::documents::keep_current;
use spirv_group::{Flag, Options, Takes, flags};

const PYTHON_HEADER: &str = r#""""Generated from the linker's table of options."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Literal, TypedDict


class Options(TypedDict, total=False):
"#;

/// Turns `subgroup-size` into `subgroupSize`.
fn camel_case(name: &str) -> String {
    let mut words = name.split('-');
    let mut camel = words.next().unwrap().to_owned();
    for word in words {
        camel += &word[..1].to_uppercase();
        camel += &word[1..];
    }
    camel
}

fn join_quoted(names: &[&str], separator: &str) -> String {
    names.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(separator)
}

fn python_field(flag: &Flag<Options>) -> String {
    let ty = match flag.takes {
        Takes::Switch => "bool".to_owned(),
        Takes::Number => "int".to_owned(),
        Takes::Text => "str".to_owned(),
        Takes::OneOf(names) => format!("Literal[{}]", join_quoted(names, ", ")),
        Takes::List => "str | Sequence[str]".to_owned(),
        Takes::Pairs { has_number_keys: true } => "Mapping[int, bool | int | float]".to_owned(),
        Takes::Pairs { has_number_keys: false } => "Mapping[str, bool | int | float]".to_owned(),
        Takes::Path | Takes::File => "str | PathLike[str]".to_owned(),
    };
    let name = flag.name.replace('-', "_");
    let help = flag.help.trim();
    format!("    {name}: {ty} | None\n    \"\"\"{help}\"\"\"\n")
}

/// `None` for an option that names a program, because WebAssembly cannot run one.
fn typescript_field(flag: &Flag<Options>) -> Option<String> {
    let ty = match flag.takes {
        Takes::Switch => "boolean".to_owned(),
        Takes::Number => "number".to_owned(),
        Takes::Text | Takes::File => "string".to_owned(),
        Takes::OneOf(names) => join_quoted(names, " | "),
        Takes::List => "string | string[]".to_owned(),
        Takes::Pairs { .. } => "Record<string, number | boolean>".to_owned(),
        Takes::Path => return None,
    };
    Some(format!("  /** {} */\n  {}?: {ty};\n", flag.help.trim(), camel_case(flag.name)))
}

#[test]
fn pythons_options_are_current() {
    let fields: String = flags().map(python_field).collect();
    keep_current("bindings/python/spirv_group/_options.py", &format!("{PYTHON_HEADER}{fields}"));
}

#[test]
fn javascripts_options_are_current() {
    let fields: String = flags().filter_map(typescript_field).collect();
    let header = "// Generated from the linker's table of options.";
    let declarations = format!("{header}\n\nexport interface Flags {{\n{fields}}}\n");
    keep_current("bindings/js/flags.d.ts", &declarations);
}

#[test]
fn a_profile_never_overrides_a_flag() {
    let profile = std::fs::read_to_string("tests/stored/swiftshader-profile.json").unwrap();
    let pairs =
        [("max_shared_memory", "100"), ("extended-types", "true"), ("device-profile", &*profile)];
    let target = Options::from_pairs(pairs).unwrap().target;
    assert_eq!(target.shared_memory_bytes, Some(100));
    assert!(target.extended_types);
    assert!(!target.no_extended_types);
    assert!(target.subgroup_ops.is_some());
}
