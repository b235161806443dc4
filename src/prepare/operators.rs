//! Makes a function again of each user operator or comparator, whether or not it was inlined.
//!
//! `regions` finds the blocks that compute `combine(a, b)`. They move to a new function of `a` and
//! `b`, and the marked call is made to name that function. The blocks may also use other values of
//! the function that held them, called the host. Those are captured in one of three ways:
//!
//! - A plain value is stored in a private variable before the call, and loaded in the new function.
//! - A local variable is declared again. If the host uses it too, its value is passed in that way.
//! - A pointer, an image or a sampler cannot be stored, so the new function computes it again.

use super::regions::{self, OPERATOR_WORD, RESULT_WORD, Region};
use crate::{
    error::{Error, Result},
    module::{Edits, Function, Instruction, Module, Section, encode},
    splice::{FULL_INTERFACE_MINOR, FreshIds, with_interface},
};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_group_builtins::{
    Id,
    spirv::{FunctionControl, Op, StorageClass},
};
use std::ops::Range;

/// The longest chain of pointers that is computed again. It bounds the recursion.
const MAX_DEPTH: u32 = 64;

/// The edits to one module.
struct Outliner<'a> {
    module: &'a Module<'a>,
    edits: Edits<'a>,
    ids: FreshIds,
    /// The ids of pointer and function types, by opcode and operands.
    types: FxHashMap<(Op, Vec<u32>), u32>,
    /// The private variables that carry captured values.
    privates: Vec<u32>,
}

/// How one new function gets the values that it uses from its host.
struct Captures<'a> {
    host: Range<usize>,
    region: Range<usize>,
    /// The ids that the host uses outside all of its regions.
    used_by_host: &'a FxHashSet<Id>,
    /// For each of the host's ids, the id of the new function's copy.
    copies: FxHashMap<Id, u32>,
    /// The new function's `OpVariable`s.
    variables: Vec<u32>,
    /// The code that fills the copies, at the start of the new function.
    on_entry: Vec<u32>,
    /// The code that stores captured values, in the host just before the marked call.
    before_call: Vec<u32>,
}

impl Captures<'_> {
    /// Whether the region must capture the value that this instruction defines.
    fn is_needed_for(&self, definition: Instruction) -> bool {
        self.host.contains(&definition.at) && !self.region.contains(&definition.at)
    }
}

/// The module with its operators as functions. `None` if it has no marked operator.
pub fn outline(module: &Module) -> Result<Option<Vec<u32>>> {
    let mut outliner = Outliner::new(module);
    let mut has_regions = false;
    for host in &module.functions {
        let damaged = || {
            let name = module.function_name(host.id);
            Error::input(format!(
                "`{name}` has an operator whose marks an optimiser has taken apart"
            ))
            .with_help("compile without optimisation, link, and then run spirv-opt on the result")
        };
        let code: Vec<Instruction> = module.instructions(host.span.clone()).collect();
        let regions = regions::find(module, &code).ok_or_else(damaged)?;
        if regions.is_empty() {
            continue;
        }
        has_regions = true;
        let used_by_host = ids_used_outside(&regions, &code);
        for region in &regions {
            outliner.outline_region(host, region, &used_by_host).ok_or_else(damaged)?;
        }
    }
    Ok(has_regions.then(|| outliner.finish()))
}

/// The ids that a function's code uses outside its regions and their `open` marks.
fn ids_used_outside(regions: &[Region], code: &[Instruction]) -> FxHashSet<Id> {
    let is_outside = |instruction: &&Instruction| {
        let finished = regions.partition_point(|region| region.merge.at <= instruction.at);
        regions.get(finished).is_none_or(|next| instruction.at < next.open.at)
    };
    code.iter().filter(is_outside).flat_map(|instruction| instruction.operand_ids()).collect()
}

