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
        if let LaneOp::Mask(mask) = op {
            let name = format!("Subgroup{}Mask", ["Eq", "Ge", "Gt", "Le", "Lt"][mask as usize]);
            let variable = self.input(&name, Type::BALLOT);
            return self.op("Load", Type::BALLOT, &variable);
        }
        let operation = match (call.kind.takes_operation(), call.kind.has_length()) {
            (true, _) => format!("{:?}", call.operation),
            (_, true) => "ClusteredReduce".to_owned(),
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
