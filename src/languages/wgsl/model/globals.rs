//! Reads a whole source: what is declared outside functions, in the order of need, and then each function.

use super::{
    lowering::{Jumps, Lowering, Named, Signature, View},
    names::BUILTINS,
    skeleton::{Skeleton, storage_class},
    types::{Layout, Space, Struct, Ty},
    uses::Model,
    value::{Held, Value},
};
use crate::{
    analysis::UNKNOWN_SET,
    error::Result,
    find::Lacking,
    languages::wgsl::syntax::{Declaration, Expression, Function, Item, Tree, Variable},
    module::encode,
    options::{Format, Options},
};
use petgraph::{algo::toposort, graph::DiGraph};
use rustc_hash::FxHashMap;
use spirv_group_builtins::{
    Id,
    spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass},
};
use std::rc::Rc;

/// In the order of `Tree::STAGES`.
const MODELS: [ExecutionModel; 9] = {
    use ExecutionModel::*;
    [
        GLCompute,
        Fragment,
        Vertex,
        TaskEXT,
        MeshEXT,
        RayGenerationKHR,
        AnyHitKHR,
        ClosestHitKHR,
        MissKHR,
    ]
};

const IDS: [(&str, BuiltIn); 6] = [
    ("local_invocation_id", BuiltIn::LocalInvocationId),
    ("local_invocation_index", BuiltIn::LocalInvocationIndex),
    ("global_invocation_id", BuiltIn::GlobalInvocationId),
    ("workgroup_id", BuiltIn::WorkgroupId),
    ("workgroup_index", BuiltIn::WorkgroupId),
    ("num_workgroups", BuiltIn::NumWorkgroups),
];

pub fn model<'a>(tree: &'a Tree<'a>, options: &'a Options, view: View) -> Result<Model<'a>> {
    let mut lowering = Lowering::new(tree, options, view)?;
    tree.functions()
        .try_for_each(|(declaration, function)| lowering.define(declaration, function))?;
    Ok(Model { words: lowering.out.finish(), ..lowering.model })
}

/// Each override's name, and its type as WGSL spells it.
pub fn override_types<'a>(
    tree: &'a Tree<'a>,
    options: &'a Options,
) -> Result<FxHashMap<&'a str, String>> {
    let lowering = Lowering::new(tree, options, View::Linker)?;
    let typed = |name| {
        if let Named::Value(value) = lowering.lookup(name)? {
            Some((name, value.ty.to_string()))
        } else {
            None
        }
    };
    Ok(tree.variables("override").filter_map(|own| typed(tree.text.word(own.name))).collect())
}

/// The declarations but functions, each after those that it names.
fn in_order<'a>(tree: &'a Tree<'a>) -> Result<Vec<&'a Declaration>> {
    let (mut graph, mut nodes) = (DiGraph::<&Declaration, ()>::new(), FxHashMap::default());
    for own in &tree.declarations {
        let name = tree.text.word(own.name);
        if nodes.insert(name, graph.add_node(own)).is_some() {
            return Err(tree.text.invalid(own.name, format!("`{name}` is declared twice")));
        }
    }
    let is_function = |own: &Declaration| matches!(own.item, Item::Function(_));
    for own in tree.declarations.iter().filter(|own| !is_function(own)) {
        let needs = own.mentions.iter().filter_map(|name| nodes.get(tree.text.word(*name)));
        needs.for_each(|need| _ = graph.add_edge(*need, nodes[tree.text.word(own.name)], ()));
    }
    let order = toposort(&graph, None).map_err(|cycle| {
        let name = graph[cycle.node_id()].name;
        tree.text.invalid(name, format!("`{}` depends on itself", tree.text.word(name)))
    })?;
    Ok(order.into_iter().map(|node| graph[node]).filter(|own| !is_function(own)).collect())
}

