//! Recognises the standard subgroup instructions and built-ins that a module uses, and makes sites
//! of those that the linker replaces.

use super::{
    lacking::{Lacking, Usage},
    site::{Position, Site, operation_numbered},
};
use crate::{
    error::Result,
    module::{Instruction, Module},
};
use spirv_group_builtins::{
    Call, Choice, Family, Form, Id, Kind, LaneOp, Model, Operation, Scalar, Scope, Sign, Signature,
    Type,
    spirv::{GroupOperation, Op},
};
use std::{collections::HashMap, sync::LazyLock};

/// The length of an `OpGroupNonUniformRotateKHR` without its optional cluster size.
const UNCLUSTERED_ROTATE_WORDS: usize = 6;

/// The operation of an instruction behind GLSL's ARB ballots and votes. These have no scope operand.
fn unscoped(op: Op) -> Option<LaneOp> {
    Some(match op {
        Op::SubgroupBallotKHR => LaneOp::Ballot,
        Op::SubgroupFirstInvocationKHR => LaneOp::BroadcastFirst,
        Op::SubgroupReadInvocationKHR => LaneOp::Broadcast,
        Op::SubgroupAllKHR => LaneOp::All,
        Op::SubgroupAnyKHR => LaneOp::Any,
        Op::SubgroupAllEqualKHR => LaneOp::AllEqual,
        _ => return None,
    })
}

/// Whether an instruction that `lane_op` recognises has a scope operand. Those that do belong to
/// one of Vulkan's classes of subgroup operations.
pub fn has_scope(instruction: Instruction) -> bool {
    instruction.op().and_then(unscoped).is_none()
}

/// The operation of a subgroup instruction. `None` for any other instruction.
pub fn lane_op(instruction: Instruction) -> Option<LaneOp> {
    /// Where several operations share an opcode, this has the first, which is the unclustered one.
    static BY_OPCODE: LazyLock<HashMap<Op, LaneOp>> = LazyLock::new(|| {
        let mut by_opcode = HashMap::new();
        for op in LaneOp::instructions() {
            if let Some(opcode) = op.opcode() {
                by_opcode.entry(opcode).or_insert(op);
            }
        }
        by_opcode
    });

    // This runs for every instruction, so a range test comes before the hash look-up.
    let opcode = instruction.op()?;
    let core_opcodes = Op::GroupNonUniformElect as u32..=Op::GroupNonUniformQuadSwap as u32;
    if !core_opcodes.contains(&(opcode as u32)) && opcode != Op::GroupNonUniformRotateKHR {
        return unscoped(opcode);
    }
    let op = *BY_OPCODE.get(&opcode)?;
    if let LaneOp::Fold(operator) = op
        && instruction.word(4) == GroupOperation::ClusteredReduce as u32
    {
        return Some(LaneOp::Clustered(operator));
    }
    if op == LaneOp::Rotate && instruction.words.len() > UNCLUSTERED_ROTATE_WORDS {
        return Some(LaneOp::ClusteredRotate);
    }
    Some(op)
}

/// Whether the instruction has a group operation, such as `Reduce`, after its scope.
fn has_group_operation(op: LaneOp) -> bool {
    matches!(op, LaneOp::Fold(_) | LaneOp::Clustered(_) | LaneOp::BitCount)
}

/// The index of the word after the opcode, result type, result, scope and group operation.
fn first_operand_word(instruction: Instruction, op: LaneOp) -> usize {
    3 + usize::from(has_scope(instruction)) + usize::from(has_group_operation(op))
}

fn usage_of(module: &Module, instruction: Instruction, op: LaneOp) -> Usage {
    let data_word = first_operand_word(instruction, op);
    let data = module.type_of(instruction.id(data_word)).and_then(|ty| module.form(ty));
    let (ty, sign) = data.map_or((Type::WORD, Sign::Unsigned), |form| form.leaves()[0]);
    Usage {
        op,
        is_scan: has_group_operation(op) && instruction.word(4) != GroupOperation::Reduce as u32,
        scalar: ty.scalar,
        sign,
        has_constant_lane: module.constant(instruction.id(data_word + 1)).is_some(),
    }
}

