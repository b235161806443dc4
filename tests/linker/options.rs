//! The bindings' types are those of the table of options. `UPDATE=1` rewrites them.

use crate::documents::keep_current;
use spirv_group::{Flag, Options, Takes, flags};

fn camel_case(name: &str) -> String {
    let capital = |word: &str| word[..1].to_uppercase() + &word[1..];
    name.split('-')
        .enumerate()
        .map(|(at, word)| if at == 0 { word.to_owned() } else { capital(word) })
        .collect()
}

fn quoted(names: &[&str], between: &str) -> String {
    names.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(between)
}

#[test]
fn pythons_options_are_current() {
    let field = |flag: &Flag<Options>| {
        let ty = match flag.takes {
            Takes::Switch => "bool".to_owned(),
            Takes::Number => "int".to_owned(),
            Takes::Text => "str".to_owned(),
            Takes::OneOf(names) => format!("Literal[{}]", quoted(names, ", ")),
            Takes::List => "str | Sequence[str]".to_owned(),
            Takes::Pairs { has_number_keys } => {
                format!(
                    "Mapping[{}, bool | int | float]",
                    if has_number_keys { "int" } else { "str" }
                )
            }
            Takes::Path | Takes::File => "str | PathLike[str]".to_owned(),
        };
        format!(
            "    {}: {ty} | None\n    \"\"\"{}\"\"\"\n",
            flag.name.replace('-', "_"),
            flag.help.trim()
        )
    };
    let head = "\"\"\"Generated from the linker's table of options.\"\"\"\n\n\
        from collections.abc import Mapping, Sequence\nfrom os import PathLike\nfrom typing import Literal, TypedDict\n\n\n\
        class Options(TypedDict, total=False):\n";
    keep_current(
        "bindings/python/spirv_group/_options.py",
        &(head.to_owned() + &flags().map(field).collect::<String>()),
    );
}

#[test]
fn javascripts_options_are_current() {
    let field = |flag: &Flag<Options>| {
        let ty = match flag.takes {
            Takes::Switch => "boolean".to_owned(),
            Takes::Number => "number".to_owned(),
            Takes::Text | Takes::File => "string".to_owned(),
            Takes::OneOf(names) => quoted(names, " | "),
            Takes::List => "string | string[]".to_owned(),
            Takes::Pairs { .. } => "Record<string, number | boolean>".to_owned(),
            // WebAssembly can run no program.
            Takes::Path => return String::new(),
        };
        format!("  /** {} */\n  {}?: {ty};\n", flag.help.trim(), camel_case(flag.name))
    };
    let fields: String = flags().map(field).collect();
    keep_current(
        "bindings/js/flags.d.ts",
        &format!(
            "// Generated from the linker's table of options.\n\nexport interface Flags {{\n{fields}}}\n"
        ),
    );
}

#[test]
fn a_profile_never_overrides_a_flag() {
    let profile = std::fs::read_to_string("tests/stored/swiftshader-profile.json").unwrap();
    let pairs =
        [("max_shared_memory", "100"), ("extended-types", "true"), ("device-profile", &*profile)];
    let target = Options::from_pairs(pairs).unwrap().target;
    assert_eq!(
        (target.shared_memory_bytes, target.extended_types, target.no_extended_types),
        (Some(100), true, false)
    );
    assert!(target.subgroup_ops.is_some());
}
