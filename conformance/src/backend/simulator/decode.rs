//! Turns a module into steps over numbered registers.

use super::types::Types;
use crate::backend::device::Job;
use rspirv::{
    grammar::{INSTRUCTION_TABLE, OperandKind, OperandQuantifier},
    spirv::{BuiltIn, Capability, Decoration, MemoryModel, Op, StorageClass},
};
use std::collections::HashMap;

/// `count` consecutive registers that hold one value.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub first: usize,
    pub count: usize,
    pub bits: u32,
}

/// Pointers hold one of these in their high half, and a scalar's offset in their low half.
pub const INPUT_BUFFER: u64 = 0;
pub const OUTPUT_BUFFER: u64 = 1;
/// An invocation's own variables are registers.
pub const REGISTERS: u64 = 2;
pub const FIRST_SHARED: u64 = 3;

#[derive(Debug)]
pub struct Step {
    pub op: Op,
    pub result: Place,
    /// The operands after the result, as words and as the places that they would name as ids.
    pub words: Vec<u32>,
    pub places: Vec<Place>,
    /// For an instruction that names a part of something: that part's offset, and what each index
    /// that is no constant adds to it.
    pub offset: usize,
    pub strides: Vec<(usize, usize)>,
}

#[derive(Default)]
pub struct Program {
    pub steps: Vec<Step>,
    pub registers: usize,
    pub is_kernel: bool,
    pub has_vulkan_memory_model: bool,
    pub entry: usize,
    /// Where each label and function starts.
    pub targets: HashMap<u32, usize>,
    /// The values that registers start with. The others start undefined.
    pub constants: Vec<(usize, u64)>,
    pub builtins: Vec<(Place, BuiltIn)>,
    /// The length of each shared variable.
    pub shared: Vec<usize>,
}

#[derive(Default)]
struct Decoder {
    program: Program,
    types: Types,
    /// Each value's place and type.
    places: HashMap<u32, (Place, u32)>,
    values: HashMap<usize, u64>,
    decorations: HashMap<(u32, u32), u32>,
    entry: Option<u32>,
}

impl Program {
    pub fn decode(job: &Job) -> Result<Self, String> {
        let (mut decoder, mut rest) = (Decoder::default(), job.module.get(5..).unwrap_or_default());
        while let Some(first) = rest.first() {
            let split = rest.split_at_checked((first >> 16).max(1) as usize);
            let (words, after) = split.ok_or("the module is truncated")?;
            let op = Op::from_u32(first & 0xffff)
                .ok_or(format!("opcode {} is unknown", first & 0xffff))?;
            decoder.take(job, op, &words[1..])?;
            rest = after;
        }
        let Decoder { mut program, places, values, entry, .. } = decoder;
        for step in &mut program.steps {
            step.places = step
                .words
                .iter()
                .map(|id| places.get(id).map(|(place, _)| *place).unwrap_or_default())
                .collect();
        }
        let start = entry.and_then(|id| program.targets.get(&id).copied());
        program.entry = start.ok_or(format!("there is no entry point `{}`", job.entry_point))?;
        program.constants = values.into_iter().collect();
        Ok(program)
    }
}

impl Decoder {
    fn reserve(&mut self, type_id: u32) -> Place {
        let ty = self.types.get(type_id);
        self.program.registers += ty.count;
        Place { first: self.program.registers - ty.count, count: ty.count, bits: ty.bits }
    }

    fn define(&mut self, type_id: u32, id: u32, values: impl IntoIterator<Item = u64>) -> Place {
        let place = self.reserve(type_id);
        self.places.insert(id, (place, type_id));
        self.values.extend((place.first..place.first + place.count).zip(values));
        place
    }

    fn value(&self, id: u32) -> Vec<u64> {
        let (place, _) = self.places.get(&id).copied().unwrap_or_default();
        (place.first..place.first + place.count)
            .filter_map(|at| self.values.get(&at).copied())
            .collect()
    }

