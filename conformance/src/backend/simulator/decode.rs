//! Turns a module into steps over numbered registers, and refuses what is not simulated.

use super::{arithmetic, subgroup_ops};
use crate::backend::Job;
use rspirv::spirv::{BuiltIn, Capability, Decoration, MemoryModel, Op, StorageClass};
use std::collections::HashMap;

/// `count` consecutive registers that hold one value. Booleans have one bit.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub first: usize,
    pub count: usize,
    pub bits: u32,
}

/// The `bits` of a pointer, which no number has.
pub const POINTER_BITS: u32 = u32::MAX;

/// Pointers hold one of these in their high half, and an element's offset in their low half.
pub const INPUT_BUFFER: u64 = 0;
pub const OUTPUT_BUFFER: u64 = 1;
pub const FIRST_SHARED: u64 = 2;

#[derive(Debug)]
pub struct Step {
    pub op: Op,
    pub result: Place,
    /// The operands after the result, as words and as the places that they would name as ids.
    pub words: Vec<u32>,
    pub places: Vec<Place>,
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
    /// The length of each shared array.
    pub shared: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
struct Type {
    count: usize,
    bits: u32,
    /// For a pointer, its pointee's id; for an array, its length.
    extra: u32,
}

#[derive(Default)]
struct Decoder {
    program: Program,
    types: HashMap<u32, Type>,
    places: HashMap<u32, Place>,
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
            step.places =
                step.words.iter().map(|id| places.get(id).copied().unwrap_or_default()).collect();
        }
        let start = entry.and_then(|id| program.targets.get(&id).copied());
        program.entry = start.ok_or(format!("there is no entry point `{}`", job.entry_point))?;
        program.constants = values.into_iter().collect();
        Ok(program)
    }
}

impl Decoder {
    fn ty(&self, id: u32) -> Type {
        self.types.get(&id).copied().unwrap_or_default()
    }

    fn allocate(&mut self, type_id: u32, id: u32) -> Place {
        let Type { count, bits, .. } = self.ty(type_id);
        let place = Place { first: self.program.registers, count, bits };
        self.program.registers += count;
        self.places.insert(id, place);
        place
    }

    fn define(&mut self, type_id: u32, id: u32, values: Vec<u64>) {
        let place = self.allocate(type_id, id);
        self.values.extend((place.first..).zip(values).take(place.count));
    }

    fn value(&self, id: u32) -> Vec<u64> {
        let place = self.places.get(&id).copied().unwrap_or_default();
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
        let ty = match op {
            Op::TypeBool => Some(Type { count: 1, bits: 1, extra: 0 }),
            Op::TypeInt | Op::TypeFloat => Some(Type { count: 1, bits: word(1), extra: 0 }),
            Op::TypeVector => Some(Type { count: word(2) as usize, ..self.ty(word(1)) }),
            Op::TypeStruct => Some(Type { count: from(1).len(), ..self.ty(word(1)) }),
            Op::TypePointer => Some(Type { count: 1, bits: POINTER_BITS, extra: word(2) }),
            Op::TypeArray => {
                let extra = self.value(word(2)).first().map_or(0, |len| *len as u32);
                Some(Type { extra, ..self.ty(word(1)) })
            }
            Op::TypeVoid | Op::TypeFunction | Op::TypeRuntimeArray => Some(Type::default()),
            _ => None,
        };
        self.types.extend(ty.map(|ty| (word(0), ty)));
        match op {
            _ if ty.is_some() => {}
            Op::Extension
            | Op::ExtInstImport
            | Op::ExecutionMode
            | Op::ExecutionModeId
            | Op::Name => {}
            Op::MemberDecorate | Op::Source | Op::FunctionEnd => {}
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
            Op::ConstantTrue => self.define(word(0), word(1), vec![1]),
            Op::ConstantFalse | Op::ConstantNull => self.define(word(0), word(1), vec![0; 16]),
            Op::Constant | Op::SpecConstant => {
                let given = self
                    .decoration(word(1), Decoration::SpecId)
                    .and_then(|id| job.shape.get(id as usize));
                let value = u64::from(given.copied().unwrap_or(word(2))) | u64::from(word(3)) << 32;
                self.define(word(0), word(1), vec![value]);
            }
            Op::ConstantComposite | Op::SpecConstantComposite => {
                self.define(
                    word(0),
                    word(1),
                    from(2).iter().flat_map(|id| self.value(*id)).collect(),
                );
            }
            Op::Variable => self.variable(word(0), word(1), word(2), word(3))?,
            _ => self.step(op, words)?,
        }
        Ok(())
    }

    /// A variable that belongs to one invocation is registers; any other is a pointer.
    fn variable(&mut self, pointer: u32, id: u32, storage: u32, start: u32) -> Result<(), String> {
        let pointee = self.ty(pointer).extra;
        match StorageClass::from_u32(storage) {
            Some(StorageClass::Private) => self.define(pointee, id, self.value(start)),
            Some(StorageClass::Input) => {
                let builtin = self.decoration(id, Decoration::BuiltIn).and_then(BuiltIn::from_u32);
                let place = self.allocate(pointee, id);
                self.program
                    .builtins
                    .push((place, builtin.ok_or("only built-in inputs are simulated")?));
            }
            Some(StorageClass::Workgroup) => {
                self.define(
                    pointer,
                    id,
                    vec![(FIRST_SHARED + self.program.shared.len() as u64) << 32],
                );
                self.program.shared.push(self.ty(pointee).extra as usize);
            }
            Some(StorageClass::StorageBuffer | StorageClass::Uniform) => {
                let binding = self.decoration(id, Decoration::Binding).unwrap_or(0);
                self.define(pointer, id, vec![u64::from(binding.min(1)) << 32]);
            }
            other => return Err(format!("variables in {other:?} storage are not simulated")),
        }
        Ok(())
    }

    fn step(&mut self, op: Op, words: &[u32]) -> Result<(), String> {
        let has_result = match op {
            Op::Label
            | Op::Store
            | Op::AtomicStore
            | Op::ControlBarrier
            | Op::Return
            | Op::ReturnValue => false,
            Op::Branch | Op::BranchConditional | Op::SelectionMerge | Op::LoopMerge => false,
            Op::Function | Op::FunctionParameter | Op::FunctionCall | Op::Phi | Op::Load => true,
            Op::AccessChain | Op::InBoundsPtrAccessChain | Op::Select | Op::Bitcast => true,
            Op::CompositeConstruct | Op::CompositeExtract => true,
            Op::AtomicIAdd | Op::AtomicUMax | Op::AtomicOr | Op::AtomicXor => true,
            _ if arithmetic::function(op).is_some() || subgroup_ops::is_simulated(op) => true,
            _ => return Err(format!("Op{op:?} is not simulated")),
        };
        let grammar = rspirv::grammar::INSTRUCTION_TABLE.get(op).operands.iter();
        let fewest =
            grammar.filter(|operand| operand.quantifier == rspirv::grammar::OperandQuantifier::One);
        if words.len() < fewest.count() {
            return Err(format!("Op{op:?} lacks operands"));
        }
        if let Op::Label | Op::Function = op {
            self.program.targets.insert(words[usize::from(has_result)], self.program.steps.len());
        }
        let result = if has_result { self.allocate(words[0], words[1]) } else { Place::default() };
        let words = words[if has_result { 2 } else { 0 }..].to_vec();
        self.program.steps.push(Step { op, result, words, places: Vec::new() });
        Ok(())
    }
}