impl<'a> Outliner<'a> {
    fn new(module: &'a Module<'a>) -> Self {
        let mut types = FxHashMap::default();
        for global in module.globals() {
            if let Some(op @ (Op::TypePointer | Op::TypeFunction)) = global.op() {
                types.insert((op, global.from(2).to_vec()), global.word(1));
            }
        }
        let edits = Edits::new(module);
        Self { module, edits, ids: FreshIds::new(module), types, privates: Vec::new() }
    }

    fn finish(mut self) -> Vec<u32> {
        if self.module.minor >= FULL_INTERFACE_MINOR {
            for entry in &self.module.entry_points {
                let interface = entry.interface.iter().chain(&self.privates).copied();
                self.edits.replace(entry.instruction, with_interface(entry, interface));
            }
        }
        self.ids.finish(self.edits)
    }

    /// The id of a pointer or function type, which is declared if the module lacks it.
    fn type_id(&mut self, op: Op, operands: Vec<u32>) -> u32 {
        *self.types.entry((op, operands)).or_insert_with_key(|(_, operands)| {
            let id = self.ids.take();
            self.edits.append(Section::Globals, encode(op, [&[id], &operands[..]].concat()));
            id
        })
    }

    /// Moves one region to a function. `None` if it uses something that cannot be captured.
    fn outline_region(
        &mut self,
        host: &Function,
        region: &Region,
        used_by_host: &FxHashSet<Id>,
    ) -> Option<()> {
        let module = self.module;
        let item_type = module.pointee(module.type_of(region.operands()[0])?)?.0;
        let result_type = module.type_of(region.close.id(RESULT_WORD))?.0;
        let mut captures = Captures {
            host: host.span.clone(),
            region: region.span(),
            used_by_host,
            copies: FxHashMap::default(),
            variables: Vec::new(),
            on_entry: Vec::new(),
            before_call: Vec::new(),
        };
        let function_id = self.ids.take();
        let entry_label = self.ids.take();
        let placeholder = self.ids.take();
        let probe = self.ids.take();

        let function_type = self.type_id(Op::TypeFunction, vec![result_type, item_type, item_type]);
        let control = FunctionControl::NONE.bits();
        let mut function = encode(Op::Function, [result_type, function_id, control, function_type]);
        // The region reads `a` and `b` from variables, so each parameter is stored in one.
        for variable in region.operands() {
            let parameter = self.ids.take();
            let copy = self.ids.take();
            function.extend(encode(Op::FunctionParameter, [item_type, parameter]));
            captures.variables.extend(module.definition(variable)?.with_word(2, copy));
            captures.on_entry.extend(encode(Op::Store, [copy, parameter]));
            captures.copies.insert(variable, copy);
        }
        let blocks = self.moved_blocks(region, &mut captures)?;
        function.extend(encode(Op::Label, [entry_label]));
        function.extend(captures.variables);
        function.extend(captures.on_entry);
        function.extend(encode(Op::Branch, [region.code[0].word(1)]));
        function.extend(blocks);
        function.extend(encode(Op::FunctionEnd, []));
        self.edits.append(Section::Functions, function);

        self.remove_from_host(region);
        // A marked call names its operator by taking the result of a call of it, called the probe.
        // The probe is removed when the site is linked, so its arguments do not matter.
        self.edits.append(Section::Globals, encode(Op::Undef, [item_type, placeholder]));
        let mut call = captures.before_call;
        call.extend(encode(
            Op::FunctionCall,
            [result_type, probe, function_id, placeholder, placeholder],
        ));
        call.extend(region.call.with_word(OPERATOR_WORD, probe));
        self.edits.replace(region.call, call);
        Some(())
    }

    /// The region's blocks as the new function has them. Leaving the region returns the result.
    fn moved_blocks(&mut self, region: &Region, captures: &mut Captures) -> Option<Vec<u32>> {
        let result = self.with_captures(region.close, captures, 0)?[RESULT_WORD];
        let mut blocks = Vec::new();
        for &instruction in region.code {
            // Debug information describes the host, so it cannot move.
            let is_debug_info = instruction.is(Op::ExtInst)
                && self.module.imports_set(instruction.id(3), "NonSemantic.Shader");
            if instruction.is(Op::Branch) && instruction.id(1) == region.merge.id(1) {
                blocks.extend(encode(Op::ReturnValue, [result]));
            } else if instruction.at != region.close.at && !is_debug_info {
                blocks.extend(self.with_captures(instruction, captures, 0)?);
            }
        }
        Some(blocks)
    }

