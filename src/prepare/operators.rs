//! Makes a function again of each operator or comparator, whether or not an optimiser inlined it.
//!
//! Before its marked call, the GLSL header has `open(flag, a, b); if (flag) close(combine(a, b));`.
//! An optimiser knows nothing of those two instructions, so it keeps the branch whole. Its blocks move
//! to a new function of `a` and `b`. Any other value that they use gets there in a private variable.

use crate::{
    error::{Error, Result},
    find::{CLOSE, INSTRUCTION_SET, OPEN},
    module::{Edits, Function, Instruction, Module, Section, encode},
};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_group_builtins::{
    Id,
    spirv::{Op, StorageClass},
};

/// From this minor version an interface lists every global variable.
const FULL_INTERFACE_MINOR: u8 = 4;
/// The most access chains in a row that are copied.
const MAX_DEPTH: u32 = 64;

struct Region<'a, 'b> {
    open: Instruction<'a>,
    /// The merge instruction and the branch.
    header: &'b [Instruction<'a>],
    /// Its blocks. Those of a loop may come after the one with `close`.
    code: &'b [Instruction<'a>],
    close: Instruction<'a>,
    merge: Instruction<'a>,
    call: Instruction<'a>,
}

struct Outliner<'a> {
    module: &'a Module<'a>,
    edits: Edits<'a>,
    bound: u32,
    types: FxHashMap<(Op, Vec<u32>), u32>,
    privates: Vec<u32>,
}

/// What a new function and its call site need, for the values from outside it.
#[derive(Default)]
struct Captures {
    ids: FxHashMap<Id, u32>,
    variables: Vec<u32>,
    entry: Vec<u32>,
    site: Vec<u32>,
}

fn regions<'a, 'b>(module: &Module, code: &'b [Instruction<'a>]) -> Option<Vec<Region<'a, 'b>>> {
    let is = |number, own: &Instruction| {
        own.is(Op::ExtInst)
            && own.word(4) == number
            && module.imports_set(own.id(3), INSTRUCTION_SET)
    };
    let (mut all, mut at) = (Vec::new(), 0);
    let find = |from: usize, wanted: &dyn Fn(&Instruction) -> bool| {
        Some(from + code.get(from..)?.iter().position(wanted)?)
    };
    while let Some(open) = find(at, &|own| is(OPEN, own)) {
        let header = find(open, &|own| own.is(Op::SelectionMerge))?;
        let first = find(header, &|own| own.is(Op::Label))?;
        let close = find(first, &|own| is(CLOSE, own))?;
        let merge = find(close, &|own| own.is(Op::Label) && own.id(1) == code[header].id(1))?;
        at = find(merge, &|own| is(1, own))
            .filter(|_| code[header + 1].id(2) == code[first].id(1))?;
        all.push(Region {
            open: code[open],
            header: &code[header..header + 2],
            code: &code[first..merge],
            close: code[close],
            merge: code[merge],
            call: code[at],
        });
    }
    Some(all)
}

