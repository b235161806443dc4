//! Generated files are up to date, and stored files can still be read. `UPDATE=1` rewrites the
//! generated ones.

use pretty_assertions::assert_eq;
use spirv_group::{Language, Report};
use spirv_group_builtins::{Family, Kind, Scalar, Workaround};
use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
};

/// Asserts that a generated file has these contents. With `UPDATE=1` it writes them first.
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

/// Like `keep_current`, for the Markdown table between a page's two catalogue markers.
fn keep_table(path: &str, heading: &str, rows: impl Iterator<Item = String>) {
    const MARKER: &str = "<!-- catalogue -->\n";
    let page = fs::read_to_string(path).unwrap();
    let parts: Vec<&str> = page.split(MARKER).collect();
    let [before, _, after] = parts[..] else { panic!("{path} must have exactly two markers") };

    let columns = heading.matches('|').count() - 1;
    let rule = "|---".repeat(columns);
    let rows: String = rows.map(|row| row + "\n").collect();
    let table = format!("{heading}\n{rule}|\n{rows}");
    keep_current(path, &[before, &table, after].join(MARKER));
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

/// The catalogue's instructions. The broadcasts with two or three coordinates are left out, because
/// they share an opcode with the first.
fn instructions() -> impl Iterator<Item = Kind> {
    Kind::instructions().filter(|kind| !matches!(kind, Kind::Broadcast(2..)))
}

/// The cell of a table that lists types.
fn types_cell(types: &[String]) -> String {
    /// Bool, four integer types and three float types.
    const SCALAR_TYPES: usize = 8;
    if types.len() == SCALAR_TYPES { "all".to_owned() } else { types.join(" ") }
}

/// The cell of a table that lists a collective's scopes.
fn scopes_cell(kind: Kind) -> String {
    match kind.scopes() {
        [only] => only.to_string(),
        _ => "both".to_owned(),
    }
}

#[test]
fn the_table_of_builtins_is_current() {
    let rows = instructions().map(|kind| {
        let types: Vec<String> = kind.base_types().map(|ty| ty.to_string()).collect();
        let types = types_cell(&types);
        let scopes = scopes_cell(kind);
        let identity = match kind.operator() {
            Some(operator) if kind.takes_operation() => operator.identity_text(),
            _ => "",
        };
        format!("| `Op{}` | {} | {types} | {scopes} | {identity} |", kind.name(), kind.meaning())
    });
    keep_table("docs/builtins.md", "| Instruction | Result | Types | Scopes | Identity |", rows);
}

/// Whether an extension is the basic form of its family, and not a partial or custom variant.
fn is_basic_form(kind: &Kind) -> bool {
    let Some(extension) = kind.extension() else { return false };
    let has_custom_name = extension.name().ends_with("Custom");
    !extension.is_partial && has_custom_name == (extension.family == Family::Custom)
}

#[test]
fn the_table_of_extensions_is_current() {
    // Collectives that differ only in their operator or sort order share a row.
    let mut rows = BTreeMap::<String, (BTreeSet<Scalar>, Kind)>::new();
    for kind in Kind::extensions().filter(is_basic_form) {
        let operator = kind.operator().map(|operator| format!("{operator:?}"));
        let name = kind.name().replace(operator.as_deref().unwrap_or("Descending"), "");
        let (scalars, _) = rows.entry(name).or_insert((BTreeSet::new(), kind));
        scalars.extend(kind.base_types().map(|ty| ty.scalar));
    }
    let rows = rows.into_iter().map(|(name, (scalars, kind))| {
        let types: Vec<String> = scalars.iter().map(Scalar::to_string).collect();
        let types = types_cell(&types);
        let scopes = scopes_cell(kind);
        format!("| `Op{name}` | {} | {types} | {scopes} |", kind.meaning())
    });
    keep_table("docs/extensions.md", "| In a report | Result | Types | Scopes |", rows);
}

/// The function's name in a C signature, with each scan listed under its reduction's name.
fn listed_name(signature: &str) -> String {
    let (result_and_name, _) = signature.split_once('(').unwrap();
    let (_, name) = result_and_name.rsplit_once(' ').unwrap();
    name.replace("scan_inclusive", "reduce").replace("scan_exclusive", "reduce")
}

#[test]
fn the_table_of_names_is_current() {
    let symbols = spirv_group::symbols();
    let rows = instructions().map(|kind| {
        let instruction = format!("Op{}", kind.name());
        let names: BTreeSet<String> = symbols
            .iter()
            .filter(|symbol| symbol.instruction == instruction)
            .map(|symbol| format!("`{}`", listed_name(&symbol.signature)))
            .collect();
        format!("| `{instruction}` | {} |", Vec::from_iter(names).join(", "))
    });
    keep_table("docs/symbols.md", "| Instruction | Names |", rows);
}

#[test]
fn the_table_of_workarounds_is_current() {
    let rows = Workaround::ALL.iter().map(|workaround| workaround.row()).map(|row| {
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
fn a_stored_report_is_read_without_losing_a_field() {
    let stored = fs::read_to_string("tests/stored/report-v1.json").unwrap();
    let report: Report = serde_json::from_str(&stored).unwrap();
    let stored_json: serde_json::Value = serde_json::from_str(&stored).unwrap();
    assert_eq!(serde_json::to_value(report).unwrap(), stored_json);
}
