//! Rules about the project's source code, checked on its syntax trees:
//!
//! - Files do not import each other in a cycle.
//! - A `match` on the catalogue has no wildcard arm, so the compiler lists every place that a new
//!   collective affects.
//! - No binding is named `own`, and no statement packs several bindings into a tuple.

use petgraph::{algo::tarjan_scc, graphmap::DiGraphMap};
use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};
use syn::{
    Expr, Pat, Token, UseTree,
    punctuated::Punctuated,
    visit::{self, Visit},
};

/// The source folder of each crate that is checked for cycles and wildcards.
const CRATES: [&str; 7] = [
    "src",
    "algorithms/src",
    "builtins/src",
    "mangling/src",
    "simulator/src",
    "conformance/src",
    "bindings/c/src",
];

/// The enums that grow when a collective is added.
const CATALOGUE_ENUMS: [&str; 6] = ["Kind", "Family", "LaneOp", "Choice", "Choices", "Holds"];

/// The folders whose bindings are checked.
const PLAINLY_WRITTEN: &[&str] = &[
    "algorithms",
    "bindings/c/src",
    "bindings/python/src",
    "builtins",
    "conformance/src",
    "conformance/tests",
    "examples",
    "fuzz/fuzz_targets",
    "mangling",
    "simulator",
    "src",
    "tests",
];

/// The segments of a Rust path, such as `["module", "index", "Module"]`.
type Segments = Vec<String>;

/// What one source file refers to. Every path starts at the crate's root.
#[derive(Default)]
struct Module {
    path: Segments,
    /// Its relative `use` paths, some of which re-export items of its child modules.
    exports: Vec<Segments>,
    /// The items that it names through `crate` or `super`.
    imports: Vec<Segments>,
    /// The type of the `impl` that the visitor is in.
    self_type: String,
    /// The name of the function that the visitor is in.
    function: String,
    /// The functions that have a wildcard arm in a `match` on the catalogue.
    wildcards: Vec<String>,
}

fn segments(path: &syn::Path) -> Segments {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}

/// Every path in a `use` tree, each with `prefix` in front.
fn flatten_use(tree: &UseTree, prefix: &[String]) -> Vec<Segments> {
    let append = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
    match tree {
        UseTree::Path(path) => flatten_use(&path.tree, &append(&path.ident)),
        UseTree::Name(name) => vec![append(&name.ident)],
        UseTree::Rename(rename) => vec![append(&rename.ident)],
        UseTree::Glob(_) => vec![prefix.to_vec()],
        UseTree::Group(group) => {
            group.items.iter().flat_map(|item| flatten_use(item, prefix)).collect()
        }
    }
}

impl Module {
    fn record_path(&mut self, path: &[String]) {
        match path[0].as_str() {
            "crate" => self.imports.push(path[1..].to_vec()),
            "super" => {
                let levels = path.iter().take_while(|name| *name == "super").count();
                let ancestor = &self.path[..self.path.len() - levels];
                self.imports.push([ancestor, &path[levels..]].concat());
            }
            _ => self.exports.push([&self.path, path].concat()),
        }
    }

    fn matches_catalogue(&self, pattern: &Pat) -> bool {
        let path = match pattern {
            Pat::Or(or) => return or.cases.iter().any(|case| self.matches_catalogue(case)),
            Pat::Path(variant) => segments(&variant.path),
            Pat::TupleStruct(variant) => segments(&variant.path),
            _ => return false,
        };
        let enum_name = if path[0] == "Self" { &self.self_type } else { &path[0] };
        CATALOGUE_ENUMS.contains(&enum_name.as_str())
    }
}

impl<'a> Visit<'a> for Module {
    fn visit_item_use(&mut self, item: &'a syn::ItemUse) {
        for path in flatten_use(&item.tree, &[]) {
            self.record_path(&path);
        }
    }

