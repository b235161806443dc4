//! Writes a driver's own subgroup instruction, which a polyfill may rebuild.

use super::writer::Writer;
use spirv_group::SubgroupOps;
use spirv_group_builtins::{Collective, LaneOp, Scope, Type};

impl Writer<'_> {
    pub(super) fn own_instruction(
        &mut self,
        call: &Collective,
        op: LaneOp,
        operands: &str,
    ) -> String {
        let class = SubgroupOps::classes().find(|(class, ..)| Some(*class) == op.class());
        self.need(&class.map_or("GroupNonUniformRotateKHR".to_owned(), |(.., capability)| {
            format!("{capability:?}")
        }));
        self.text.extensions.extend(class.is_none().then_some("SPV_KHR_subgroup_rotate"));
        let operation = match op {
            LaneOp::Mask(mask) => {
                let variable = self.input(
                    &format!("Subgroup{}Mask", ["Eq", "Ge", "Gt", "Le", "Lt"][mask as usize]),
                    Type::BALLOT,
                );
                return self.op("Load", Type::BALLOT, &variable);
            }
            LaneOp::Fold(_) | LaneOp::BitCount => format!("{:?}", call.operation),
            LaneOp::Clustered(_) => "ClusteredReduce".to_owned(),
            _ => String::new(),
        };
        let scope = self.word(Scope::Subgroup as usize);
        self.op(
            &call.kind.name(),
            call.kind.result(call.ty),
            &format!("{scope} {operation} {operands}"),
        )
    }
}
