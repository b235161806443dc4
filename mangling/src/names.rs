//! The function names of each language, derived from the catalogue.

use spirv_group_builtins::{Direction, Kind, Operation, Scope};
use std::{collections::BTreeMap, sync::LazyLock};

/// The overloads of one function name that all stand for the same instruction. A name can have
/// several families: `work_group_reduce_add` has one for integers and one for floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Family {
    pub kind: Kind,
    /// The scope that the name implies. `None` if the scope is a parameter.
    pub scope: Option<Scope>,
    /// The operation that the name implies. `None` if the operation is a parameter.
    pub operation: Option<Operation>,
    /// Whether the name is OpenCL C's, and not a `__spirv_` name. OpenCL C passes and returns a
    /// predicate as `int`, and passes each coordinate as a separate parameter.
    pub is_opencl: bool,
}

/// The families of every function name.
pub static FAMILIES: LazyLock<BTreeMap<String, Vec<Family>>> = LazyLock::new(|| {
    let mut families = BTreeMap::<String, Vec<Family>>::new();
    for kind in Kind::instructions() {
        // The standard shuffles need no `__spirv_` names here, because translators turn those into
        // instructions that drivers support.
        if !matches!(kind, Kind::Shuffle(_)) {
            let scope = (!kind.takes_scope()).then_some(Scope::Subgroup);
            let operation = (!kind.takes_operation()).then_some(Operation::Reduce);
            let family = Family { kind, scope, operation, is_opencl: false };
            families.entry(format!("__spirv_{}", kind.name())).or_default().push(family);
        }
        for &scope in kind.scopes() {
            for &operation in kind.operations() {
                let Some(name) = opencl_name(kind, scope, operation) else { continue };
                let family = Family {
                    kind,
                    scope: Some(scope),
                    operation: Some(operation),
                    is_opencl: true,
                };
                families.entry(name).or_default().push(family);
            }
        }
    }
    families
});

/// The name of the OpenCL C function for a collective, if there is one.
fn opencl_name(kind: Kind, scope: Scope, operation: Operation) -> Option<String> {
    let group = match scope {
        Scope::Workgroup => "work_group",
        Scope::Subgroup => "sub_group",
    };
    let operation = match operation {
        Operation::Reduce => "reduce",
        Operation::InclusiveScan => "scan_inclusive",
        Operation::ExclusiveScan => "scan_exclusive",
    };
    let suffix = |direction| match direction {
        Direction::Index => "",
        Direction::Xor => "_xor",
        Direction::Up => "_up",
        Direction::Down => "_down",
    };
    Some(match kind {
        Kind::Fold(operator) if !operator.is_complex() => {
            format!("{group}_{operation}_{}", operator.stem())
        }
        Kind::All => format!("{group}_all"),
        Kind::Any => format!("{group}_any"),
        Kind::Broadcast(coordinates) if coordinates == 1 || scope == Scope::Workgroup => {
            format!("{group}_broadcast")
        }
        Kind::Shuffle(direction) => format!("{group}_shuffle{}", suffix(direction)),
        Kind::IntelShuffle(direction) => format!("intel_{group}_shuffle{}", suffix(direction)),
        Kind::Fold(_) | Kind::DivergentFold(_) | Kind::Broadcast(_) => return None,
        Kind::Ballot | Kind::BallotBitCount | Kind::Extension(_) | Kind::Polyfill(_) => {
            return None;
        }
    })
}