    /// The `super` in `pub(super)` is not an import.
    fn visit_visibility(&mut self, _: &'a syn::Visibility) {}

    fn visit_path(&mut self, path: &'a syn::Path) {
        let segments = segments(path);
        if matches!(segments[0].as_str(), "crate" | "super") {
            self.record_path(&segments);
        }
        visit::visit_path(self, path);
    }

    fn visit_item_impl(&mut self, item: &'a syn::ItemImpl) {
        self.self_type = match &*item.self_ty {
            syn::Type::Path(ty) => segments(&ty.path).concat(),
            _ => String::new(),
        };
        visit::visit_item_impl(self, item);
    }

    fn visit_signature(&mut self, signature: &'a syn::Signature) {
        self.function = signature.ident.to_string();
        visit::visit_signature(self, signature);
    }

    fn visit_expr_match(&mut self, expression: &'a syn::ExprMatch) {
        let is_wildcard = |arm: &syn::Arm| arm.guard.is_none() && matches!(arm.pat, Pat::Wild(_));
        let is_on_catalogue = expression.arms.iter().any(|arm| self.matches_catalogue(&arm.pat));
        if is_on_catalogue && expression.arms.iter().any(is_wildcard) {
            self.wildcards.push(format!("{}::{}", self.path.join("::"), self.function));
        }
        visit::visit_expr_match(self, expression);
    }
}

/// Finds the bindings in one file that break the rules.
#[derive(Default)]
struct BindingFaults {
    /// The name of the function that the visitor is in.
    function: String,
    faults: Vec<String>,
}

impl BindingFaults {
    fn report(&mut self, fault: &str) {
        self.faults.push(format!("`{}` {fault}", self.function));
    }
}

fn is_tuple_pattern(pattern: &Pat) -> bool {
    match pattern {
        Pat::Tuple(_) => true,
        Pat::Type(typed) => is_tuple_pattern(&typed.pat),
        _ => false,
    }
}

impl<'a> Visit<'a> for BindingFaults {
    fn visit_signature(&mut self, signature: &'a syn::Signature) {
        self.function = signature.ident.to_string();
        visit::visit_signature(self, signature);
    }

    fn visit_pat_ident(&mut self, pattern: &'a syn::PatIdent) {
        if pattern.ident == "own" {
            self.report("has a binding named `own`");
        }
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_local(&mut self, local: &'a syn::Local) {
        // With an `else`, the tuple tests several patterns at once, which is allowed.
        if let Some(initialiser) = &local.init
            && initialiser.diverge.is_none()
            && matches!(*initialiser.expr, Expr::Tuple(_))
            && is_tuple_pattern(&local.pat)
        {
            self.report("has `let (a, b) = (x, y)`");
        }
        visit::visit_local(self, local);
    }

    fn visit_expr_assign(&mut self, assignment: &'a syn::ExprAssign) {
        if matches!((&*assignment.left, &*assignment.right), (Expr::Tuple(_), Expr::Tuple(_))) {
            self.report("has `(a, b) = (x, y)`");
        }
        visit::visit_expr_assign(self, assignment);
    }

    /// syn leaves a macro's arguments unparsed. Most, as in `assert!`, are a list of expressions.
    fn visit_macro(&mut self, call: &'a syn::Macro) {
        let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        for argument in arguments.iter().flatten() {
            self.visit_expr(argument);
        }
    }
}

/// Every Rust file at or below a path.
fn rust_files(path: &Path) -> Vec<PathBuf> {
    if fs::metadata(path).unwrap_or_else(|error| panic!("{path:?}: {error}")).is_dir() {
        let entries = fs::read_dir(path).unwrap();
        entries.flat_map(|entry| rust_files(&entry.unwrap().path())).collect()
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        vec![path.to_owned()]
    } else {
        Vec::new()
    }
}

fn parse(file: &Path) -> syn::File {
    syn::parse_file(&fs::read_to_string(file).unwrap()).unwrap()
}

/// Every module of the crate whose sources are in a folder, by its path.
fn read_crate(folder: &Path) -> BTreeMap<Segments, Module> {
    let mut modules = BTreeMap::new();
    for file in rust_files(folder) {
        let relative = file.strip_prefix(folder).unwrap().with_extension("");
        let mut path: Segments =
            relative.iter().map(|name| name.to_str().unwrap().to_owned()).collect();
        path.pop_if(|name| name == "mod" || name == "lib");

        let mut module = Module { path: path.clone(), ..Module::default() };
        module.visit_file(&parse(&file));
        modules.insert(path, module);
    }
    modules
}

/// The module that defines an item, following any re-exports.
fn defining_module<'a>(modules: &'a BTreeMap<Segments, Module>, item: &[String]) -> &'a Segments {
    // Start at the longest prefix of the item's path that is a module.
    let mut prefixes = (0..=item.len()).rev().map(|length| &item[..length]);
    let (path, module) = prefixes.find_map(|prefix| modules.get_key_value(prefix)).unwrap();

