//! No source files import each other in a circle, and no match on the catalogue has a wildcard arm.

use petgraph::{algo::tarjan_scc, graphmap::DiGraphMap};
use std::{collections::BTreeMap, fs, path::Path};
use syn::{
    Pat, UseTree,
    visit::{self, Visit},
};

const FOLDERS: [&str; 6] =
    ["src", "algorithms/src", "builtins/src", "mangling/src", "conformance/src", "bindings/c/src"];
const CATALOGUE: [&str; 6] = ["Kind", "Family", "LaneOp", "Choice", "Choices", "Holds"];

type Route = Vec<String>;

/// What one file names, each from the crate's root.
#[derive(Default)]
struct Module {
    route: Route,
    exports: Vec<Route>,
    imports: Vec<Route>,
    /// The type of the `impl` that the visitor is in.
    own_type: String,
    function: String,
    /// The functions that have a wildcard arm on the catalogue.
    wildcards: Vec<String>,
}

fn names(path: &syn::Path) -> Route {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}

fn leaves(tree: &UseTree, above: &[String]) -> Vec<Route> {
    let with = |name: &syn::Ident| [above, &[name.to_string()]].concat();
    match tree {
        UseTree::Path(path) => leaves(&path.tree, &with(&path.ident)),
        UseTree::Name(syn::UseName { ident }) | UseTree::Rename(syn::UseRename { ident, .. }) => {
            vec![with(ident)]
        }
        UseTree::Glob(_) => vec![above.to_vec()],
        UseTree::Group(group) => group.items.iter().flat_map(|item| leaves(item, above)).collect(),
    }
}

impl Module {
    fn note(&mut self, path: &[String]) {
        match &*path[0] {
            "crate" => self.imports.push(path[1..].to_vec()),
            "super" => {
                let ups = path.iter().take_while(|name| *name == "super").count();
                self.imports.push([&self.route[..self.route.len() - ups], &path[ups..]].concat());
            }
            _ => self.exports.push([&self.route, path].concat()),
        }
    }

    fn is_of_catalogue(&self, pattern: &Pat) -> bool {
        let path = match pattern {
            Pat::Or(or) => return or.cases.iter().any(|case| self.is_of_catalogue(case)),
            Pat::Path(own) => names(&own.path),
            Pat::TupleStruct(own) => names(&own.path),
            _ => return false,
        };
        CATALOGUE.contains(&if path[0] == "Self" { &*self.own_type } else { &*path[0] })
    }
}

impl<'a> Visit<'a> for Module {
    fn visit_item_use(&mut self, item: &'a syn::ItemUse) {
        leaves(&item.tree, &[]).iter().for_each(|path| self.note(path));
    }

    fn visit_visibility(&mut self, _: &'a syn::Visibility) {}

    fn visit_path(&mut self, path: &'a syn::Path) {
        let route = names(path);
        if ["crate", "super"].contains(&&*route[0]) {
            self.note(&route);
        }
        visit::visit_path(self, path);
    }

    fn visit_item_impl(&mut self, item: &'a syn::ItemImpl) {
        self.own_type = if let syn::Type::Path(own) = &*item.self_ty {
            names(&own.path).concat()
        } else {
            String::new()
        };
        visit::visit_item_impl(self, item);
    }

    fn visit_signature(&mut self, signature: &'a syn::Signature) {
        self.function = signature.ident.to_string();
        visit::visit_signature(self, signature);
    }

    fn visit_expr_match(&mut self, found: &'a syn::ExprMatch) {
        let catches_all = |arm: &syn::Arm| arm.guard.is_none() && matches!(arm.pat, Pat::Wild(_));
        if found.arms.iter().any(|arm| self.is_of_catalogue(&arm.pat))
            && found.arms.iter().any(catches_all)
        {
            self.wildcards.push(format!("{}::{}", self.route.join("::"), self.function));
        }
        visit::visit_expr_match(self, found);
    }
}

fn read(folder: &Path, route: &Route) -> BTreeMap<Route, Module> {
    let mut modules = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let own = [&route[..], &[name.to_owned()]].concat();
        if path.is_dir() {
            modules.extend(read(&path, &own));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let route = if ["mod", "lib"].contains(&name) { route.clone() } else { own };
            let mut module = Module { route: route.clone(), ..Module::default() };
            module.visit_file(&syn::parse_file(&fs::read_to_string(&path).unwrap()).unwrap());
            modules.insert(route, module);
        }
    }
    modules
}

/// The module that defines what a route names, through any re-exports.
fn definer<'a>(modules: &'a BTreeMap<Route, Module>, route: &[String]) -> &'a Route {
    let (own, module) =
        (0..=route.len()).rev().find_map(|end| modules.get_key_value(&route[..end])).unwrap();
    let is_source = |export: &&Route| {
        export.last() == route.get(own.len()) && modules.contains_key(&export[..=own.len()])
    };
    module.exports.iter().find(is_source).map_or(own, |export| definer(modules, export))
}

fn circles(folder: &Path) -> Vec<Vec<String>> {
    let (modules, mut graph) = (read(folder, &Vec::new()), DiGraphMap::<&Route, ()>::new());
    for (route, module) in &modules {
        for import in &module.imports {
            graph.add_edge(route, definer(&modules, import), ());
        }
    }
    let circles = tarjan_scc(&graph).into_iter().filter(|circle| circle.len() > 1);
    circles.map(|circle| circle.iter().map(|route| route.join("::")).collect()).collect()
}

fn wildcards(folder: &Path) -> Vec<String> {
    read(folder, &Vec::new()).into_values().flat_map(|module| module.wildcards).collect()
}

#[test]
fn no_files_import_each_other() {
    for folder in FOLDERS {
        assert_eq!(circles(folder.as_ref()), [[""; 0]; 0], "{folder}");
    }
}

#[test]
fn no_match_on_the_catalogue_has_a_wildcard_arm() {
    assert_eq!(FOLDERS.map(|folder| wildcards(folder.as_ref())).concat(), [""; 0]);
}

#[test]
fn a_circle_through_a_re_export_and_a_wildcard_are_seen() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("lib.rs", "mod a; mod b; pub use b::Item;"),
        ("a.rs", "//! A.\nuse crate::{Item}; pub struct Own;"),
        (
            "b.rs",
            "pub struct Item(super::a::Own); fn f(k: Kind) { match k { Kind::All => {} _ => {} } }",
        ),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    assert_eq!(circles(folder.path()).concat().len(), 2);
    assert_eq!(wildcards(folder.path()), ["b::f"]);
}