impl<'a> Lowering<'a> {
    fn new(tree: &'a Tree<'a>, options: &'a Options, view: View) -> Result<Self> {
        let mut out = Skeleton::new(view == View::Linker);
        let [file, first, second] = [(); 3].map(|()| out.fresh());
        out.say(Op::String, &[file.0], tree.text.origin.name);
        out.say(Op::ExtInstImport, &[first.0], "GLSL.std.450");
        out.say(Op::ExtInstImport, &[second.0], UNKNOWN_SET);
        out.capabilities.extend(
            tree.extensions("enable").any(|name| name == "f16").then_some(Capability::Float16),
        );
        let is_known = |name: &str| matches!(name, "f16" | "subgroups");
        let mut this = Self {
            tree,
            options,
            view,
            lacking: Lacking::new(options, None),
            is_extended: !tree
                .extensions("enable")
                .chain(tree.extensions("requires"))
                .all(is_known),
            out,
            model: Model::default(),
            file,
            standard_set: first,
            unknown_set: second,
            globals: FxHashMap::default(),
            locals: FxHashMap::default(),
            declared: vec![],
            function: None,
            label: Id(0),
            jumps: Jumps::default(),
            stubs: FxHashMap::default(),
        };
        for declaration in in_order(tree)? {
            let named = match &declaration.item {
                Item::Variable(variable) => this.global(variable)?,
                Item::Struct(members) => Named::Type(this.structure(declaration.name, members)?),
                Item::Function(_) => continue,
            };
            this.globals.insert(this.word(declaration.name), named);
        }
        for (declaration, function) in tree.functions() {
            let signature = Signature {
                id: this.out.fresh(),
                declaration,
                is_stub: tree.is_stub(declaration),
                parameters: function
                    .parameters
                    .iter()
                    .map(|own| this.initial(own).map(|value| value.ty))
                    .collect::<Result<_>>()?,
                result: function.result.as_ref().map(|ty| this.ty(ty)).transpose()?,
            };
            this.globals.insert(this.word(declaration.name), Named::Function(signature.into()));
        }
        Ok(this)
    }

