//! The benchmark's kernels, and the host's version of them.
//!
//! The GLSL ones are stored compiled, so that the benchmark needs no compiler where it runs.

use crate::{
    backend::simulator::{Counts, simulate},
    case::{Flavour, Pattern, Program, Trial},
};
use rspirv::spirv::{Decoration, Op};
use serde::{Deserialize, Serialize};
use spirv_group::Options;
use spirv_group_builtins::{self as builtins, Collective, Kind, Operator, Scalar, Scope};
use spirv_group_simulator::{HEADER_WORDS, instructions};
use std::collections::BTreeMap;

pub const GLSL: &str = include_str!("collective.comp");
/// This design calls our collective. The others are the hand-written rivals.
pub const OUR_DESIGN: u32 = 0;
/// The invocation that a broadcast reads.
const BROADCAST_SOURCE: usize = 5;
/// Each call's result is mixed into the next call's input by this factor and shift, so that the
/// calls depend on each other. The kernels have the same numbers.
const MIXING_FACTOR: u32 = 1_664_525;
const MIXING_SHIFT: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Operation {
    Reduce,
    Scan,
    Broadcast,
    Vote,
}

impl Operation {
    pub const ALL: [Self; 4] = [Self::Reduce, Self::Scan, Self::Broadcast, Self::Vote];

