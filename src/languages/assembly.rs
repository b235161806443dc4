//! Assembles and disassembles SPIR-V, with SPIRV-Tools.

use crate::{
    error::{Error, Result},
    module::{NEWEST_MINOR, SUBGROUP_MINOR, corrupt},
    options::TargetEnv,
    validate::embedded,
};
use spirv_tools::assembler::{self, Assembler, AssemblerOptions, DisassembleOptions};

fn assembler() -> impl Assembler {
    assembler::create(Some(spirv_tools::TargetEnv::Universal_1_6))
}

/// Assembly has no instruction for its version. That comes from a `; Version: 1.x` comment at the
/// top, or else from `env`, or else it is the first from 1.3 up in which the module is valid.
pub fn assemble(text: &str, env: Option<TargetEnv>) -> Result<Vec<u32>> {
    // The assembler ends a comment only at a line feed.
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let binary = assembler().assemble(&text, AssemblerOptions::default()).map_err(|error| {
        let cause = match error.diagnostic {
            Some(at) => format!("line {}, column {}: {}", at.line + 1, at.column + 1, at.message),
            None => error.inner.to_string(),
        };
        Error::input(format!("the input is not valid SPIR-V assembly: {cause}"))
    })?;

    let with_minor = |minor: u8| {
        let mut words = binary.as_words().to_vec();
        words[1] = u32::from_be_bytes([0, 1, minor, 0]);
        words
    };
    if let Some(minor) = stated_minor(&text).or(env.map(|env| env.minor)) {
        return Ok(with_minor(minor));
    }
    let mut versions = (SUBGROUP_MINOR..=NEWEST_MINOR).map(with_minor);
    let first_valid = versions.find(|words| embedded::complaint(words, None).is_none());
    Ok(first_valid.unwrap_or_else(|| with_minor(SUBGROUP_MINOR)))
}

/// The minor version in the comments that a disassembler writes before the first instruction.
fn stated_minor(text: &str) -> Option<u8> {
    let lines = text.lines().map(str::trim);
    let mut heading = lines.take_while(|line| line.is_empty() || line.starts_with(';'));
    heading.find_map(|line| line.strip_prefix("; Version: 1.")?.parse().ok())
}

pub fn disassemble(words: &[u32]) -> Result<String> {
    let text = assembler().disassemble(words, DisassembleOptions::default()).map_err(corrupt)?;
    Ok(text.unwrap_or_default())
}
