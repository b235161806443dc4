//! The values that a subgroup's registers start with.

use super::{
    layout::{Launch, Layout},
    program::{Pointer, Program, Slot, Space},
    registers::{Mask, Origin, Registers, below},
};
use rspirv::spirv::{BuiltIn, Op};

/// Where a subgroup is in its dispatch.
pub struct Position<'a> {
    pub launch: &'a Launch,
    pub layout: &'a Layout,
    /// The workgroup's number, with X counting fastest.
    pub workgroup: u32,
    pub subgroup: usize,
}

pub fn starting_registers<'a>(program: &'a Program, position: &Position) -> Registers<'a> {
    let members = &position.layout.subgroups[position.subgroup];
    let live = members.iter().rev().fold(0, |mask, lane| mask << 1 | Mask::from(lane.is_some()));
    let mut registers = Registers::new(program, position.subgroup as u32, live);
    registers.reported_width = position.layout.reported_width as usize;
    if position.layout.pads_short_subgroup {
        registers.padding = below(members.len()) & !live;
    }
    for &(register, value) in &program.initial_values {
        registers.set(register, 0, |_, _| value);
    }
    // In a Kernel, `SubgroupSize` is the number of invocations in this subgroup.
    let kernel_size = program.is_kernel.then_some((live | registers.padding).count_ones());
    for &(place, builtin) in &program.builtins {
        let value = |lane: usize| position.value(builtin, lane, kernel_size);
        if value(0).is_none() {
            continue;
        }
        for (component, register) in place.registers().take(4).enumerate() {
            registers
                .set(register, 0, |_, lane| value(lane).map_or(0, |all| all[component].into()));
        }
        if matches!(builtin, BuiltIn::SubgroupSize | BuiltIn::NumSubgroups) {
            registers.set_origin(place, Origin::CONSTANT);
        }
    }
    // A Kernel's parameters are its buffers, in order.
    let body = program.steps[program.entry + 1..].iter();
    for (binding, parameter) in (0..).zip(body.take_while(|step| step.op == Op::FunctionParameter))
    {
        let pointer = Pointer::new(Space::Buffer(Slot::new(0, binding)), 0);
        registers.set(parameter.result.first, 0, |_, _| pointer.0);
    }
    registers
}

/// The position of the `index`th cell of a box, with X counting fastest.
fn coordinates(index: u32, [x, y, _]: [u32; 3]) -> [u32; 3] {
    [index % x, index / x % y, index / x / y]
}

impl Position<'_> {
    /// A built-in's components in one lane, or `None` if it is not simulated.
    fn value(&self, builtin: BuiltIn, lane: usize, kernel_size: Option<u32>) -> Option<[u32; 4]> {
        let Launch { shape, workgroups, .. } = *self.launch;
        let width = self.layout.reported_width;
        let index = self.layout.subgroups[self.subgroup][lane].unwrap_or(0);
        let vector = |[x, y, z]: [u32; 3]| [x, y, z, 0];
        let words = |mask: Mask| [0, 32, 64, 96].map(|shift| (mask >> shift) as u32);
        Some(match builtin {
            BuiltIn::LocalInvocationIndex => [index; 4],
            BuiltIn::LocalInvocationId => vector(coordinates(index, shape)),
            BuiltIn::GlobalInvocationId => {
                let workgroup = coordinates(self.workgroup, workgroups);
                let local = coordinates(index, shape);
                vector([0, 1, 2].map(|axis| workgroup[axis] * shape[axis] + local[axis]))
            }
            BuiltIn::WorkgroupId => vector(coordinates(self.workgroup, workgroups)),
            BuiltIn::WorkgroupSize => vector(shape),
            BuiltIn::NumWorkgroups => vector(workgroups),
            BuiltIn::SubgroupId => [self.subgroup as u32; 4],
            BuiltIn::SubgroupLocalInvocationId => [lane as u32; 4],
            BuiltIn::SubgroupSize => [kernel_size.unwrap_or(width); 4],
            BuiltIn::SubgroupMaxSize => [width; 4],
            BuiltIn::NumSubgroups => [self.layout.reported_count; 4],
            BuiltIn::SubgroupEqMask => words(1 << lane),
            BuiltIn::SubgroupGeMask => words(below(width as usize) & !below(lane)),
            BuiltIn::SubgroupGtMask => words(below(width as usize) & !below(lane + 1)),
            BuiltIn::SubgroupLeMask => words(below(lane + 1)),
            BuiltIn::SubgroupLtMask => words(below(lane)),
            _ => return None,
        })
    }
}