    /// A vote has no element type, so it counts as `u32`.
    fn elements(self) -> &'static [Element] {
        match self {
            Self::Vote => &[Element::U32],
            _ => &[Element::U32, Element::F32, Element::F16, Element::F64],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Element {
    U32,
    F32,
    F16,
    F64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Kernel {
    pub operation: Operation,
    #[serde(rename = "type")]
    pub element: Element,
    pub invocations: u32,
    pub calls: u32,
}

/// `collective.comp` as it was when it was compiled, and its modules by their definitions.
#[derive(Serialize, Deserialize)]
pub struct Compiled {
    pub source: String,
    pub modules: BTreeMap<String, Vec<u32>>,
}

impl Compiled {
    pub fn stored() -> Result<Self, postcard::Error> {
        postcard::from_bytes(include_bytes!("collective.postcard"))
    }
}

impl Kernel {
    pub fn all() -> Vec<Self> {
        let mut all = Vec::new();
        for operation in Operation::ALL {
            for &element in operation.elements() {
                for invocations in [64, 256, 1024] {
                    for calls in [1, 16] {
                        all.push(Self { operation, element, invocations, calls });
                    }
                }
            }
        }
        all
    }

    /// Whether it counts towards the headline figures.
    pub fn is_headline(self) -> bool {
        self.invocations == 256 && matches!(self.element, Element::U32 | Element::F32)
    }

    pub fn name(self) -> String {
        let Self { operation, element, invocations, calls } = self;
        format!("{operation:?}/{element:?}/{invocations}/{calls}").to_lowercase()
    }

    pub fn shape(self) -> [u32; 3] {
        [self.invocations, 1, 1]
    }

    /// The numbers of its hand-written designs in `collective.comp`.
    pub fn designs(self) -> &'static [u32] {
        match self.operation {
            Operation::Reduce | Operation::Scan => &[1, 2, 3, 4, 5],
            Operation::Broadcast => &[1],
            Operation::Vote => &[1, 3],
        }
    }

    /// glslang's flags for a design.
    pub fn definitions(self, design: u32) -> String {
        let ty = match self.element {
            Element::U32 => "uint",
            Element::F32 => "float",
            Element::F16 => "float16_t",
            Element::F64 => "double",
        };
        let operation = match self.operation {
            Operation::Reduce => "SCAN=0",
            Operation::Scan => "SCAN=1",
            Operation::Broadcast => "BROADCAST",
            Operation::Vote => "VOTE",
        };
        let is_float = u32::from(self.element != Element::U32);
        format!("-DDESIGN={design} -D{operation} -DT={ty} -DFLOAT={is_float}")
    }

    /// The bits of a value that a call takes. They keep sums exact in the element type, and make a
    /// vote come out both ways.
    fn mask(self) -> u32 {
        match (self.operation, self.element) {
            (Operation::Vote, _) => self.invocations - 1,
            (_, Element::F16) => 1,
            _ => 15,
        }
    }

    /// A design's module, with its specialisation constants made ordinary ones.
    pub fn shader(self, compiled: &Compiled, design: u32, width: u32) -> Option<Vec<u32>> {
        let module = compiled.modules.get(&self.definitions(design))?;
        let by_spec_id = [self.invocations, self.calls, self.mask(), width];
        let mut values = BTreeMap::new();
        let mut words = module.get(..HEADER_WORDS)?.to_vec();
        for instruction in instructions(module) {
            let instruction = instruction.ok()?;
            match (Op::from_u32(instruction[0] & 0xffff)?, instruction) {
                (Op::Decorate, &[_, id, kind, spec_id]) if kind == Decoration::SpecId as u32 => {
                    values.insert(id, *by_spec_id.get(spec_id as usize)?);
                }
                (Op::SpecConstant, &[_, ty, id, _]) => {
                    words.extend([4 << 16 | Op::Constant as u32, ty, id, *values.get(&id)?]);
                }
                _ => words.extend(instruction),
            }
        }
        Some(words)
    }

    /// The same kernel for OpenCL, as assembly. Unlinked, it runs the driver's own `work_group_*`.
    pub fn opencl(self, width: Option<u32>) -> String {
        let (capability, float_bits) = match self.element {
            Element::U32 => ("Groups", None),
            Element::F32 => ("Groups", Some(32)),
            Element::F16 => ("Float16", Some(16)),
            Element::F64 => ("Float64", Some(64)),
        };
        let (ty, to_element, from_element, add) = match float_bits {
            Some(_) => ("%float", "ConvertUToF", "ConvertFToU", "FAdd"),
            None => ("%uint", "CopyObject", "CopyObject", "IAdd"),
        };
        let collective = match self.operation {
            Operation::Reduce => format!("%s = OpGroup{add} {ty} %workgroup Reduce %x"),
            Operation::Scan => format!("%s = OpGroup{add} {ty} %workgroup InclusiveScan %x"),
            Operation::Broadcast => format!("%s = OpGroupBroadcast {ty} %workgroup %x %source"),
            Operation::Vote => "%p = OpIEqual %bool %x %zero\n\
                                %any = OpGroupAny %bool %workgroup %p\n\
                                %s = OpSelect %uint %any %one %zero"
                .to_owned(),
        };
        let declaration = float_bits.map(|bits| format!("%float = OpTypeFloat {bits}"));
        let width = width.map(|width| format!("OpExecutionMode %main SubgroupSize {width}"));
        format!(
            include_str!("collective.spvasm"),
            capability = capability,
            invocations = self.invocations,
            width = width.unwrap_or_default(),
            declaration = declaration.unwrap_or_default(),
            calls = self.calls,
            mask = self.mask(),
            source = BROADCAST_SOURCE,
            there = to_element,
            ty = ty,
            collective = collective,
            back = from_element
        )
    }

    /// The kernel's output: each invocation's sum of the results of its calls.
    pub fn expected(self, input: &[u32]) -> Vec<u32> {
        let workgroups = input.chunks(self.invocations as usize);
        workgroups.flat_map(|workgroup| self.expected_of_workgroup(workgroup)).collect()
    }

    fn expected_of_workgroup(self, input: &[u32]) -> Vec<u32> {
        let mut values = input.to_vec();
        let mut totals = vec![0; input.len()];
        for _ in 0..self.calls {
            let operands: Vec<u32> = values.iter().map(|value| value & self.mask()).collect();
            let sum = operands.iter().sum();
            let has_zero = operands.contains(&0);
            let mut prefix = 0;
            for (index, value) in values.iter_mut().enumerate() {
                prefix += operands[index];
                let result = match self.operation {
                    Operation::Reduce => sum,
                    Operation::Scan => prefix,
                    Operation::Broadcast => operands[BROADCAST_SOURCE],
                    Operation::Vote => has_zero.into(),
                };
                totals[index] += result;
                *value = value.wrapping_mul(MIXING_FACTOR).wrapping_add(result) >> MIXING_SHIFT;
            }
        }
        totals
    }

    fn collective(self) -> Collective {
        let (scalar, add) = match self.element {
            Element::U32 => (Scalar::I32, Operator::IAdd),
            Element::F32 => (Scalar::F32, Operator::FAdd),
            Element::F16 => (Scalar::F16, Operator::FAdd),
            Element::F64 => (Scalar::F64, Operator::FAdd),
        };
        let (kind, operation, scalar) = match self.operation {
            Operation::Reduce => (Kind::Fold(add), builtins::Operation::Reduce, scalar),
            Operation::Scan => (Kind::Fold(add), builtins::Operation::InclusiveScan, scalar),
            Operation::Broadcast => (Kind::Broadcast(1), builtins::Operation::Reduce, scalar),
            Operation::Vote => (Kind::Any, builtins::Operation::Reduce, Scalar::Bool),
        };
        Collective::new(kind, Scope::Workgroup, operation, scalar.into())
    }

    /// What one call does on a linear layout, counted on the simulator.
    pub fn counts(self, flavour: Flavour, lanes: u32, options: &Options) -> Option<Counts> {
        let count = |calls| {
            let trial = Trial {
                program: Program::new(flavour, vec![self.collective(); calls], Some(lanes)),
                shape: self.shape(),
                patterns: vec![Pattern::Random],
                seed: 0,
            };
            let mut job = trial.job(&trial.link(options).ok()?, options);
            job.promises.linear_layout = true;
            job.promises.true_width = true;
            let (_, counts) = simulate(&job).ok()?;
            Some(counts)
        };
        // The difference leaves out what is done only once.
        Some(count(2)? - count(1)?)
    }
}
