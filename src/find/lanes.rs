//! The module's own subgroup instructions and built-ins.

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

/// For the instructions behind GLSL's ARB ballots and votes, which have no scope.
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

/// Whether a `lane_op` has a scope, and so is of one of Vulkan's classes.
pub fn has_scope(instruction: Instruction) -> bool {
    instruction.op().and_then(unscoped).is_none()
}

/// What a subgroup instruction does.
pub fn lane_op(instruction: Instruction) -> Option<LaneOp> {
    static BY_OPCODE: LazyLock<HashMap<Op, LaneOp>> = LazyLock::new(|| {
        let all: Vec<LaneOp> = LaneOp::instructions().collect();
        all.into_iter().rev().filter_map(|op| Some((op.opcode()?, op))).collect()
    });
    let op = instruction.op()?;
    let usual = Op::GroupNonUniformElect as u32..=Op::GroupNonUniformQuadSwap as u32;
    if !usual.contains(&(op as u32)) && op != Op::GroupNonUniformRotateKHR {
        return unscoped(op);
    }
    let plain = *BY_OPCODE.get(&op)?;
    Some(
        if let LaneOp::Fold(operator) = plain
            && instruction.word(4) == GroupOperation::ClusteredReduce as u32
        {
            LaneOp::Clustered(operator)
        } else if plain == LaneOp::Rotate && instruction.words.len() > 6 {
            LaneOp::ClusteredRotate
        } else {
            plain
        },
    )
}

/// At workgroup scope, which no Vulkan driver has, such an instruction is one of our collectives.
pub fn instruction_site<'a>(
    module: &Module,
    at: Position<'a>,
    op: LaneOp,
    lacking: Option<Lacking>,
) -> Result<Option<Site<'a>>> {
    let instruction = at.instruction;
    let has_operation = matches!(op, LaneOp::Fold(_) | LaneOp::Clustered(_) | LaneOp::BitCount);
    let first = 3 + usize::from(has_scope(instruction)) + usize::from(has_operation);
    let is_lacking = lacking.is_some_and(|lacking| {
        let data = module.type_of(instruction.id(first)).and_then(|ty| module.form(ty));
        let (ty, sign) = data.map_or((Type::WORD, Sign::Unsigned), |form| form.leaves()[0]);
        lacking.lacks(Usage {
            op,
            is_scan: has_operation && instruction.word(4) != GroupOperation::Reduce as u32,
            scalar: ty.scalar,
            sign,
            has_constant_lane: module.constant(instruction.id(first + 1)).is_some(),
        })
    });
    let in_workgroup = has_scope(instruction)
        && module.constant(instruction.id(3)) == Some(Scope::Workgroup as u32);
    let (scope, kind) = match op.operator().filter(|_| has_operation) {
        Some(own) if in_workgroup && op == LaneOp::Fold(own) => (Scope::Workgroup, Kind::Fold(own)),
        Some(own) if in_workgroup => {
            (Scope::Workgroup, Kind::of_family(Family::Row, Choice::Operator(own)))
        }
        _ if is_lacking && !in_workgroup => (Scope::Subgroup, Kind::Polyfill(op)),
        _ => return Ok(None),
    };
    let operation = match Kind::Polyfill(op).takes_operation() {
        true => operation_numbered(module, at, kind, instruction.word(4))?,
        false => Operation::Reduce,
    };
    let mut site = Site::of_operands(module, at, kind, first)?;
    (site.call.scopes, site.call.operations) = (vec![scope], vec![operation]);
    Ok(Some(site))
}

/// The built-in variables that the target lacks, and pointers to their components.
#[derive(Default)]
pub struct BuiltIns {
    pub variables: HashMap<Id, (LaneOp, Form)>,
    components: HashMap<Id, (Id, Id)>,
}

impl BuiltIns {
    pub fn new(module: &Module, lacking: Option<Lacking>) -> Self {
        let lacked = |variable: Instruction| {
            let op = LaneOp::of_builtin(
                module.builtin(variable.id(2))?,
                module.model() == Model::Kernel,
            )?;
            let form = module.form(module.pointee(variable.id(1))?)?;
            let fits =
                form.scalars().into_iter().eq(Kind::Polyfill(op).result(Type::WORD).scalars());
            let usage = Usage {
                op,
                is_scan: false,
                scalar: Scalar::I32,
                sign: Sign::Unsigned,
                has_constant_lane: true,
            };
            (lacking?.lacks(usage) && fits).then_some((variable.id(2), (op, form)))
        };
        let variables =
            module.globals().filter(|global| lacking.is_some() && global.is(Op::Variable));
        Self { variables: variables.filter_map(lacked).collect(), ..Self::default() }
    }

    /// Says whether an instruction is a pointer to a component, which then has to go.
    pub fn note_pointer(&mut self, chain: Instruction) -> bool {
        let is_ours = chain.words.len() == 5 && self.variables.contains_key(&chain.id(3));
        self.components.extend(is_ours.then_some((chain.id(2), (chain.id(3), chain.id(4)))));
        is_ours
    }

    pub fn load_site<'a>(&self, at: Position<'a>) -> Option<Site<'a>> {
        let pointer = at.instruction.id(3);
        let (variable, component) =
            self.components.get(&pointer).map_or((pointer, None), |(own, at)| (*own, Some(*at)));
        let (op, form) = self.variables.get(&variable)?;
        let call = Call::new(
            Kind::Polyfill(*op),
            Type::WORD,
            Signature { parameters: vec![], result: Some(form.clone()) },
        );
        Some(Site { at, symbol: None, call, arguments: vec![], component })
    }
}