    fn global(&mut self, variable: &Variable) -> Result<Named<'a>> {
        if let ("alias", Some(ty)) = (variable.keyword, &variable.value) {
            return self.ty(ty).map(Named::Type);
        }
        let mut value = self.initial(variable)?;
        match variable.keyword {
            "override" => {
                value.known = value.known.filter(|_| variable.value.is_some());
                // Any other output has each override at its default.
                if self.options.emit == Format::Wgsl || value.known.is_none() {
                    value.held =
                        Held::Open(self.out.open_constant(&value.ty, value.known.as_ref()));
                }
            }
            "var" => {
                let (space, ty) = (
                    self.space(variable.template.first(), variable.template.get(1)),
                    self.out.ty(&value.ty),
                );
                let name = self.word(variable.name);
                let pointer = match space {
                    Space::Workgroup if self.options.scratch_in.as_deref() == Some(name) => {
                        self.model.lent = Some(value.ty.to_string());
                        let pointer = self.out.variable(storage_class(space), ty);
                        self.out.say(Op::Name, &[pointer.0], name);
                        pointer
                    }
                    Space::Workgroup => self.out.shared_variable(name, &value.ty),
                    _ => self.out.variable(storage_class(space), ty),
                };
                let capability =
                    match variable.template.first().map(|own| self.word(own.tokens.start)) {
                        Some("storage") => Some(Capability::StorageBuffer16BitAccess),
                        Some("uniform") => Some(Capability::UniformAndStorageBuffer16BitAccess),
                        _ => None,
                    };
                self.out.capabilities.extend(capability.filter(|_| value.ty.has_halves()));
                value = Value::reference(value.ty, pointer, space);
            }
            _ => {}
        }
        Ok(Named::Value(value))
    }

    /// The value of a member's `@size` or `@align`.
    fn measure(&mut self, member: &Variable, name: &str) -> Result<Option<u32>> {
        let Some(argument) =
            self.tree.attribute(&member.attributes, name).and_then(|own| own.arguments.first())
        else {
            return Ok(None);
        };
        let value = self.value(argument)?.fixed().filter(|value| *value > 0);
        let cause = || {
            self.tree
                .text
                .error(member.name, format!("the linker cannot work out this @{name}"))
                .with_help("write it as a number")
        };
        value.map(Some).ok_or_else(cause)
    }

    fn structure(&mut self, name: usize, fields: &[Variable]) -> Result<Ty> {
        let (mut members, mut layout) = (Vec::new(), Layout { size: 0, align: 1 });
        for field in fields {
            let ty = self.initial(field)?.ty;
            let align = self.measure(field, "align")?.unwrap_or(ty.layout().align);
            let size = self.measure(field, "size")?.unwrap_or(ty.layout().size);
            layout = Layout {
                size: Layout { align, ..layout }.stride().saturating_add(size),
                align: align.max(layout.align),
            };
            members.push((self.word(field.name).to_owned(), ty));
        }
        let own = Struct {
            name: self.word(name).to_owned(),
            layout: Layout { size: layout.stride(), ..layout },
            depth: 1 + members.iter().map(|(_, ty)| ty.depth()).max().unwrap_or(0),
            has_halves: members.iter().any(|(_, ty)| ty.has_halves()),
            members,
        };
        self.within_depth(Ty::Struct(own.into()), name)
    }

    /// An entry point's parameter, or a member of one.
    fn input(&mut self, variable: &Variable, ty: &Ty, (entry, parent): (usize, &str)) -> Value {
        let path = format!("{parent}{}", self.word(variable.name));
        if let Ty::Struct(own) = ty {
            let declared =
                self.tree.declarations.iter().find(|other| self.word(other.name) == own.name);
            if let Some(Item::Struct(fields)) = declared.map(|own| &own.item) {
                let members = fields
                    .iter()
                    .zip(&own.members)
                    .map(|(field, (_, ty))| self.input(field, ty, (entry, &format!("{path}."))))
                    .collect();
                return self.construct(ty, members);
            }
        }
        let name = self.tree.builtin(variable);
        self.model.inputs.extend(name.map(|name| ((entry, name.to_owned()), path)));
        if BUILTINS.iter().any(|(own, _)| Some(*own) == name) {
            self.model.uses_subgroups = true;
            self.out.capabilities.insert(Capability::GroupNonUniform);
        }
        let is_followed = |own: &str| self.view == View::Linker || !own.contains("invocation");
        let builtin =
            IDS.into_iter().chain(BUILTINS).find(|(own, _)| Some(*own) == name && is_followed(own));
        let pointee = self.out.ty(ty);
        let pointer = self.out.variable(StorageClass::Input, pointee);
        builtin.inspect(|(_, builtin)| {
            self.out.decorate(pointer, Decoration::BuiltIn, *builtin as u32)
        });
        Value::computed(ty, self.out.instruction(Op::Load, ty, &[pointer.0]))
    }

    fn workgroup_size(&mut self, function: Id, extents: &[Expression], token: usize) -> Result<()> {
        let mut values = self.values(extents)?;
        values.resize(3, Value::word(1));
        let is_positive = |own: &Value| {
            own.held != Held::Constant || own.known.is_none() || own.fixed() > Some(0)
        };
        let product =
            values.iter().try_fold(1u32, |all, own| all.checked_mul(own.fixed().unwrap_or(1)));
        if extents.is_empty() || product.is_none() || !values.iter().all(is_positive) {
            return Err(self
                .tree
                .text
                .invalid(token, format!("`{}` has no usable @workgroup_size", self.word(token))));
        }
        let (op, mode, operands): (_, _, Vec<u32>) = match values.iter().map(Value::fixed).collect()
        {
            Some(fixed) => (Op::ExecutionMode, ExecutionMode::LocalSize, fixed),
            None => (
                Op::ExecutionModeId,
                ExecutionMode::LocalSizeId,
                values.iter().map(|own| self.opened(own).0).collect(),
            ),
        };
        self.out.preamble.extend(encode(op, [function.0, mode as u32].into_iter().chain(operands)));
        Ok(())
    }

    fn define(&mut self, declaration: &Declaration, function: &Function) -> Result<()> {
        let name = self.word(declaration.name);
        let Some(Named::Function(signature)) = self.lookup(name) else { return Ok(()) };
        let (id, stage) = (signature.id, self.tree.stage(function).map(|at| MODELS[at]));
        self.out.say(Op::Name, &[id.0], name);
        if let Some(stage) = stage {
            self.out.say(Op::EntryPoint, &[stage as u32, id.0], name);
            let size = self.tree.attribute(&function.attributes, "workgroup_size");
            if matches!(
                stage,
                ExecutionModel::GLCompute | ExecutionModel::TaskEXT | ExecutionModel::MeshEXT
            ) {
                self.workgroup_size(id, size.map_or(&[], |own| &own.arguments), declaration.name)?;
            }
        }
        let (result, label) =
            (self.out.ty(signature.result.as_ref().unwrap_or(&Ty::Unknown)), self.out.fresh());
        (self.out.code, self.function) =
            (encode(Op::Function, [result.0, id.0, 0, 0]), Some(Rc::clone(&signature)));
        self.scoped(|this| {
            stage.inspect(|_| this.begin(label));
            for (parameter, ty) in function.parameters.iter().zip(&signature.parameters) {
                let value = if stage.is_some() {
                    this.input(parameter, ty, (declaration.name, ""))
                } else {
                    this.emit(Op::FunctionParameter, ty, &[])
                };
                this.bind(parameter.name, value);
            }
            stage.is_none().then(|| this.begin(label));
            this.block(&function.body)
        })?;
        self.out
            .statement(if signature.result.is_some() { Op::Unreachable } else { Op::Return }, &[]);
        self.out.statement(Op::FunctionEnd, &[]);
        self.out.functions.append(&mut self.out.code);
        Ok(())
    }
}
