//! Turns a module's words into a `Program`.

use super::{
    allocate::allocate,
    arithmetic::{self, Widths},
    extended,
    program::{FIRST_CONSTANT, Place, Pointer, Program, Slot, Space, Step, Stride},
    types::{Types, Unit},
};
use rspirv::{
    grammar::{INSTRUCTION_TABLE, OperandKind, OperandQuantifier},
    spirv::{BuiltIn, Capability, Decoration, ExecutionMode, MemoryModel, Op, StorageClass},
};
use std::{collections::HashMap, iter};

/// The words of a module before its first instruction.
pub const HEADER_WORDS: usize = 5;

/// What a pipeline chooses.
pub struct Pipeline<'a> {
    pub module: &'a [u32],
    pub entry_point: &'a str,
    /// Values for the specialisation constants, by `SpecId`.
    pub specialisation: &'a [u32],
    pub width: usize,
}

#[derive(Default)]
struct Decoder {
    program: Program,
    types: Types,
    /// Each value's place. Results get their first register only after every step is known.
    places: HashMap<u32, Place>,
    value_types: HashMap<u32, u32>,
    /// The id that each step defines.
    results: Vec<Option<u32>>,
    /// Each constant register's value.
    constants: Vec<u64>,
    /// The register of each scalar constant, so that equal ones share it.
    scalar_constants: HashMap<u64, usize>,
    decorations: HashMap<(u32, Decoration), u32>,
    names: HashMap<u32, String>,
    entry: Option<u32>,
}

/// Each instruction's words, with the first one, which holds its length and opcode.
pub fn instructions(module: &[u32]) -> impl Iterator<Item = Result<&[u32], String>> {
    let mut rest = module.get(HEADER_WORDS..).unwrap_or_default();
    iter::from_fn(move || {
        let length = (rest.first()? >> 16).max(1) as usize;
        let instruction = rest.split_off(..length);
        if instruction.is_none() {
            rest = &[];
        }
        Some(instruction.ok_or_else(|| "the module is truncated".to_owned()))
    })
}

pub fn decode(pipeline: &Pipeline) -> Result<Program, String> {
    let mut decoder = Decoder::default();
    for words in instructions(pipeline.module) {
        let words = words?;
        let opcode = words[0] & 0xffff;
        let op = Op::from_u32(opcode).ok_or_else(|| format!("opcode {opcode} is unknown"))?;
        decoder.take(pipeline, op, &words[1..])?;
    }
    let Decoder { mut program, mut places, results, constants, entry, .. } = decoder;
    allocate(&mut program, &results, &mut places);
    let entry = entry.ok_or_else(|| format!("there is no entry point `{}`", pipeline.entry_point));
    program.entry = program.target(entry?)?;
    program.width = pipeline.width;
    program.constants =
        constants.into_iter().flat_map(|value| iter::repeat_n(value, pipeline.width)).collect();
    Ok(program)
}

fn literal_string(words: &[u32]) -> String {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|byte| *byte != 0);
    String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into_owned()
}

impl Decoder {
    /// Gives new registers to a value of this type.
    fn reserve(&mut self, type_id: u32) -> Place {
        let ty = self.types.get(type_id);
        let place = Place { first: self.program.register_count, count: ty.scalars, bits: ty.bits };
        self.program.register_count += place.count;
        place
    }

    fn define(&mut self, type_id: u32, id: u32, first: usize) {
        let ty = self.types.get(type_id);
        self.places.insert(id, Place { first, count: ty.scalars, bits: ty.bits });
        self.value_types.insert(id, type_id);
    }

    /// Scalars that `values` leaves out are zero.
    fn define_constant(&mut self, type_id: u32, id: u32, values: &[u64]) {
        let count = self.types.get(type_id).scalars;
        let next = self.constants.len();
        let index = match count {
            1 => *self.scalar_constants.entry(*values.first().unwrap_or(&0)).or_insert(next),
            _ => next,
        };
        if index == next {
            self.constants.extend(values.iter().copied().chain(iter::repeat(0)).take(count));
        }
        self.define(type_id, id, FIRST_CONSTANT + index);
    }

    /// The scalars of a constant. Any other id has none.
    fn constant(&self, id: u32) -> &[u64] {
        match self.places.get(&id) {
            Some(place) if place.first >= FIRST_CONSTANT => {
                &self.constants[place.first - FIRST_CONSTANT..][..place.count]
            }
            _ => &[],
        }
    }

    fn scalar_constant(&self, id: u32) -> Option<u64> {
        self.constant(id).first().copied()
    }

