//! What reading a source gives: the skeleton, and each call that gets a body.

use crate::{
    error::Place,
    header::functions::Function,
    languages::wgsl::syntax::{Declaration, Tokens},
};
use rustc_hash::FxHashMap;
use spirv_group_builtins::Id;

#[derive(Default)]
pub struct Model<'a> {
    pub words: Vec<u32>,
    pub uses: Vec<Use<'a>>,
    /// The source has subgroup calls or built-ins that stay as they are.
    pub uses_subgroups: bool,
    /// Each entry point's own expression for a built-in, by the entry point's name and the built-in's.
    pub inputs: FxHashMap<(usize, String), String>,
    /// Each branch's condition, by the first label that it names.
    pub conditions: FxHashMap<Id, Tokens>,
    /// The lane operands of WGSL's own calls that are no `u32`, which naga cannot take.
    pub odd_lanes: Vec<Tokens>,
    /// Each use of an alias of an array, with the array's own spelling.
    pub array_aliases: Vec<(usize, String)>,
    /// Its calls of `subgroupBarrier`.
    pub subgroup_barriers: Vec<Tokens>,
    /// Functions that stand for built-in ones as operators, by their names.
    pub operators: std::collections::BTreeMap<String, String>,
    /// The type of the array that `--scratch-in` names.
    pub lent: Option<String>,
}

pub struct Use<'a> {
    /// The whole call.
    pub tokens: Tokens,
    pub place: Place,
    /// The result of its call in the skeleton.
    pub id: Id,
    pub meaning: Meaning<'a>,
    /// The arguments to give, unless they are those that the source has.
    pub pieces: Option<Vec<Piece>>,
    pub adapter: Option<Adapter>,
}

impl Use<'_> {
    pub fn operator(&self) -> Option<&str> {
        if let Meaning::Collective(instance) = &self.meaning {
            instance.operator.as_deref()
        } else {
            None
        }
    }
}

pub enum Meaning<'a> {
    /// A stub that the source declares.
    Declared(&'a Declaration),
    Collective(Instance),
    /// One of WGSL's own, which the target lacks.
    Polyfill(Instance),
}

/// A function, with its types spelled.
pub struct Instance {
    pub function: &'static Function,
    pub parameters: Vec<String>,
    pub result: Option<String>,
    pub operator: Option<String>,
}

/// One argument: some of the source's tokens, with text around them.
pub struct Piece {
    pub before: &'static str,
    pub tokens: Option<Tokens>,
    pub after: &'static str,
}

/// A function between a call and its body, for pointers to anything but a whole local variable. It
/// takes their variables and indices, and copies in and out, which every WGSL compiler can do.
#[derive(Default)]
pub struct Adapter {
    pub parameters: Vec<String>,
    pub before: String,
    pub arguments: Vec<String>,
    pub after: String,
}