    fn decoration(&self, id: u32, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(id, decoration as u32)).copied()
    }

    fn take(&mut self, job: &Job, op: Op, words: &[u32]) -> Result<(), String> {
        let word = |index: usize| words.get(index).copied().unwrap_or(0);
        let from = |index: usize| words.get(index..).unwrap_or_default();
        let length = if op == Op::TypeArray {
            self.value(word(2)).first().map_or(0, |len| *len as usize)
        } else {
            0
        };
        match op {
            _ if self.types.declare(op, words, |_| length) => {}
            Op::Extension | Op::ExtInstImport | Op::ExecutionMode | Op::ExecutionModeId => {}
            Op::Name
            | Op::MemberName
            | Op::MemberDecorate
            | Op::Source
            | Op::SourceExtension
            | Op::FunctionEnd => {}
            Op::Capability => self.program.is_kernel |= word(0) == Capability::Kernel as u32,
            Op::MemoryModel => {
                self.program.has_vulkan_memory_model = word(1) == MemoryModel::Vulkan as u32
            }
            Op::EntryPoint => {
                let name = from(2)
                    .iter()
                    .flat_map(|word| word.to_le_bytes())
                    .take_while(|byte| *byte != 0);
                self.entry = self.entry.or(name.eq(job.entry_point.bytes()).then_some(word(1)));
            }
            Op::Decorate => _ = self.decorations.insert((word(0), word(1)), word(2)),
            Op::Undef => _ = self.define(word(0), word(1), []),
            Op::ConstantTrue => _ = self.define(word(0), word(1), [1]),
            Op::ConstantFalse | Op::ConstantNull => {
                _ = self.define(word(0), word(1), std::iter::repeat(0))
            }
            Op::Constant | Op::SpecConstant => {
                let given = self
                    .decoration(word(1), Decoration::SpecId)
                    .and_then(|id| job.shape.get(id as usize));
                self.define(
                    word(0),
                    word(1),
                    [u64::from(given.copied().unwrap_or(word(2))) | u64::from(word(3)) << 32],
                );
            }
            Op::ConstantComposite | Op::SpecConstantComposite => {
                let values: Vec<u64> = from(2).iter().flat_map(|id| self.value(*id)).collect();
                self.define(word(0), word(1), values);
            }
            Op::SpecConstantOp => {
                let (op, operand) = (Op::from_u32(word(2)), |at| {
                    self.value(word(at)).first().copied().unwrap_or(0)
                });
                let value = match op {
                    Some(Op::Select) => operand(if operand(3) == 0 { 5 } else { 4 }),
                    _ => op
                        .and_then(super::arithmetic::function)
                        .ok_or("this specialisation is not simulated")?(
                        operand(3),
                        operand(4),
                        32,
                        32,
                    ),
                };
                self.define(word(0), word(1), [value & u64::from(u32::MAX)]);
            }
            Op::Variable => self.variable(word(0), word(1), word(2), word(3))?,
            _ => self.step(op, words)?,
        }
        Ok(())
    }

    fn variable(&mut self, pointer: u32, id: u32, storage: u32, start: u32) -> Result<(), String> {
        let (pointee, storage) = (self.types.element(pointer), StorageClass::from_u32(storage));
        let address = match storage {
            Some(StorageClass::Private | StorageClass::Function | StorageClass::Input) => {
                let place = self.reserve(pointee);
                let builtin = self.decoration(id, Decoration::BuiltIn).and_then(BuiltIn::from_u32);
                self.program.builtins.extend(builtin.map(|builtin| (place, builtin)));
                self.values.extend((place.first..).zip(self.value(start)).collect::<Vec<_>>());
                REGISTERS << 32 | place.first as u64
            }
            Some(StorageClass::Workgroup) => {
                self.program.shared.push(self.types.get(pointee).count);
                (FIRST_SHARED + self.program.shared.len() as u64 - 1) << 32
            }
            Some(StorageClass::StorageBuffer | StorageClass::Uniform) => {
                u64::from(self.decoration(id, Decoration::Binding).unwrap_or(0).min(1)) << 32
            }
            other => return Err(format!("variables in {other:?} storage are not simulated")),
        };
        self.define(pointer, id, [address]);
        // A function's variable starts afresh at each call.
        if storage == Some(StorageClass::Function) && start != 0 {
            self.step(Op::Store, &[id, start])?;
        }
        Ok(())
    }

    /// Fills in the offset and the strides.
    fn locate(&self, step: &mut Step) {
        let type_of = |at: usize| self.places.get(&step.words[at]).map_or(0, |(_, ty)| *ty);
        let (mut ty, first, are_ids) = match step.op {
            Op::CompositeExtract => (type_of(0), 1, false),
            Op::CompositeInsert => (type_of(1), 2, false),
            Op::AccessChain | Op::InBoundsAccessChain => (self.types.element(type_of(0)), 1, true),
            // The first index steps over whole pointees, as one into an array of them would.
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => (type_of(0), 1, true),
            _ => return,
        };
        for (at, index) in step.words.iter().enumerate().skip(first) {
            let known = if are_ids {
                self.value(*index).first().map(|own| *own as usize)
            } else {
                Some(*index as usize)
            };
            let (offset, inner) = self.types.part(ty, known.unwrap_or(1));
            if known.is_some() {
                step.offset += offset
            } else {
                step.strides.push((at, offset))
            }
            ty = inner;
        }
    }

    fn step(&mut self, op: Op, words: &[u32]) -> Result<(), String> {
        let grammar = INSTRUCTION_TABLE.get(op).operands;
        if words.len()
            < grammar.iter().filter(|operand| operand.quantifier == OperandQuantifier::One).count()
        {
            return Err(format!("Op{op:?} lacks operands"));
        }
        let has_result =
            grammar.first().is_some_and(|first| first.kind == OperandKind::IdResultType);
        if let Op::Label | Op::Function = op {
            self.program.targets.insert(words[usize::from(has_result)], self.program.steps.len());
        }
        let result =
            if has_result { self.define(words[0], words[1], []) } else { Place::default() };
        let words = words[if has_result { 2 } else { 0 }..].to_vec();
        let mut step =
            Step { op, result, words, places: Vec::new(), offset: 0, strides: Vec::new() };
        self.locate(&mut step);
        self.program.steps.push(step);
        Ok(())
    }
}