    fn decoration(&self, id: u32, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(id, decoration)).copied()
    }

    fn take(&mut self, pipeline: &Pipeline, op: Op, words: &[u32]) -> Result<(), String> {
        let word = |index: usize| words.get(index).copied().unwrap_or(0);
        let from = |index: usize| words.get(index..).unwrap_or_default();
        let array_length = if op == Op::TypeArray { self.scalar_constant(word(2)) } else { None };
        if self.types.declare(op, words, array_length.unwrap_or(0) as usize) {
            return Ok(());
        }
        match op {
            Op::Extension | Op::ExtInstImport | Op::ExecutionModeId | Op::MemberName => {}
            Op::Source | Op::SourceContinued | Op::SourceExtension | Op::ModuleProcessed => {}
            Op::String | Op::Line | Op::NoLine | Op::Nop | Op::SelectionMerge => {}
            Op::FunctionEnd => {}
            Op::Name => _ = self.names.insert(word(0), literal_string(from(1))),
            Op::Capability => self.program.is_kernel |= word(0) == Capability::Kernel as u32,
            Op::MemoryModel => {
                self.program.has_vulkan_memory_model = word(1) == MemoryModel::Vulkan as u32;
            }
            Op::EntryPoint if literal_string(from(2)) == pipeline.entry_point => {
                self.entry.get_or_insert(word(1));
            }
            Op::EntryPoint => {}
            Op::ExecutionMode => {
                if Some(word(0)) == self.entry && word(1) == ExecutionMode::LocalSize as u32 {
                    self.program.shape = Some([word(2), word(3), word(4)]);
                }
            }
            Op::Decorate => match Decoration::from_u32(word(1)) {
                Some(Decoration::ArrayStride) => {
                    self.types.array_strides.insert(word(0), word(2) as usize);
                }
                Some(decoration) => _ = self.decorations.insert((word(0), decoration), word(2)),
                None => {}
            },
            Op::MemberDecorate if word(2) == Decoration::Offset as u32 => {
                self.types.member_offsets.insert((word(0), word(1)), word(3) as usize);
            }
            Op::MemberDecorate => {}
            // Its registers are never written, so they stay undefined.
            Op::Undef => {
                let place = self.reserve(word(0));
                self.define(word(0), word(1), place.first);
            }
            Op::ConstantTrue => self.define_constant(word(0), word(1), &[1]),
            Op::ConstantFalse | Op::ConstantNull => self.define_constant(word(0), word(1), &[]),
            Op::Constant | Op::SpecConstant => {
                let spec_id = self.decoration(word(1), Decoration::SpecId);
                let given = spec_id.and_then(|id| pipeline.specialisation.get(id as usize));
                let low = given.copied().unwrap_or(word(2));
                let value = u64::from(low) | u64::from(word(3)) << 32;
                // A negative literal of a narrow type fills its whole word.
                let value = value & arithmetic::ones(self.types.get(word(0)).bits);
                self.define_constant(word(0), word(1), &[value]);
            }
            Op::ConstantComposite | Op::SpecConstantComposite => {
                let values: Vec<u64> =
                    from(2).iter().flat_map(|id| self.constant(*id)).copied().collect();
                self.define_constant(word(0), word(1), &values);
            }
            Op::SpecConstantOp if word(2) == Op::CompositeExtract as u32 => {
                let component = self.constant(word(3)).get(word(4) as usize).copied();
                self.define_constant(word(0), word(1), component.as_slice());
            }
            Op::SpecConstantOp => {
                let operands = [3, 4, 5].map(|at| self.scalar_constant(word(at)).unwrap_or(0));
                let operation = Op::from_u32(word(2)).and_then(arithmetic::operation);
                let operation = operation.ok_or("this specialisation is not simulated")?;
                let value = arithmetic::evaluate(operation, operands, Widths::same(32));
                self.define_constant(word(0), word(1), &[value]);
            }
            Op::Variable => self.variable(word(0), word(1), word(2), words.get(3).copied())?,
            _ => self.step(op, words)?,
        }
        Ok(())
    }

    fn variable(
        &mut self,
        pointer_type: u32,
        id: u32,
        storage: u32,
        initializer: Option<u32>,
    ) -> Result<(), String> {
        let (pointee, _) = self.types.pointee(pointer_type);
        let storage = StorageClass::from_u32(storage);
        let pointer = match storage {
            Some(StorageClass::Private | StorageClass::Function | StorageClass::Input) => {
                let place = self.reserve(pointee);
                let builtin = self.decoration(id, Decoration::BuiltIn).and_then(BuiltIn::from_u32);
                self.program.builtins.extend(builtin.map(|builtin| (place, builtin)));
                if let (Some(StorageClass::Private), Some(initializer)) = (storage, initializer) {
                    let values = self.constant(initializer).to_vec();
                    self.program.initial_values.extend(place.registers().zip(values));
                }
                Pointer::new(Space::Registers, place.first)
            }
            Some(StorageClass::Workgroup) => {
                let start = self.program.shared_scalars();
                self.program.shared.push(start..start + self.types.get(pointee).scalars);
                Pointer::new(Space::Shared(self.program.shared.len() - 1), 0)
            }
            Some(StorageClass::StorageBuffer | StorageClass::Uniform) => {
                let set = self.decoration(id, Decoration::DescriptorSet).unwrap_or(0);
                let binding = self.decoration(id, Decoration::Binding).unwrap_or(0);
                Pointer::new(Space::Buffer(Slot::new(set, binding)), 0)
            }
            other => return Err(format!("variables in {other:?} storage are not simulated")),
        };
        self.define_constant(pointer_type, id, &[pointer.0]);
        // A function's variable starts afresh at each call.
        if let (Some(StorageClass::Function), Some(initializer)) = (storage, initializer) {
            self.step(Op::Store, &[id, initializer])?;
        }
        Ok(())
    }

    fn operand_type(&self, step: &Step, operand: usize) -> u32 {
        self.value_types.get(&step.words[operand]).copied().unwrap_or(0)
    }

    /// Works out all that a step needs from its operands' types.
    fn lay_out(&self, step: &mut Step) {
        match step.op {
            Op::CompositeExtract => step.offset = self.literal_path(step, 0),
            Op::CompositeInsert => step.offset = self.literal_path(step, 1),
            Op::AccessChain | Op::InBoundsAccessChain => {
                let (pointee, unit) = self.types.pointee(self.operand_type(step, 0));
                self.follow_chain(step, pointee, unit);
            }
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                let pointer = self.operand_type(step, 0);
                self.follow_chain(step, pointer, self.types.pointee(pointer).1);
            }
            Op::ArrayLength => {
                let (block, unit) = self.types.pointee(self.operand_type(step, 0));
                let (offset, array) = self.types.part(block, step.words[1] as usize, unit);
                step.offset = offset;
                step.strides.push(Stride { operand: 0, size: self.types.part(array, 1, unit).0 });
            }
            // A generic pointer's offsets count scalars, so it cannot stand for one into a buffer.
            Op::PtrCastToGeneric
                if self.types.pointee(self.operand_type(step, 0)).1 == Unit::Scalars =>
            {
                step.op = Op::CopyObject;
            }
            // The offset of the second column is the number of rows.
            Op::Transpose => {
                step.offset = self.types.part(self.operand_type(step, 0), 1, Unit::Scalars).0;
            }
            _ if step.accesses_memory() => {
                if let (pointee, Unit::Bytes) = self.types.pointee(self.operand_type(step, 0)) {
                    step.fields = self.types.fields(pointee, 0);
                }
            }
            _ => {}
        }
    }

    /// The offset of the part that the literals after the operand `composite` name.
    fn literal_path(&self, step: &Step, composite: usize) -> usize {
        let mut ty = self.operand_type(step, composite);
        let mut total = 0;
        for index in &step.words[composite + 1..] {
            let (offset, inner) = self.types.part(ty, *index as usize, Unit::Scalars);
            total += offset;
            ty = inner;
        }
        total
    }

    fn follow_chain(&self, step: &mut Step, mut ty: u32, unit: Unit) {
        for (operand, index) in step.words.iter().enumerate().skip(1) {
            let constant = self.scalar_constant(*index);
            let (offset, inner) = self.types.part(ty, constant.unwrap_or(1) as usize, unit);
            match constant {
                Some(_) => step.offset = step.offset.saturating_add(offset),
                None => step.strides.push(Stride { operand, size: offset }),
            }
            ty = inner;
        }
    }

    fn mark_target(&mut self, id: u32) {
        let targets = &mut self.program.targets;
        targets.resize(targets.len().max(id as usize + 1), None);
        targets[id as usize] = Some(self.program.steps.len());
    }

    fn step(&mut self, op: Op, words: &[u32]) -> Result<(), String> {
        let grammar = INSTRUCTION_TABLE.get(op).operands;
        let required = grammar.iter().filter(|kind| kind.quantifier == OperandQuantifier::One);
        if words.len() < required.count() {
            return Err(format!("Op{op:?} lacks operands"));
        }
        let has_result =
            grammar.first().is_some_and(|first| first.kind == OperandKind::IdResultType);
        let mut step = Step {
            op,
            result: Place::default(),
            words: words[if has_result { 2 } else { 0 }..].to_vec(),
            operands: Vec::new(),
            extended: 0,
            operation: arithmetic::operation(op),
            offset: 0,
            strides: Vec::new(),
            fields: Vec::new(),
        };
        self.lay_out(&mut step);
        match op {
            Op::Label => self.mark_target(words[0]),
            Op::Function => {
                self.mark_target(words[1]);
                let name = self.names.get(&words[1]).cloned();
                let name = name.unwrap_or_else(|| format!("%{}", words[1]));
                self.program.functions.push((self.program.steps.len(), name));
            }
            Op::ExtInst => {
                step.extended = step.words[1];
                step.operation = extended::operation(step.extended);
                step.words.drain(..2);
            }
            // A constant path from a constant pointer is a constant, and needs no step.
            Op::AccessChain | Op::InBoundsAccessChain if step.strides.is_empty() => {
                if let Some(base) = self.scalar_constant(step.words[0]) {
                    let pointer = Pointer(base).advanced(step.offset as u64);
                    self.define_constant(words[0], words[1], &[pointer.0]);
                    return Ok(());
                }
            }
            _ => {}
        }
        if has_result {
            self.define(words[0], words[1], 0);
        }
        self.results.push(has_result.then(|| words[1]));
        self.program.steps.push(step);
        Ok(())
    }
}
