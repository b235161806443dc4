//! No source files import each other in a circle.

use petgraph::{algo::tarjan_scc, graphmap::DiGraphMap};
use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

type Route = Vec<String>;

/// Each module's tokens, by its route from the crate's root.
fn read(folder: &Path, route: &Route, modules: &mut BTreeMap<Route, Vec<String>>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let own = [&route[..], &[name.to_owned()]].concat();
        if path.is_dir() {
            read(&path, &own, modules);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            let code: String =
                text.lines().flat_map(|line| [line.split("//").next().unwrap(), " "]).collect();
            let is_word = |c: char| c.is_alphanumeric() || c == '_';
            let spaced: String = code
                .chars()
                .map(|c| if is_word(c) { c.into() } else { format!(" {c} ") })
                .collect();
            let tokens =
                spaced.replace(":  :", "::").split_whitespace().map(str::to_owned).collect();
            modules
                .insert(if ["mod", "lib"].contains(&name) { route.clone() } else { own }, tokens);
        }
    }
}

/// The routes that a path or a `use` tree names. It takes the tree off the front of `tokens`.
fn expand(tokens: &mut &[String], mut route: Route) -> Vec<Route> {
    match &**tokens.split_off_first().unwrap() {
        "{" => {
            let mut all = Vec::new();
            while tokens[0] != "}" {
                all.extend(expand(tokens, route.clone()));
                let end = tokens.iter().position(|token| token == "," || token == "}").unwrap();
                *tokens = &tokens[end + usize::from(tokens[end] == ",")..];
            }
            *tokens = &tokens[1..];
            return all;
        }
        "crate" => route.clear(),
        "super" => _ = route.pop(),
        name => route.push(name.to_owned()),
    }
    if tokens[0] != "::" {
        return vec![route];
    }
    *tokens = &tokens[1..];
    expand(tokens, route)
}

fn named(route: &Route, tokens: &[String], starts: impl Fn(&[String]) -> bool) -> Vec<Route> {
    let places = (0..tokens.len().saturating_sub(2)).filter(|at| starts(&tokens[*at..]));
    places.flat_map(|at| expand(&mut &tokens[at + 1..], route.clone())).collect()
}

/// The module that defines what a route names, through any re-exports.
fn definer<'a>(modules: &'a BTreeMap<Route, Vec<String>>, route: &[String]) -> &'a Route {
    let (module, tokens) =
        (0..=route.len()).rev().find_map(|end| modules.get_key_value(&route[..end])).unwrap();
    let item = route.get(module.len());
    let is_inner =
        |own: &Route| own.len() > module.len() && modules.contains_key(&own[..=module.len()]);
    let exports = named(module, tokens, |ahead| ahead[0] == "use");
    exports
        .iter()
        .find(|own| own.last() == item && is_inner(own))
        .map_or(module, |own| definer(modules, own))
}

fn circles(folder: &Path) -> Vec<Vec<String>> {
    let mut modules = BTreeMap::new();
    read(folder, &Vec::new(), &mut modules);
    let mut graph = DiGraphMap::<&Route, ()>::new();
    for (route, tokens) in &modules {
        let starts = |ahead: &[String]| {
            ahead[0] != "::" && ["crate", "super"].contains(&&*ahead[1]) && ahead[2] == "::"
        };
        for import in named(route, tokens, starts) {
            graph.add_edge(route, definer(&modules, &import), ());
        }
    }
    let circles = tarjan_scc(&graph).into_iter().filter(|circle| circle.len() > 1);
    circles.map(|circle| circle.iter().map(|route| route.join("::")).collect()).collect()
}

#[test]
fn no_files_import_each_other() {
    for folder in ["src", "builtins/src", "mangling/src", "conformance/src", "bindings/c/src"] {
        assert_eq!(circles(&PathBuf::from(folder)), [[""; 0]; 0], "{folder}");
    }
}

#[test]
fn a_circle_through_a_re_export_is_seen() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("lib.rs", "mod a; mod b; pub use b::Item;"),
        ("a.rs", "//! A.\nuse crate::{Item}; pub struct Own;"),
        ("b.rs", "pub struct Item(super::a::Own);"),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    assert_eq!(circles(folder.path()).concat().len(), 2);
}
