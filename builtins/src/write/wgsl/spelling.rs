//! WGSL's names for types, constants and operations.

use crate::{
    build::{Array, Source, Value, Variable},
    catalogue::{Class, Operation, Scalar, Sign, Type},
};
use rspirv::spirv::{BuiltIn, Op};

/// Every name that a body declares outside its functions starts with this.
pub const PREFIX: &str = "spirv_group_";

pub fn type_name(ty: Type, sign: Sign) -> String {
    let scalar = match (ty.scalar.class(), sign) {
        (Class::Integer, Sign::Unsigned) => format!("u{}", ty.scalar.bits()),
        _ => ty.scalar.to_string(),
    };
    if ty.components == 1 { scalar } else { format!("vec{}<{scalar}>", ty.components) }
}

/// The type that bodies use. Their integers are always unsigned.
pub fn unsigned_type(ty: impl Into<Type>) -> String {
    type_name(ty.into(), Sign::Unsigned)
}

/// A value's name or literal. The only float constants that bodies for WGSL have are 1, +0 and -0.
pub fn value(value: Value) -> String {
    let scalar = value.ty.scalar;
    match (value.source, scalar.class()) {
        (Source::Result(temp), _) => format!("sg_{}", temp.0),
        (Source::Constant(bits), Class::Bool) => (bits != 0).to_string(),
        (Source::Constant(bits), Class::Integer) => match scalar {
            Scalar::I32 => format!("{bits}u"),
            Scalar::I64 => format!("{bits}lu"),
            _ => format!("{}({bits}u)", unsigned_type(scalar)),
        },
        (Source::Constant(bits), Class::Float) => {
            let sign = if bits & scalar.sign_bit() == 0 { "" } else { "-" };
            format!("{scalar}({sign}{}.0)", u8::from(bits & !scalar.sign_bit() != 0))
        }
    }
}

pub fn variable(variable: Variable) -> String {
    format!("{PREFIX}{}", variable.name())
}

pub fn array(array: Array, domain: usize) -> String {
    let cell = if array.cell == Scalar::I32 { String::new() } else { format!("_{}", array.cell) };
    format!("{PREFIX}{}{cell}_{domain}", array.region.name())
}

pub fn builtin(builtin: BuiltIn) -> &'static str {
    match builtin {
        BuiltIn::SubgroupSize => "subgroup_size",
        BuiltIn::SubgroupLocalInvocationId => "subgroup_invocation_id",
        _ => "local_invocation_index",
    }
}

pub fn apply(op: Op, ty: Type, operands: &[String]) -> String {
    let symbol = match op {
        Op::IAdd | Op::FAdd => "+",
        Op::ISub | Op::FSub => "-",
        Op::IMul | Op::FMul => "*",
        Op::UDiv => "/",
        Op::UMod => "%",
        Op::BitwiseAnd | Op::LogicalAnd => "&",
        Op::BitwiseOr | Op::LogicalOr => "|",
        Op::BitwiseXor => "^",
        Op::ShiftLeftLogical => "<<",
        Op::ShiftRightLogical => ">>",
        Op::ULessThan => "<",
        Op::UGreaterThan => ">",
        Op::UGreaterThanEqual => ">=",
        Op::IEqual | Op::FOrdEqual => "==",
        Op::INotEqual | Op::LogicalNotEqual => "!=",
        Op::LogicalNot => return format!("!{}", operands[0]),
        Op::Select => return format!("select({}, {}, {})", operands[2], operands[1], operands[0]),
        Op::BitCount => return format!("countOneBits({})", operands[0]),
        Op::Bitcast => return format!("bitcast<{}>({})", unsigned_type(ty), operands[0]),
        Op::UConvert | Op::FConvert | Op::CompositeConstruct => {
            return format!("{}({})", unsigned_type(ty), operands.join(", "));
        }
        // No such function exists, so validation refuses the output by this name.
        _ => return format!("Op{op:?}({})", operands.join(", ")),
    };
    operands.join(&format!(" {symbol} "))
}

/// The name of a subgroup function, such as `subgroupExclusiveAdd` for `OpGroupNonUniformIAdd`.
pub fn subgroup(op: Op, operation: Option<Operation>) -> String {
    let scan = match operation {
        Some(Operation::InclusiveScan) => "Inclusive",
        Some(Operation::ExclusiveScan) => "Exclusive",
        _ => "",
    };
    let name = format!("{op:?}").replace("GroupNonUniform", "").replace("Bitwise", "");
    // WGSL's names do not have the letter that gives the type.
    let is_typed = ["IAdd", "FAdd", "IMul", "FMul", "UMin", "UMax"].contains(&&*name);
    format!("subgroup{scan}{}", &name[usize::from(is_typed)..])
}

pub fn atomic(op: Op) -> &'static str {
    match op {
        Op::AtomicIAdd => "atomicAdd",
        Op::AtomicUMax => "atomicMax",
        Op::AtomicOr => "atomicOr",
        Op::AtomicXor => "atomicXor",
        _ => "atomicStore",
    }
}

/// The name of the function that returns the extents of a domain's workgroups.
pub fn shape_function(domain: usize) -> String {
    format!("{PREFIX}shape_{domain}")
}
