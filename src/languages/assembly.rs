//! SPIR-V assembly, through SPIRV-Tools.

use crate::{
    error::{Error, Result},
    module::{NEWEST_MINOR, SUBGROUP_MINOR, corrupt},
    options::TargetEnv,
    validate::embedded,
};
use spirv_tools::assembler::{self, Assembler, AssemblerOptions, DisassembleOptions};

fn tools() -> impl Assembler {
    assembler::create(Some(spirv_tools::TargetEnv::Universal_1_6))
}

pub fn assemble(text: &str, env: Option<TargetEnv>) -> Result<Vec<u32>> {
    // The assembler ends a comment only at a line feed.
    let text = &text.replace("\r\n", "\n").replace('\r', "\n");
    let binary = tools().assemble(text, AssemblerOptions::default()).map_err(|error| {
        let cause = error.diagnostic.map_or(error.inner.to_string(), |said| {
            format!("line {}, column {}: {}", said.line + 1, said.column + 1, said.message)
        });
        Error::input(format!("the input is not valid SPIR-V assembly: {cause}"))
    })?;
    let words = binary.as_words();
    let with_minor =
        |minor: u8| [&[words[0], u32::from_be_bytes([0, 1, minor, 0])], &words[2..]].concat();
    let mut comments =
        text.lines().map(str::trim).take_while(|line| line.is_empty() || line.starts_with(';'));
    let stated = comments.find_map(|line| line.strip_prefix("; Version: 1.")?.parse().ok());
    Ok(match stated.or(env.map(|env| env.minor)) {
        Some(minor) => with_minor(minor),
        None => (SUBGROUP_MINOR..=NEWEST_MINOR)
            .map(with_minor)
            .find(|words| embedded::complaint(words, None).is_none())
            .unwrap_or_else(|| with_minor(SUBGROUP_MINOR)),
    })
}

pub fn disassemble(words: &[u32]) -> Result<String> {
    let text = tools().disassemble(words, DisassembleOptions::default()).map_err(corrupt)?;
    Ok(text.unwrap_or_default())
}
