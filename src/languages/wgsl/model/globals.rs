//! Reads a whole source: first what is declared outside functions, and then each function's code.

use super::{
    lowering::{Jumps, Lowering, Named, Signature, View},
    skeleton::{Skeleton, storage_class},
    types::{Layout, Space, Struct, Ty},
    uses::Model,
    value::{Held, Value},
};
use crate::{
    analysis::UNKNOWN_SET,
    error::Result,
    find::Lacking,
    languages::wgsl::syntax::{Declaration, Function, Item, Tree, Variable},
    module::encode,
    options::{Format, Options},
};
use petgraph::{algo::toposort, graph::DiGraph};
use rustc_hash::FxHashMap;
use spirv_group_builtins::{
    Id,
    spirv::{Capability, Op},
};
use std::rc::Rc;

pub fn model<'a>(tree: &'a Tree<'a>, options: &'a Options, view: View) -> Result<Model<'a>> {
    let mut lowering = Lowering::new(tree, options, view);
    lowering.declare_all()?;
    for (declaration, function) in tree.functions() {
        lowering.define(declaration, function)?;
    }
    Ok(Model { words: lowering.out.finish(), ..lowering.model })
}

/// The type of each override as WGSL spells it, by the override's name.
pub fn override_types<'a>(
    tree: &'a Tree<'a>,
    options: &'a Options,
) -> Result<FxHashMap<&'a str, String>> {
    let mut lowering = Lowering::new(tree, options, View::Linker);
    lowering.declare_all()?;
    let mut types = FxHashMap::default();
    for variable in tree.variables("override") {
        let name = tree.text.word(variable.name);
        if let Some(Named::Value(value)) = lowering.lookup(name) {
            types.insert(name, value.ty.to_string());
        }
    }
    Ok(types)
}

/// The declarations other than functions, each after those that it names. WGSL allows any order.
fn in_dependency_order<'a>(tree: &'a Tree<'a>) -> Result<Vec<&'a Declaration>> {
    let text = &tree.text;
    let mut graph = DiGraph::<&Declaration, ()>::new();
    let mut nodes = FxHashMap::default();
    for declaration in &tree.declarations {
        let name = text.word(declaration.name);
        if nodes.insert(name, graph.add_node(declaration)).is_some() {
            return Err(text.invalid(declaration.name, format!("`{name}` is declared twice")));
        }
    }
    let is_wanted = |declaration: &&Declaration| !matches!(declaration.item, Item::Function(_));
    for declaration in tree.declarations.iter().filter(is_wanted) {
        let user = nodes[text.word(declaration.name)];
        for used in declaration.mentions.iter().filter_map(|name| nodes.get(text.word(*name))) {
            graph.add_edge(*used, user, ());
        }
    }
    let order = toposort(&graph, None).map_err(|cycle| {
        let name = graph[cycle.node_id()].name;
        text.invalid(name, format!("`{}` depends on itself", text.word(name)))
    })?;
    Ok(order.into_iter().map(|node| graph[node]).filter(is_wanted).collect())
}

impl<'a> Lowering<'a> {
    fn new(tree: &'a Tree<'a>, options: &'a Options, view: View) -> Self {
        let mut out = Skeleton::new(view == View::Linker);
        let file = out.fresh();
        let standard_set = out.fresh();
        let unknown_set = out.fresh();
        out.say(Op::String, &[file.0], tree.text.origin.name);
        out.say(Op::ExtInstImport, &[standard_set.0], "GLSL.std.450");
        out.say(Op::ExtInstImport, &[unknown_set.0], UNKNOWN_SET);
        if tree.extensions("enable").any(|name| name == "f16") {
            out.capabilities.insert(Capability::Float16);
        }
        let mut extensions = tree.extensions("enable").chain(tree.extensions("requires"));
        Self {
            tree,
            options,
            view,
            lacking: Lacking::new(options, None),
            is_extended: extensions.any(|name| !matches!(name, "f16" | "subgroups")),
            out,
            model: Model::default(),
            file,
            standard_set,
            unknown_set,
            globals: FxHashMap::default(),
            locals: FxHashMap::default(),
            declared: vec![],
            function: None,
            label: Id(0),
            jumps: Jumps::default(),
            stubs: FxHashMap::default(),
        }
    }

    /// Brings every module-scope name into scope. Functions come last, since their signatures name types.
    fn declare_all(&mut self) -> Result<()> {
        let tree = self.tree;
        for declaration in in_dependency_order(tree)? {
            let named = match &declaration.item {
                Item::Variable(variable) => self.global(variable)?,
                Item::Struct(members) => Named::Type(self.structure(declaration.name, members)?),
                Item::Function(_) => continue,
            };
            self.globals.insert(self.word(declaration.name), named);
        }
        for (declaration, function) in tree.functions() {
            let id = self.out.fresh();
            let mut parameters = Vec::new();
            for parameter in &function.parameters {
                parameters.push(self.initial(parameter)?.ty);
            }
            let result = function.result.as_ref().map(|ty| self.ty(ty)).transpose()?;
            let is_stub = tree.is_stub(declaration);
            let signature = Signature { id, declaration, is_stub, parameters, result };
            self.globals.insert(self.word(declaration.name), Named::Function(signature.into()));
        }
        Ok(())
    }