impl Outliner<'_> {
    fn fresh(&mut self) -> u32 {
        self.bound += 1;
        self.bound - 1
    }

    fn ty(&mut self, op: Op, operands: Vec<u32>) -> u32 {
        self.types.get(&(op, operands.clone())).copied().unwrap_or_else(|| {
            let id = self.fresh();
            self.edits.append(Section::Globals, encode(op, [&[id], &operands[..]].concat()));
            *self.types.entry((op, operands)).or_insert(id)
        })
    }

    /// The new function's copy of a value at the site.
    fn pass(&mut self, captures: &mut Captures, ty: u32, value: u32) -> u32 {
        let (class, [variable, copy]) =
            (StorageClass::Private as u32, [self.fresh(), self.fresh()]);
        let pointer = self.ty(Op::TypePointer, vec![class, ty]);
        self.edits.append(Section::Globals, encode(Op::Variable, [pointer, variable, class]));
        self.privates.push(variable);
        captures.site.extend(encode(Op::Store, [variable, value]));
        captures.entry.extend(encode(Op::Load, [ty, copy, variable]));
        copy
    }

    /// The words of an instruction, with the new function's ids for those from outside it.
    fn moved(
        &mut self,
        own: Instruction,
        (captures, is_outside): (&mut Captures, &dyn Fn(Instruction) -> bool),
        shared: &FxHashSet<Id>,
        depth: u32,
    ) -> Option<Vec<u32>> {
        let mut words = own.words.to_vec();
        for at in own.id_words() {
            let Some(source) =
                self.module.definition(own.id(at)).filter(|source| is_outside(*source))
            else {
                continue;
            };
            if !captures.ids.contains_key(&own.id(at)) {
                let ty = source.result_type().filter(|_| depth < MAX_DEPTH)?;
                let is_opaque = self.module.definition(ty)?.op().is_some_and(|op| {
                    matches!(
                        op,
                        Op::TypePointer | Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage
                    )
                });
                let mut copy = self.fresh();
                if source.is(Op::Variable) {
                    captures.variables.extend(source.with_word(2, copy));
                    if shared.contains(&source.id(2)) {
                        let (pointee, value) = (self.module.pointee(ty)?.0, self.fresh());
                        captures.site.extend(encode(Op::Load, [pointee, value, source.word(2)]));
                        let value = self.pass(captures, pointee, value);
                        captures.entry.extend(encode(Op::Store, [copy, value]));
                    }
                } else if is_opaque {
                    let mut again =
                        self.moved(source, (captures, is_outside), shared, depth + 1)?;
                    again[2] = copy;
                    captures.entry.extend(again);
                } else {
                    copy = self.pass(captures, ty.0, source.word(2));
                }
                captures.ids.insert(own.id(at), copy);
            }
            words[at] = captures.ids[&own.id(at)];
        }
        Some(words)
    }

    /// `shared` has the ids that are used outside every region.
    fn outline(&mut self, host: &Function, region: &Region, shared: &FxHashSet<Id>) -> Option<()> {
        let (module, span, mut captures) =
            (self.module, region.code[0].at..region.merge.at, Captures::default());
        let (item, result) = (
            module.pointee(module.type_of(region.open.id(6))?)?.0,
            module.type_of(region.close.id(5))?.0,
        );
        let ([id, label, sample, named], ty) =
            ([(); 4].map(|()| self.fresh()), self.ty(Op::TypeFunction, vec![result, item, item]));
        let mut function = encode(Op::Function, [result, id, 0, ty]);
        for variable in [region.open.id(6), region.open.id(7)] {
            let [parameter, copy] = [self.fresh(), self.fresh()];
            function.extend(encode(Op::FunctionParameter, [item, parameter]));
            captures.variables.extend(module.definition(variable)?.with_word(2, copy));
            captures.entry.extend(encode(Op::Store, [copy, parameter]));
            captures.ids.insert(variable, copy);
        }
        let is_outside = |own: Instruction| host.span.contains(&own.at) && !span.contains(&own.at);
        let returned = self.moved(region.close, (&mut captures, &is_outside), shared, 0)?[5];
        let is_dropped = |own: &Instruction| {
            own.at == region.close.at
                || own.is(Op::ExtInst) && module.imports_set(own.id(3), "NonSemantic.Shader")
        };
        let mut blocks = Vec::new();
        for own in region.code.iter().filter(|own| !is_dropped(own)) {
            if own.is(Op::Branch) && own.id(1) == region.merge.id(1) {
                blocks.extend(encode(Op::ReturnValue, [returned]));
            } else {
                blocks.extend(self.moved(*own, (&mut captures, &is_outside), shared, 0)?);
            }
        }
        let start = [
            encode(Op::Label, [label]),
            captures.variables,
            captures.entry,
            encode(Op::Branch, [region.code[0].word(1)]),
        ];
        let end = encode(Op::FunctionEnd, []);
        self.edits.append(Section::Functions, [function, start.concat(), blocks, end].concat());

        self.edits.remove(region.open);
        self.edits.remove(region.header[0]);
        self.edits.replace(region.header[1], encode(Op::Branch, [region.merge.word(1)]));
        self.edits.remove_span(span);
        self.edits.append(Section::Globals, encode(Op::Undef, [item, sample]));
        let probe = encode(Op::FunctionCall, [result, named, id, sample, sample]);
        self.edits
            .replace(region.call, [captures.site, probe, region.call.with_word(6, named)].concat());
        Some(())
    }
}

/// `None` if the module has none.
pub fn outline(module: &Module) -> Result<Option<Vec<u32>>> {
    let types = module.globals().filter(|own| own.is(Op::TypePointer) || own.is(Op::TypeFunction));
    let types =
        types.filter_map(|own| Some(((own.op()?, own.from(2).to_vec()), own.word(1)))).collect();
    let mut outliner = Outliner {
        module,
        edits: Edits::new(module),
        bound: module.bound,
        types,
        privates: Vec::new(),
    };
    for function in &module.functions {
        let code: Vec<Instruction> = module.instructions(function.span.clone()).collect();
        let mut outline_all = || {
            let regions = regions(module, &code).filter(|all| {
                all.iter().all(|own| own.call.words.len() > 6 && own.close.words.len() > 5)
            })?;
            let is_in_region = |own: &&Instruction| {
                regions
                    .get(regions.partition_point(|region| region.merge.at <= own.at))
                    .is_some_and(|region| region.open.at <= own.at)
            };
            let outside = code.iter().filter(|own| !regions.is_empty() && !is_in_region(own));
            let shared = outside.flat_map(|own| own.operand_ids()).collect();
            regions.iter().try_for_each(|region| outliner.outline(function, region, &shared))
        };
        outline_all().ok_or_else(|| {
            Error::input(format!(
                "`{}` has an operator whose marks an optimiser has taken apart",
                module.function_name(function.id)
            ))
            .with_help("compile without optimisation, link, and then run spirv-opt on the result")
        })?;
    }
    let Outliner { mut edits, bound, privates, .. } = outliner;
    for entry in module.entry_points.iter().filter(|_| module.minor >= FULL_INTERFACE_MINOR) {
        edits.replace(
            entry.instruction,
            encode(Op::EntryPoint, [entry.instruction.from(1), &privates].concat()),
        );
    }
    let mut words = edits.finish();
    words[3] = bound;
    Ok((bound > module.bound).then_some(words))
}
