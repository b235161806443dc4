//! Writes one of the driver's own subgroup instructions, which `--polyfill` may then rebuild.

use super::writer::Writer;
use spirv_group::SubgroupOps;
use spirv_group_builtins::{Collective, LaneMask, LaneOp, Scope, Type};

fn mask_builtin(mask: LaneMask) -> &'static str {
    match mask {
        LaneMask::Equal => "SubgroupEqMask",
        LaneMask::AtLeast => "SubgroupGeMask",
        LaneMask::Above => "SubgroupGtMask",
        LaneMask::AtMost => "SubgroupLeMask",
        LaneMask::Below => "SubgroupLtMask",
    }
}

impl Writer<'_> {
    pub(super) fn driver_instruction(
        &mut self,
        call: &Collective,
        op: LaneOp,
        operands: &str,
    ) -> String {
        match SubgroupOps::classes().find(|(class, ..)| Some(*class) == op.class()) {
            Some((.., capability)) => self.require_capability(&format!("{capability:?}")),
            // The only instructions outside those classes are rotations, which come from an extension.
            None => {
                self.require_capability("GroupNonUniformRotateKHR");
                self.text.extensions.insert("SPV_KHR_subgroup_rotate");
            }
        }
        if let LaneOp::Mask(mask) = op {
            let variable = self.builtin_variable(mask_builtin(mask), Type::BALLOT);
            return self.op("Load", Type::BALLOT, &variable);
        }
        let operation = if call.kind.takes_operation() {
            format!("{:?}", call.operation)
        } else if call.kind.has_length() {
            "ClusteredReduce".to_owned()
        } else {
            String::new()
        };
        let scope = self.constant(Scope::Subgroup as usize);
        let result_type = call.kind.result(call.ty);
        self.op(&call.kind.name(), result_type, &format!("{scope} {operation} {operands}"))
    }
}