    /// Makes the host skip straight to the end of the `if`.
    fn remove_from_host(&mut self, region: &Region) {
        self.edits.remove(region.open);
        self.edits.remove(region.selection);
        self.edits.replace(region.branch, encode(Op::Branch, [region.merge.word(1)]));
        self.edits.remove_span(region.span());

        // An inlined operator with several returns keeps its result in a variable, which the
        // optimiser may carry around the host's loop in phis. They lose their edge from the region.
        let is_in_region = |label: u32| {
            self.module.definition(Id(label)).is_some_and(|block| region.span().contains(&block.at))
        };
        for phi in &region.merge_phis {
            let (edges, _) = phi.from(3).as_chunks::<2>();
            let kept_edges = edges.iter().filter(|[_, parent]| !is_in_region(*parent));
            let operands =
                [phi.word(1), phi.word(2)].into_iter().chain(kept_edges.flatten().copied());
            self.edits.replace(*phi, encode(Op::Phi, operands));
        }
    }

    /// An instruction's words, with each of the host's values replaced by the new function's copy.
    fn with_captures(
        &mut self,
        instruction: Instruction,
        captures: &mut Captures,
        depth: u32,
    ) -> Option<Vec<u32>> {
        let mut words = instruction.words.to_vec();
        for word in instruction.id_words() {
            let id = instruction.id(word);
            let definition = self.module.definition(id);
            let Some(definition) = definition.filter(|found| captures.is_needed_for(*found)) else {
                continue;
            };
            if !captures.copies.contains_key(&id) {
                let copy = self.capture(definition, captures, depth)?;
                captures.copies.insert(id, copy);
            }
            words[word] = captures.copies[&id];
        }
        Some(words)
    }

    /// Gives the new function a copy of the value that `definition` defines, and returns its id.
    fn capture(
        &mut self,
        definition: Instruction,
        captures: &mut Captures,
        depth: u32,
    ) -> Option<u32> {
        let ty = definition.result_type().filter(|_| depth < MAX_DEPTH)?;
        let original = definition.id(2);
        let can_be_stored = !matches!(
            self.module.definition(ty)?.op(),
            Some(Op::TypePointer | Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage)
        );
        let copy = self.ids.take();
        if definition.is(Op::Variable) {
            captures.variables.extend(definition.with_word(2, copy));
            if captures.used_by_host.contains(&original) {
                let pointee = self.module.pointee(ty)?.0;
                let contents = self.ids.take();
                captures.before_call.extend(encode(Op::Load, [pointee, contents, original.0]));
                let passed = self.pass_in_private(captures, pointee, contents);
                captures.on_entry.extend(encode(Op::Store, [copy, passed]));
            }
            Some(copy)
        } else if can_be_stored {
            Some(self.pass_in_private(captures, ty.0, original.0))
        } else {
            let mut recomputed = self.with_captures(definition, captures, depth + 1)?;
            recomputed[2] = copy;
            captures.on_entry.extend(recomputed);
            Some(copy)
        }
    }

    /// Carries one of the host's values in a new private variable, and returns the id that it has
    /// in the new function.
    fn pass_in_private(&mut self, captures: &mut Captures, ty: u32, value: u32) -> u32 {
        let class = StorageClass::Private as u32;
        let variable = self.ids.take();
        let loaded = self.ids.take();
        let pointer_type = self.type_id(Op::TypePointer, vec![class, ty]);
        self.edits.append(Section::Globals, encode(Op::Variable, [pointer_type, variable, class]));
        self.privates.push(variable);
        captures.before_call.extend(encode(Op::Store, [variable, value]));
        captures.on_entry.extend(encode(Op::Load, [ty, loaded, variable]));
        loaded
    }
}
