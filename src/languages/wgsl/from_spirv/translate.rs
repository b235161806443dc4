//! Has naga translate a SPIR-V module that has no collectives left, only stubs.

use super::{non_finite::NonFinite, older_forms, sink_pointers, switch_exits, uniform_builtins};
use crate::{
    languages::wgsl::{
        compile::with_causes,
        round_trip::{self, Written},
    },
    module::{Edits, HEADER_WORDS, Instruction, Module, Section},
    splice::FreshIds,
};
use naga::front::spv;
use spirv_group_builtins::{
    WgslWriter,
    spirv::{Decoration, Op, StorageClass},
};

/// The error says why naga cannot translate the module.
pub fn translate(words: &[u32]) -> Result<Written, String> {
    let original = Module::read(words).map_err(|error| error.to_string())?;
    let older = older_forms::rewrite(&original);
    let input = Module::read(&older).map_err(|error| error.to_string())?;
    let prefix = unused_prefix(&input);
    let flag_name = format!("{prefix}leaves_loop");

    let mut edits = Edits::new(&input);
    let mut ids = FreshIds::new(&input);
    remove_what_wgsl_lacks(&input, &mut edits);
    let non_finite = NonFinite::remove(&input, &mut edits, &prefix);
    switch_exits::set_flags(&input, &mut edits, &mut ids, &flag_name);
    sink_pointers::sink(&input, &mut edits, &mut ids);

    let mut module = read(ids.finish(edits))?;
    switch_exits::test_flags(&mut module, &flag_name);
    uniform_builtins::pass_as_arguments(&mut module);

    let written = round_trip::write(&module)?;
    Ok(Written { text: non_finite.restore(&written.text), ..written })
}

fn read(words: Vec<u32>) -> Result<naga::Module, String> {
    let settings = spv::Options {
        adjust_coordinate_space: false,
        // naga writes capabilities that it will not read. It still refuses any instruction that it
        // cannot translate.
        strict_capabilities: false,
        ..Default::default()
    };
    let module = spv::Frontend::new(words.into_iter(), &settings)
        .parse()
        .map_err(|error| with_causes(&error))?;
    let lacks_size =
        |entry: &naga::EntryPoint| entry.stage.compute_like() && entry.workgroup_size.contains(&0);
    if module.entry_points.iter().any(lacks_size) {
        return Err("naga cannot read its workgroup size".to_owned());
    }
    Ok(module)
}

/// A prefix for the names by which we find things again after naga. No name in the module has it.
fn unused_prefix(module: &Module) -> String {
    let names: Vec<String> = module
        .instructions(HEADER_WORDS..module.end_of(Section::Names))
        .filter(|instruction| instruction.is(Op::Name))
        .map(|name| name.string(2).0)
        .collect();
    let mut prefix = WgslWriter::PREFIX.to_owned();
    for number in 1.. {
        let is_ours = |rest: &str| rest.starts_with("constant_") || rest.starts_with("leaves_loop");
        if !names.iter().any(|name| name.strip_prefix(&prefix).is_some_and(is_ours)) {
            break;
        }
        prefix = format!("{}{number}_", WgslWriter::PREFIX);
    }
    prefix
}

/// Removes debug information that naga cannot read, and `writeonly` on buffers.
fn remove_what_wgsl_lacks(module: &Module, edits: &mut Edits) {
    edits.remove_non_semantic();
    for instruction in module.all() {
        if matches!(instruction.op(), Some(Op::SourceContinued | Op::Line | Op::NoLine)) {
            edits.remove(instruction);
        }
    }
    // A storage texture can be write-only in WGSL. It is a variable of this class.
    let is_texture = |target: Instruction| {
        target.is(Op::Variable) && target.word(3) == StorageClass::UniformConstant as u32
    };
    for instruction in module.instructions(HEADER_WORDS..module.end_of(Section::Annotations)) {
        let decoration = match instruction.op() {
            Some(Op::Decorate) => instruction.word(2),
            Some(Op::MemberDecorate) => instruction.word(3),
            _ => continue,
        };
        let is_on_buffer =
            || module.definition(instruction.id(1)).is_some_and(|target| !is_texture(target));
        if decoration == Decoration::NonReadable as u32 && is_on_buffer() {
            edits.remove(instruction);
        }
    }
}