    /// Reads a module-scope `alias`, `const`, `override` or `var`.
    fn global(&mut self, variable: &Variable) -> Result<Named<'a>> {
        if let ("alias", Some(ty)) = (variable.keyword, &variable.value) {
            return self.ty(ty).map(Named::Type);
        }
        let mut value = self.initial(variable)?;
        if variable.keyword == "var" {
            value = self.global_variable(variable, value.ty);
        } else if variable.keyword == "override" {
            if variable.value.is_none() {
                value.known = None;
            }
            // In WGSL output the host may set it. Any other output fixes it at its default.
            if self.options.emit == Format::Wgsl || value.known.is_none() {
                value.held = Held::Open(self.out.open_constant(&value.ty, value.known.as_ref()));
            }
        }
        Ok(Named::Value(value))
    }

    fn global_variable(&mut self, variable: &Variable, ty: Ty) -> Value {
        let name = self.word(variable.name);
        let space = self.space(variable.template.first(), variable.template.get(1));
        let is_lent = space == Space::Workgroup && self.options.scratch_in.as_deref() == Some(name);
        let type_id = self.out.ty(&ty);
        // The planner needs only the size of a shared variable, unless it is to hold scratch.
        let pointer = if space == Space::Workgroup && !is_lent {
            self.out.shared_variable(name, &ty)
        } else {
            self.out.variable(storage_class(space), type_id)
        };
        if is_lent {
            self.model.lent = Some(ty.to_string());
            self.out.say(Op::Name, &[pointer.0], name);
        }
        // The report lists the device features that halves in buffers need.
        let capability = match variable.template.first().map(|space| self.word(space.tokens.start))
        {
            Some("storage") => Some(Capability::StorageBuffer16BitAccess),
            Some("uniform") => Some(Capability::UniformAndStorageBuffer16BitAccess),
            _ => None,
        };
        self.out.capabilities.extend(capability.filter(|_| ty.has_halves()));
        Value::reference(ty, pointer, space)
    }

    /// The value of a member's `@size` or `@align`, if it has that attribute.
    fn layout_attribute(&mut self, member: &Variable, name: &str) -> Result<Option<u32>> {
        let attribute = self.tree.attribute(&member.attributes, name);
        let Some(argument) = attribute.and_then(|attribute| attribute.arguments.first()) else {
            return Ok(None);
        };
        match self.value(argument)?.fixed() {
            Some(bytes @ 1..) => Ok(Some(bytes)),
            _ => {
                let cause = format!("the linker cannot work out this @{name}");
                Err(self.tree.text.error(member.name, cause).with_help("write it as a number"))
            }
        }
    }

    fn structure(&mut self, name: usize, fields: &[Variable]) -> Result<Ty> {
        let mut members = Vec::new();
        let mut layout = Layout { size: 0, align: 1 };
        for field in fields {
            let ty = self.initial(field)?.ty;
            let align = self.layout_attribute(field, "align")?.unwrap_or(ty.layout().align);
            let size = self.layout_attribute(field, "size")?.unwrap_or(ty.layout().size);
            let offset = Layout { size: layout.size, align }.stride();
            layout = Layout { size: offset.saturating_add(size), align: align.max(layout.align) };
            members.push((self.word(field.name).to_owned(), ty));
        }
        let structure = Struct {
            name: self.word(name).to_owned(),
            layout: Layout { size: layout.stride(), ..layout },
            depth: 1 + members.iter().map(|(_, ty)| ty.depth()).max().unwrap_or(0),
            has_halves: members.iter().any(|(_, ty)| ty.has_halves()),
            members,
        };
        self.within_depth(Ty::Struct(structure.into()), name)
    }

    /// Writes one function's code to the skeleton.
    fn define(&mut self, declaration: &Declaration, function: &Function) -> Result<()> {
        let name = self.word(declaration.name);
        let Some(Named::Function(signature)) = self.lookup(name) else { return Ok(()) };
        let id = signature.id;
        let stage = self.tree.stage(function);
        self.out.say(Op::Name, &[id.0], name);
        if let Some(stage) = stage {
            self.declare_entry_point(id, stage, declaration, function)?;
        }

        let result_type = self.out.ty(signature.result.as_ref().unwrap_or(&Ty::Unknown));
        let first_block = self.out.fresh();
        self.out.code = encode(Op::Function, [result_type.0, id.0, 0, 0]);
        self.function = Some(Rc::clone(&signature));
        self.scoped(|this| {
            let parameters = function.parameters.iter().zip(&signature.parameters);
            // In SPIR-V an entry point has no parameters. It loads its inputs in its first block.
            if stage.is_some() {
                this.begin(first_block);
                for (parameter, ty) in parameters {
                    let value =
                        this.input(declaration.name, this.word(parameter.name), parameter, ty);
                    this.bind(parameter.name, value);
                }
            } else {
                for (parameter, ty) in parameters {
                    let value = this.emit(Op::FunctionParameter, ty, &[]);
                    this.bind(parameter.name, value);
                }
                this.begin(first_block);
            }
            this.block(&function.body)
        })?;
        // A function with a result has returned on every path that can be taken.
        let last = if signature.result.is_some() { Op::Unreachable } else { Op::Return };
        self.out.statement(last, &[]);
        self.out.statement(Op::FunctionEnd, &[]);
        self.out.functions.append(&mut self.out.code);
        Ok(())
    }
}
