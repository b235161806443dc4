//! What the linker learns from reading a source: its skeleton, and each call that gets a body.

use super::types::Ty;
use crate::{
    error::Place,
    header::functions::Function,
    languages::wgsl::syntax::{Declaration, Tokens},
};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_group_algorithms::{for_linker::Scalar, look_back::Combiner};
use spirv_group_builtins::{Id, Marker};
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Model<'a> {
    /// The skeleton, as SPIR-V.
    pub words: Vec<u32>,
    /// The calls that get a body, in the order in which they were read.
    pub uses: Vec<Use<'a>>,
    /// Whether the source has subgroup calls or built-ins that stay as they are.
    pub uses_subgroups: bool,
    /// The expression by which an entry point reads a built-in, such as `ids.local`. The key is the
    /// token of the entry point's name, and the name of the built-in.
    pub inputs: FxHashMap<(usize, String), String>,
    /// The condition of each branch, by the first label that the branch names.
    pub conditions: FxHashMap<Id, Tokens>,
    /// The type of each parameter and local declaration, by the token of its name.
    pub local_types: FxHashMap<usize, Ty>,
    /// The lane arguments of WGSL's own subgroup calls that are not of type `u32`.
    pub odd_lanes: Vec<Tokens>,
    /// Each token that names an alias, with the spelling of the type that it stands for.
    pub alias_uses: Vec<(usize, String)>,
    /// The arrays and matrices that are passed to added functions, and the types inside them.
    pub types_to_spell_out: FxHashSet<String>,
    /// The tokens at which a collective's output argument starts from a `let` or a parameter.
    pub named_pointers: Vec<usize>,
    /// The calls of `subgroupBarrier`.
    pub subgroup_barriers: Vec<Tokens>,
    /// By name, the declarations of the functions that wrap `min` and `max` for use as operators.
    pub operators: BTreeMap<String, String>,
    /// The type of the array that `--scratch-in` names.
    pub lent: Option<String>,
    pub look_backs: Vec<LookBack>,
    /// By the token of an entry point's name, its number of invocations, unless overrides decide that.
    pub fixed_sizes: FxHashMap<usize, u32>,
}

/// One call that looks back across workgroups, or takes a tile for one that does.
pub struct LookBack {
    /// The whole call.
    pub tokens: Tokens,
    /// The token of the calling function's name.
    pub caller: usize,
    pub state: LookBackState,
    pub form: LookBackForm,
    /// The arguments that are values.
    pub passed: Vec<Tokens>,
    /// A broadcast in the skeleton that is divergent if only part of the workgroup may make the call.
    pub reach: Id,
    pub probes: Vec<Probe>,
}

/// The array of atomics through which a look-back's workgroups talk.
pub struct LookBackState {
    /// The token in the call that names its variable.
    pub root: usize,
    /// The variable and any members, such as `buffers.state`.
    pub spelling: String,
    /// Its length, unless the buffer decides that.
    pub words: Option<u32>,
}

/// `operator` and `recompute` are the tokens in the call that name those functions.
pub enum LookBackForm {
    TakeTile,
    Fold {
        ty: String,
        scalars: Vec<Scalar>,
        combiner: Combiner,
        operator: Option<usize>,
        recompute: usize,
    },
    Counts {
        recompute: usize,
    },
}

impl LookBackForm {
    pub fn recompute(&self) -> Option<usize> {
        match self {
            Self::TakeTile => None,
            Self::Fold { recompute, .. } | Self::Counts { recompute } => Some(*recompute),
        }
    }
}

/// A broadcast in the skeleton whose id is divergent if some value is.
pub struct Probe {
    pub id: Id,
    /// What a message calls the value.
    pub subject: String,
}

/// One call that gets a body.
pub struct Use<'a> {
    /// The whole call.
    pub tokens: Tokens,
    pub place: Place,
    /// The result id of the call in the skeleton.
    pub id: Id,
    pub meaning: Meaning<'a>,
    pub passing: Passing,
}

pub enum Meaning<'a> {
    /// It calls a stub that the source declares.
    Declared(&'a Declaration),
    /// It calls one of our collectives, which need no declaration.
    Collective(Instance),
    /// It calls one of WGSL's own subgroup functions, which the target lacks.
    Polyfill(Instance),
}

/// A generic function, with the types of one call spelled in WGSL.
pub struct Instance {
    pub function: &'static Function,
    /// The function's marker, with any modifier that the call adds.
    pub marker: Marker,
    pub parameters: Vec<String>,
    pub result: Option<String>,
    /// The name of the user's operator or comparator.
    pub operator: Option<String>,
}

/// How a call's arguments reach its body. By default they go as the source has them.
#[derive(Default)]
pub struct Passing {
    /// The arguments to give instead.
    pub arguments: Option<Vec<Argument>>,
    pub adapter: Option<Adapter>,
}

/// One argument of a rewritten call: some of the source's tokens, with text around them.
pub struct Argument {
    pub before: &'static str,
    pub tokens: Option<Tokens>,
    pub after: &'static str,
}

/// A function between a call and its body. `passing.rs` says when one is needed.
#[derive(Default)]
pub struct Adapter {
    pub parameters: Vec<String>,
    /// The statements that copy values in.
    pub before: String,
    /// The arguments for the body.
    pub arguments: Vec<String>,
    /// The statements that copy results out.
    pub after: String,
}
