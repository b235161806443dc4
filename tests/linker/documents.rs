//! Generated files stay current, and stored ones stay readable. `UPDATE=1` rewrites the former.

use pretty_assertions::assert_eq;
use spirv_group::{Language, Report};
use spirv_group_builtins::{Family, Kind, Scalar, Workaround};
use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
};

pub fn keep_current(path: &str, expected: &str) {
    if std::env::var_os("UPDATE").is_some() {
        fs::write(path, expected).unwrap();
    }
    assert_eq!(
        fs::read_to_string(path).unwrap(),
        expected,
        "{path} is stale: run the tests with UPDATE=1"
    );
}

/// Keeps the part of a page between the catalogue's two markers current.
fn keep_table(path: &str, heading: &str, rows: impl Iterator<Item = String>) {
    const MARKER: &str = "<!-- catalogue -->\n";
    let page = fs::read_to_string(path).unwrap();
    let parts: Vec<&str> = page.split(MARKER).collect();
    let rule = "|---".repeat(heading.matches('|').count() - 1);
    let table = format!("{heading}\n{rule}|\n{}", rows.map(|row| row + "\n").collect::<String>());
    keep_current(path, &[parts[0], &table, parts[2]].join(MARKER));
}

#[test]
fn the_headers_are_current() {
    let files = [
        (Language::Glsl, ".glsl"),
        (Language::Slang, ".slang"),
        (Language::Wgsl, ".wgsl"),
        (Language::WgslF16, "_f16.wgsl"),
        (Language::Hlsl, ".hlsl"),
        (Language::OpenCl, "_opencl.h"),
    ];
    for (language, ending) in files {
        keep_current(&format!("include/spirv_group{ending}"), &spirv_group::header(language));
    }
}

fn instructions() -> impl Iterator<Item = Kind> {
    Kind::instructions().filter(|kind| !matches!(kind, Kind::Broadcast(2..)))
}

#[test]
fn the_table_of_builtins_is_current() {
    let rows = instructions().map(|kind| {
        let types: Vec<String> = kind.base_types().map(|ty| ty.to_string()).collect();
        let types = if types.len() == 8 { "all".to_owned() } else { types.join(" ") };
        let scopes = if kind.scopes().len() == 2 { "both" } else { "subgroup" };
        let identity = kind
            .operator()
            .filter(|_| kind.takes_operation())
            .map_or("", |operator| operator.identity_text());
        format!("| `Op{}` | {} | {types} | {scopes} | {identity} |", kind.name(), kind.meaning())
    });
    keep_table("docs/builtins.md", "| Instruction | Result | Types | Scopes | Identity |", rows);
}

#[test]
fn the_table_of_extensions_is_current() {
    let mut rows = BTreeMap::<String, (BTreeSet<Scalar>, Kind)>::new();
    let is_plain = |kind: &Kind| {
        kind.extension().is_some_and(|own| {
            !own.is_partial && own.name().ends_with("Custom") == (own.family == Family::Custom)
        })
    };
    for kind in Kind::extensions().filter(is_plain) {
        let operator = kind.operator().map(|operator| format!("{operator:?}"));
        let name = kind.name().replace(operator.as_deref().unwrap_or("Descending"), "");
        rows.entry(name)
            .or_insert((BTreeSet::new(), kind))
            .0
            .extend(kind.base_types().map(|ty| ty.scalar));
    }
    let rows = rows.into_iter().map(|(name, (types, kind))| {
        let types: Vec<String> = types.iter().map(Scalar::to_string).collect();
        let types = if types.len() == 8 { "all".to_owned() } else { types.join(" ") };
        let scopes =
            if kind.scopes().len() == 2 { "both".to_owned() } else { kind.scopes()[0].to_string() };
        format!("| `Op{name}` | {} | {types} | {scopes} |", kind.meaning())
    });
    keep_table("docs/extensions.md", "| In a report | Result | Types | Scopes |", rows);
}

#[test]
fn the_table_of_names_is_current() {
    let symbols = spirv_group::symbols();
    let rows = instructions().map(|kind| {
        let instruction = format!("Op{}", kind.name());
        let names =
            symbols.iter().filter(|symbol| symbol.instruction == instruction).map(|symbol| {
                let name = symbol.signature.split('(').next().unwrap().rsplit(' ').next().unwrap();
                format!(
                    "`{}`",
                    name.replace("scan_inclusive", "reduce").replace("scan_exclusive", "reduce")
                )
            });
        format!(
            "| `{instruction}` | {} |",
            names.collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>().join(", ")
        )
    });
    keep_table("docs/symbols.md", "| Instruction | Names |", rows);
}

#[test]
fn the_table_of_workarounds_is_current() {
    let rows = Workaround::ALL.iter().map(|own| own.row()).map(|row| {
        let reproducer = row.reproducer.map(|name| {
            assert!(fs::exists(format!("docs/reproducers/{name}")).unwrap());
            format!(" [Reproducer](reproducers/{name}).")
        });
        format!(
            "| `{}` | {} | {}{} | {} |",
            row.name,
            row.driver,
            row.symptom,
            reproducer.unwrap_or_default(),
            row.remedy
        )
    });
    keep_table("docs/drivers.md", "| In a report | Driver | Fault | Workaround |", rows);
}

#[test]
fn a_stored_report_opens_whole() {
    let stored = fs::read_to_string("tests/stored/report-v1.json").unwrap();
    let report: Report = serde_json::from_str(&stored).unwrap();
    assert_eq!(
        serde_json::to_value(report).unwrap(),
        serde_json::from_str::<serde_json::Value>(&stored).unwrap()
    );
}