/// The site for a subgroup instruction, or `None` if the instruction is left to the driver.
///
/// There are two reasons to replace one. A reduction or scan at workgroup scope, which no Vulkan
/// driver supports, becomes one of our collectives. An instruction that the target lacks becomes a
/// polyfill.
pub fn instruction_site<'a>(
    module: &Module,
    at: Position<'a>,
    op: LaneOp,
    lacking: Option<Lacking>,
) -> Result<Option<Site<'a>>> {
    let instruction = at.instruction;
    let has_workgroup_scope = has_scope(instruction)
        && module.constant(instruction.id(3)) == Some(Scope::Workgroup as u32);
    let kind = if has_workgroup_scope {
        match op.operator().filter(|_| has_group_operation(op)) {
            Some(operator) if op == LaneOp::Fold(operator) => Kind::Fold(operator),
            Some(operator) => Kind::of_family(Family::Row, Choice::Operator(operator)),
            None => return Ok(None),
        }
    } else if lacking.is_some_and(|lacking| lacking.lacks(usage_of(module, instruction, op))) {
        Kind::Polyfill(op)
    } else {
        return Ok(None);
    };
    let scope = if has_workgroup_scope { Scope::Workgroup } else { Scope::Subgroup };
    let operation = if Kind::Polyfill(op).takes_operation() {
        operation_numbered(module, at, kind, instruction.word(4))?
    } else {
        Operation::Reduce
    };

    let mut site = Site::of_operands(module, at, kind, first_operand_word(instruction, op))?;
    site.call.scopes = vec![scope];
    site.call.operations = vec![operation];
    Ok(Some(site))
}

/// The built-in variables that a polyfill replaces. Each load from one becomes a site.
#[derive(Default)]
pub struct BuiltIns {
    /// The operation that replaces each variable, and the form of the variable's value.
    pub variables: HashMap<Id, (LaneOp, Form)>,
    /// The access chains into those variables, by their result ids.
    component_pointers: HashMap<Id, ComponentPointer>,
}

/// A pointer to one component of a vector built-in, such as `gl_SubgroupLtMask.x`.
struct ComponentPointer {
    variable: Id,
    index: Id,
}

/// The operation that replaces a variable and the form of its value, if it is a built-in that the
/// target lacks.
fn replacement_for(
    module: &Module,
    variable: Instruction,
    lacking: Lacking,
) -> Option<(LaneOp, Form)> {
    let builtin = module.builtin(variable.id(2))?;
    let op = LaneOp::of_builtin(builtin, module.model() == Model::Kernel)?;
    let form = module.form(module.pointee(variable.id(1))?)?;
    let expected_type = Kind::Polyfill(op).result(Type::WORD);
    let has_expected_type = form.scalars().into_iter().eq(expected_type.scalars());
    let usage = Usage {
        op,
        is_scan: false,
        scalar: Scalar::I32,
        sign: Sign::Unsigned,
        has_constant_lane: true,
    };
    (lacking.lacks(usage) && has_expected_type).then_some((op, form))
}

impl BuiltIns {
    pub fn new(module: &Module, lacking: Option<Lacking>) -> Self {
        let mut builtins = Self::default();
        let Some(lacking) = lacking else { return builtins };
        for variable in module.globals().filter(|global| global.is(Op::Variable)) {
            if let Some(replacement) = replacement_for(module, variable, lacking) {
                builtins.variables.insert(variable.id(2), replacement);
            }
        }
        builtins
    }

    /// Records an access chain if it points to a component of a replaced variable, and returns
    /// whether it does. Such a chain must be removed along with the variable.
    pub fn note_pointer(&mut self, chain: Instruction) -> bool {
        let variable = chain.id(3);
        let &[index] = chain.from(4) else { return false };
        if !self.variables.contains_key(&variable) {
            return false;
        }
        self.component_pointers
            .insert(chain.id(2), ComponentPointer { variable, index: Id(index) });
        true
    }

    /// The site for an `OpLoad`, if it reads a replaced variable or one of its components.
    pub fn load_site<'a>(&self, at: Position<'a>) -> Option<Site<'a>> {
        let pointer = at.instruction.id(3);
        let component_pointer = self.component_pointers.get(&pointer);
        let variable = component_pointer.map_or(pointer, |pointer| pointer.variable);
        let component = component_pointer.map(|pointer| pointer.index);

        let (op, form) = self.variables.get(&variable)?;
        let signature = Signature { parameters: vec![], result: Some(form.clone()) };
        let call = Call::new(Kind::Polyfill(*op), Type::WORD, signature);
        Some(Site { at, symbol: None, call, arguments: vec![], component })
    }
}
