//! Says which functions a function calls, directly or through others.

use crate::languages::wgsl::{
    scopes::Scopes,
    syntax::{Declaration, Function, Tree},
};
use petgraph::{graphmap::DiGraphMap, visit::Dfs};
use rustc_hash::{FxHashMap, FxHashSet};
use std::{cell::RefCell, rc::Rc};

/// A function is identified by the token of its name. One that is passed by name counts as called.
pub struct Reach<'a> {
    tree: &'a Tree<'a>,
    pub scopes: Scopes,
    calls: DiGraphMap<usize, ()>,
    /// The results of `callees` so far.
    known_callees: RefCell<FxHashMap<usize, Rc<FxHashSet<usize>>>>,
}

impl<'a> Reach<'a> {
    pub fn new(tree: &'a Tree<'a>) -> Self {
        let scopes = Scopes::new(tree);
        let mut calls = DiGraphMap::new();
        for (function, _) in tree.functions() {
            calls.add_node(function.name);
        }
        for (caller, _) in tree.functions() {
            for named in caller.mentions.iter().filter_map(|token| scopes.declaration_of(*token)) {
                if calls.contains_node(named) {
                    calls.add_edge(caller.name, named, ());
                }
            }
        }
        Self { tree, scopes, calls, known_callees: RefCell::default() }
    }

    /// The function `start`, and all those that it calls directly or through others.
    fn callees(&self, start: usize) -> Rc<FxHashSet<usize>> {
        let search = || {
            let mut walk = Dfs::new(&self.calls, start);
            Rc::new(std::iter::from_fn(|| walk.next(&self.calls)).collect())
        };
        Rc::clone(self.known_callees.borrow_mut().entry(start).or_insert_with(search))
    }

    pub fn leads_to(&self, start: usize, end: usize) -> bool {
        self.callees(start).contains(&end)
    }

    /// The entry points that lead to a function.
    pub fn entry_points(&self, function: usize) -> Vec<(&'a Declaration, &'a Function)> {
        self.tree.entry_points().filter(|(entry, _)| self.leads_to(entry.name, function)).collect()
    }
}
