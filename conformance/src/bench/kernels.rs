//! The benchmark's kernels, and the host's version of them.
//!
//! The GLSL ones are stored compiled, so that the benchmark needs no compiler where it runs.

use crate::case::Flavour;
use rspirv::spirv::{Decoration, Op};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub const GLSL: &str = include_str!("collective.comp");
/// The invocation that a broadcast reads.
const SOURCE: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Operation {
    Reduce,
    Scan,
    Broadcast,
    Vote,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Element {
    U32,
    F32,
    F16,
    F64,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Kernel {
    pub operation: Operation,
    #[serde(rename = "type")]
    pub element: Element,
    pub invocations: u32,
    pub calls: u32,
}

/// `collective.comp` as it was when compiled, and its modules by their definitions.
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
    /// Every kernel. A vote has no element type, so it counts as `u32`.
    pub fn all() -> Vec<Self> {
        use clap::ValueEnum;
        let mut all = Vec::new();
        for &operation in Operation::value_variants() {
            for &element in
                &Element::value_variants()[..if operation == Operation::Vote { 1 } else { 4 }]
            {
                for invocations in [64, 256, 1024] {
                    all.extend([1, 16].map(|calls| Self {
                        operation,
                        element,
                        invocations,
                        calls,
                    }));
                }
            }
        }
        all
    }

    pub fn name(self) -> String {
        format!("{:?}/{:?}/{}/{}", self.operation, self.element, self.invocations, self.calls)
            .to_lowercase()
    }

    /// The hand-written designs that it has.
    pub fn designs(self) -> &'static [u32] {
        match self.operation {
            Operation::Reduce | Operation::Scan => &[1, 2, 3, 4, 5],
            Operation::Broadcast => &[1],
            Operation::Vote => &[1, 3],
        }
    }

    /// glslang's flags for a design.
    pub fn definitions(self, design: u32) -> String {
        let ty = ["uint", "float", "float16_t", "double"][self.element as usize];
        let operation = ["SCAN=0", "SCAN=1", "BROADCAST", "VOTE"][self.operation as usize];
        format!(
            "-DDESIGN={design} -D{operation} -DT={ty} -DFLOAT={}",
            u32::from(self.element != Element::U32)
        )
    }

    /// Keeps sums exact in the element type, and makes a vote come out both ways.
    fn mask(self) -> u32 {
        match (self.operation, self.element) {
            (Operation::Vote, _) => self.invocations - 1,
            (_, Element::F16) => 1,
            _ => 15,
        }
    }

    /// A design's module, with its specialisation constants made ordinary ones.
    pub fn shader(self, compiled: &Compiled, design: u32, width: u32) -> Option<Vec<u32>> {
        let (header, mut rest) =
            compiled.modules.get(&self.definitions(design))?.split_at_checked(5)?;
        let (mut words, mut values) = (header.to_vec(), BTreeMap::new());
        while let Some(&first) = rest.first() {
            let instruction;
            (instruction, rest) = rest.split_at_checked((first >> 16).max(1) as usize)?;
            match (Op::from_u32(first & 0xffff)?, instruction) {
                (Op::Decorate, &[_, id, kind, number]) if kind == Decoration::SpecId as u32 => {
                    values.insert(
                        id,
                        *[self.invocations, self.calls, self.mask(), width].get(number as usize)?,
                    );
                }
                (Op::SpecConstant, &[_, ty, id, _]) => {
                    words.extend([4 << 16 | Op::Constant as u32, ty, id, *values.get(&id)?])
                }
                _ => words.extend(instruction),
            }
        }
        Some(words)
    }

    /// The same kernel for OpenCL. Unlinked, it runs the driver's own `work_group_*`.
    pub fn opencl(self, width: Option<u32>) -> String {
        let (is_float, Self { invocations, calls, .. }, mask) =
            (self.element != Element::U32, self, self.mask());
        let (capability, bits) = [("Groups", 0), ("Groups", 32), ("Float16", 16), ("Float64", 64)]
            [self.element as usize];
        let (ty, declaration) = if is_float {
            ("%float", format!("%float = OpTypeFloat {bits}"))
        } else {
            ("%uint", String::new())
        };
        let (there, back, add) = if is_float {
            ("ConvertUToF", "ConvertFToU", "FAdd")
        } else {
            ("CopyObject", "CopyObject", "IAdd")
        };
        let collective = match self.operation {
            Operation::Reduce => format!("%s = OpGroup{add} {ty} %workgroup Reduce %x"),
            Operation::Scan => format!("%s = OpGroup{add} {ty} %workgroup InclusiveScan %x"),
            Operation::Broadcast => format!("%s = OpGroupBroadcast {ty} %workgroup %x %source"),
            Operation::Vote => "%p = OpIEqual %bool %x %zero\n%any = OpGroupAny %bool %workgroup %p\n%s = OpSelect %uint %any %one %zero".to_owned(),
        };
        let width = width
            .map(|width| format!("OpExecutionMode %main SubgroupSize {width}"))
            .unwrap_or_default();
        format!(
            include_str!("collective.spvasm"),
            capability = capability,
            invocations = invocations,
            width = width,
            declaration = declaration,
            calls = calls,
            mask = mask,
            source = SOURCE,
            there = there,
            ty = ty,
            collective = collective,
            back = back
        )
    }

    pub fn expected(self, input: &[u32]) -> Vec<u32> {
        let workgroup = |input: &[u32]| {
            let (mut values, mut totals) = (input.to_vec(), vec![0; input.len()]);
            for _ in 0..self.calls {
                let masked: Vec<u32> = values.iter().map(|value| value & self.mask()).collect();
                let (sum, any, mut prefix) = (masked.iter().sum(), masked.contains(&0), 0);
                for (index, value) in values.iter_mut().enumerate() {
                    prefix += masked[index];
                    let result = [sum, prefix, masked[SOURCE], any.into()][self.operation as usize];
                    totals[index] += result;
                    *value = value.wrapping_mul(1_664_525).wrapping_add(result) >> 3;
                }
            }
            totals
        };
        input.chunks(self.invocations as usize).flat_map(workgroup).collect()
    }

    /// What one call does, counted on the simulator.
    pub fn counts(
        self,
        flavour: Flavour,
        lanes: u32,
        options: &spirv_group::Options,
    ) -> Option<crate::backend::simulator::Counts> {
        use crate::case::{Pattern, Program, Trial};
        use spirv_group_builtins::{self as builtins, Collective, Kind, Operator, Scalar, Scope};
        let scalar = [Scalar::I32, Scalar::F32, Scalar::F16, Scalar::F64][self.element as usize];
        let sum = Kind::Fold(if scalar == Scalar::I32 { Operator::IAdd } else { Operator::FAdd });
        let kind = [sum, sum, Kind::Broadcast(1), Kind::Any][self.operation as usize];
        let operation = if self.operation == Operation::Scan {
            builtins::Operation::InclusiveScan
        } else {
            builtins::Operation::Reduce
        };
        let ty = if kind == Kind::Any { Scalar::Bool } else { scalar }.into();
        let call = Collective::new(kind, Scope::Workgroup, operation, ty);
        let run = |calls| {
            let program = Program::new(flavour, vec![call; calls], Some(lanes));
            let trial = Trial {
                program,
                shape: [self.invocations, 1, 1],
                patterns: vec![Pattern::Random],
                seed: 0,
            };
            let mut job = trial.job(&trial.link(options).ok()?, options);
            (job.promises.linear_layout, job.promises.true_width) = (true, true);
            Some(crate::backend::simulator::simulate(&job).ok()?.1)
        };
        // The difference leaves out set-up.
        Some(run(2)? - run(1)?)
    }
}