    let item_name = item.get(path.len());
    let re_export = module.exports.iter().find(|export| {
        let child_module = &export[..=path.len()];
        export.last() == item_name && modules.contains_key(child_module)
    });
    match re_export {
        Some(source) => defining_module(modules, source),
        None => path,
    }
}

/// The groups of modules in a crate that import each other.
fn import_cycles(folder: &Path) -> Vec<Vec<String>> {
    let modules = read_crate(folder);
    let mut graph = DiGraphMap::<&Segments, ()>::new();
    for (path, module) in &modules {
        for import in &module.imports {
            graph.add_edge(path, defining_module(&modules, import), ());
        }
    }
    let cycles = tarjan_scc(&graph).into_iter().filter(|component| component.len() > 1);
    cycles.map(|cycle| cycle.iter().map(|path| path.join("::")).collect()).collect()
}

fn wildcards(folder: &Path) -> Vec<String> {
    read_crate(folder).into_values().flat_map(|module| module.wildcards).collect()
}

fn binding_faults(file: &syn::File) -> Vec<String> {
    let mut visitor = BindingFaults::default();
    visitor.visit_file(file);
    visitor.faults
}

#[test]
fn no_files_import_each_other() {
    for folder in CRATES {
        assert_eq!(import_cycles(folder.as_ref()), [[""; 0]; 0], "{folder}");
    }
}

#[test]
fn no_match_on_the_catalogue_has_a_wildcard_arm() {
    assert_eq!(CRATES.map(|folder| wildcards(folder.as_ref())).concat(), [""; 0]);
}

#[test]
fn bindings_have_real_names_and_a_statement_each() {
    let mut faults = Vec::new();
    for file in PLAINLY_WRITTEN.iter().flat_map(|path| rust_files(path.as_ref())) {
        for fault in binding_faults(&parse(&file)) {
            faults.push(format!("{}: {fault}", file.display()));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_checks_detect_a_cycle_through_a_re_export_and_a_wildcard() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("lib.rs", "mod a; mod b; pub use b::Item;"),
        ("a.rs", "//! A.\nuse crate::{Item}; pub struct Inner;"),
        (
            "b.rs",
            "pub struct Item(super::a::Inner); fn f(k: Kind) { match k { Kind::All => {} _ => {} } }",
        ),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    assert_eq!(import_cycles(folder.path()).concat().len(), 2);
    assert_eq!(wildcards(folder.path()), ["b::f"]);
}

#[test]
fn the_check_of_bindings_detects_each_fault_and_allows_destructuring() {
    for (statement, expected_faults) in [
        ("let own = 1;", 1),
        ("sites.iter().find(|own| own.is_scan);", 1),
        ("assert!(sites.iter().all(|(_, own)| own.is_scan));", 1),
        ("let (a, b) = (1, 2);", 1),
        ("let (a, b): (u8, u8) = (1, 2);", 1),
        ("(a.x, a.y) = (1, 2);", 1),
        ("let (a, b) = text.split_at(1);", 0),
        ("let pair = (1, 2);", 0),
        ("let (Some(a), Some(b)) = (x, y) else { return };", 0),
    ] {
        let file = syn::parse_file(&format!("fn f() {{ {statement} }}")).unwrap();
        assert_eq!(binding_faults(&file).len(), expected_faults, "{statement}");
    }
}
