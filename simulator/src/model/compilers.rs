//! Asks Mesa's GPU compilers how many instructions and registers a module takes.

use super::{
    super::decode::{HEADER_WORDS, instructions},
    gpu::{Compiler, WIDTH},
};
use rspirv::spirv::{Decoration, Op};
use serde::Serialize;
use std::{collections::HashMap, fs, path::PathBuf, process::Command};

/// The storage buffers in the pipeline layout of `scripts/vendors/compile.c`.
const BINDINGS: u32 = 8;
/// The SIMDs in one of RDNA's compute units.
const SIMDS_PER_UNIT: u32 = 2;

/// What a vendor's compiler made of a module.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Compiled {
    /// The instructions in the code that take a vector issue slot.
    pub instructions: u32,
    /// In 32-bit words, for each invocation.
    pub registers: u32,
    /// The subgroups that a core's registers can hold.
    pub resident_subgroups: u32,
    /// Some values live in memory. The model does not count that traffic.
    pub spills: bool,
}

pub struct Compilers {
    /// The path of `scripts/vendors/run`.
    script: PathBuf,
    known: HashMap<(Compiler, Vec<u32>), Compiled>,
}

impl Compilers {
    pub fn new(script: PathBuf) -> Self {
        Self { script, known: HashMap::new() }
    }

    pub fn compile(&mut self, compiler: Compiler, module: &[u32]) -> Result<Compiled, String> {
        let key = (compiler, module.to_vec());
        if let Some(compiled) = self.known.get(&key) {
            return Ok(*compiled);
        }
        let compiled = read_statistics(compiler, &self.statistics(compiler, module)?)?;
        self.known.insert(key, compiled);
        Ok(compiled)
    }

    fn statistics(&self, compiler: Compiler, module: &[u32]) -> Result<String, String> {
        let device = match compiler {
            Compiler::Apple => "apple",
            Compiler::Ampere => "nv:172",
            Compiler::Hopper => "nv:180",
            Compiler::Rdna2 => "amd:navi21",
        };
        let module = for_fixed_layout(module)?;
        let run = || {
            let folder = tempfile::tempdir()?;
            let path = folder.path().join("module.spv");
            fs::write(&path, bytemuck::cast_slice(&module))?;
            let arguments = [device, "compile", &WIDTH.to_string()];
            Command::new(&self.script).args(arguments).arg(path).output()
        };
        let output =
            run().map_err(|error| format!("cannot run {}: {error}", self.script.display()))?;
        if !output.status.success() {
            return Err(format!(
                "the compiler for {device} failed ({}): {}\n\
                 help: scripts/install-test-tools installs the vendors' compilers",
                output.status,
                String::from_utf8_lossy(&output.stderr).trim()
            ));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

/// The module with the entry point's name and the bindings that `compile.c` expects. Nothing runs
/// it, so it does not matter if two buffers come to share a binding.
fn for_fixed_layout(module: &[u32]) -> Result<Vec<u32>, String> {
    let mut fitted = module.get(..HEADER_WORDS).unwrap_or_default().to_vec();
    let mut bindings = (0..BINDINGS).cycle();
    for words in instructions(module) {
        let mut words = words?.to_vec();
        match (Op::from_u32(words[0] & 0xffff), &mut words[1..]) {
            (Some(Op::Decorate), [_, decoration, value]) => match Decoration::from_u32(*decoration)
            {
                Some(Decoration::DescriptorSet) => *value = 0,
                Some(Decoration::Binding) => *value = bindings.next().unwrap_or(0),
                _ => {}
            },
            (Some(Op::EntryPoint), [_, _, name @ ..]) => {
                // A string ends in the first word whose last byte is zero.
                let length = name.iter().position(|word| word >> 24 == 0).map_or(0, |at| at + 1);
                words.splice(3..3 + length, [u32::from_le_bytes(*b"main"), 0]);
                words[0] = (words.len() as u32) << 16 | Op::EntryPoint as u32;
            }
            _ => {}
        }
        fitted.extend(words);
    }
    Ok(fitted)
}

/// `line` has a `name=value` pair after each tab.
fn read_statistics(compiler: Compiler, line: &str) -> Result<Compiled, String> {
    let pairs: HashMap<&str, &str> =
        line.trim().split('\t').filter_map(|pair| pair.split_once('=')).collect();
    let get = |name: &str| {
        let value = pairs.get(name).and_then(|value| value.parse::<u32>().ok());
        value.ok_or_else(|| format!("the compiler for {compiler:?} did not report `{name}`"))
    };
    Ok(match compiler {
        Compiler::Ampere | Compiler::Hopper => Compiled {
            instructions: get("Instruction count")?,
            registers: get("Number of GPRs")?,
            resident_subgroups: get("Max warps/SM")?,
            spills: get("SLM size")? > 0,
        },
        Compiler::Rdna2 => Compiled {
            // Scalar instructions issue beside the vector ones.
            instructions: get("Instructions")?.saturating_sub(get("SALU")? + get("SMEM")?),
            registers: get("VGPRs")?,
            resident_subgroups: get("Subgroups per SIMD")? * SIMDS_PER_UNIT,
            spills: get("Scratch size")? > 0,
        },
        Compiler::Apple => Compiled {
            instructions: get("Instructions")?,
            // It counts registers of 16 bits.
            registers: get("GPRs")?.div_ceil(2),
            resident_subgroups: get("Threads")? / WIDTH,
            spills: get("Scratch")? > 0,
        },
    })
}
