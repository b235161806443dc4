//! Checks a request's source by itself, and finds its functions, types and bindings.

use crate::{
    error::{Error, Result},
    languages::wgsl::{
        syntax::{Item, Origin, Text, Tree, parse},
        validator, with_causes,
    },
    options::Options,
};
use naga::{
    AddressSpace, ArraySize, Handle, ScalarKind, StorageAccess, TypeInner,
    common::wgsl::TypeContext,
    valid::{GlobalUse, ModuleInfo},
};
use spirv_group_algorithms::{
    Access, Element, Request, Resource, ResourceKind,
    for_linker::{Layout, Scalar, Signature, Source, Variable},
};
use std::collections::BTreeMap;

/// The plan's own buffers are in group 0.
const USER_GROUP: u32 = 1;
/// Kernels hold whole elements in registers, so a larger one is better moved by its index.
const MAX_ELEMENT_BYTES: u32 = 512;
/// With a type's name after it, this names a variable that is added to learn the type's layout.
const PROBE: &str = "spirv_group_probe_";

/// The built-in functions that involve other invocations start with one of these.
const SHARED_OPERATIONS: [&str; 8] =
    ["dpdx", "dpdy", "fwidth", "quad", "subgroup", "workgroup", "storageBarrier", "textureBarrier"];

/// A request's source, which is empty if it has none.
pub struct UserSource<'a> {
    pub origin: Origin<'a>,
    pub facts: Source,
    tree: Tree<'a>,
    module: naga::Module,
    info: ModuleInfo,
}

impl<'a> UserSource<'a> {
    pub fn read(request: &'a Request) -> Result<Self> {
        let text = request.source.as_deref().unwrap_or_default().trim_start_matches('\u{feff}');
        let origin = Origin { name: "the source", source: text };
        let tree = parse(text, origin)?;

        let kinds = [("Element", Some(request.element)), ("Value", request.values)];
        let wanted = kinds.into_iter().filter(|(_, kind)| *kind == Some(Element::Struct));
        let types: Vec<&str> =
            wanted.map(|(name, _)| name).filter(|name| name_token(&tree, name).is_some()).collect();
        let probes: String =
            types.iter().map(|name| format!("\nvar<private> {PROBE}{name}: {name};")).collect();
        // The source goes first without the probes, so that its own faults are reported as they are.
        let (mut module, mut info) = check_with_naga(text, origin)?;
        if let Some(name) = types.first() {
            (module, info) = check_with_naga(&format!("{text}{probes}"), origin).map_err(|_| {
                error_at(&tree, name, "an element must be a type of fixed size, with no atomics")
            })?;
        }

        let functions = module.functions.iter().filter_map(|(_, function)| function.name.clone());
        let facts = Source { functions: functions.collect(), types: BTreeMap::new() };
        let mut source = Self { origin, facts, tree, module, info };
        for name in types {
            let layout = source.layout_of(name)?;
            source.facts.types.insert(name.to_owned(), layout);
        }
        Ok(source)
    }

    /// A kernel takes only the overrides that it uses, so none would notice a misspelt one.
    pub fn check_overrides(&self, options: &Options) -> Result<()> {
        let declared = self.tree.variables("override");
        let names: Vec<&str> = declared.map(|it| self.tree.text.word(it.name)).collect();
        match options.overrides.keys().find(|name| !names.contains(&name.as_str())) {
            Some(name) => {
                Err(Error::target(format!("the source has no override `{name}`; it has {names:?}")))
            }
            None => Ok(()),
        }
    }

    /// Checks that a function which the kernels call is declared, with the right types.
    pub fn check(&self, wanted: &Signature) -> Result<()> {
        let Signature { name, parameters, result } = wanted;
        let spelt = format!("fn {name}({}) -> {result}", parameters.join(", "));
        let mut functions = self.module.functions.iter().map(|(_, function)| function);
        let Some(function) = functions.find(|function| function.name.as_deref() == Some(name))
        else {
            return Err(Error::input(format!("the source must declare `{spelt}`")));
        };
        let found_parameters = function.arguments.iter().map(|argument| self.spell(argument.ty));
        let found_result = function.result.as_ref().map(|result| self.spell(result.ty));
        if found_parameters.eq(parameters.iter().cloned()) && found_result.as_ref() == Some(result)
        {
            return Ok(());
        }
        Err(error_at(&self.tree, name, &format!("this plan needs `{spelt}`")))
    }

    /// Checks what is valid in a shader of the user's own, but not in the declarations that a kernel uses.
    pub fn check_used(&self, used: &BTreeMap<String, String>, options: &Options) -> Result<()> {
        let text = &self.tree.text;
        for declaration in &self.tree.declarations {
            let name = text.word(declaration.name);
            if !used.contains_key(name) {
                continue;
            }
            if let Item::Variable(variable) = &declaration.item
                && variable.keyword == "override"
                && variable.value.is_none()
                && !options.overrides.contains_key(name)
            {
                let cause = format!("the override `{name}` has no value");
                let help = "give it a default, or pass --override NAME=VALUE";
                return Err(text.error(declaration.name, cause).with_help(help));
            }
            let mut tokens = declaration.tokens.clone();
            if let Some(token) = tokens.find(|token| self.involves_others(*token)) {
                let word = text.word(token);
                let cause = format!(
                    "`{word}` cannot be used here: a source's functions work on one element at a time"
                );
                return Err(text.error(token, cause));
            }
        }
        Ok(())
    }

    /// Whether a token is `discard`, the address space `workgroup`, or a call of a shared operation.
    fn involves_others(&self, token: usize) -> bool {
        let text = &self.tree.text;
        let word = text.word(token);
        let next = text.word(token + 1);
        let is_shared = SHARED_OPERATIONS.iter().any(|start| word.starts_with(start));
        let is_built_in_call = is_shared && next == "(" && name_token(&self.tree, word).is_none();
        word == "discard" || (word == "workgroup" && next == ">") || is_built_in_call
    }

    /// The bindings among the declarations that a kernel uses, in the order of their numbers.
    pub fn resources(&self, used: &BTreeMap<String, String>) -> Result<Vec<Resource>> {
        let is_used = |name: &Option<String>| name.as_ref().is_some_and(|it| used.contains_key(it));
        let mut resources = BTreeMap::new();
        for (handle, variable) in self.module.global_variables.iter() {
            let (Some(name), Some(place)) = (&variable.name, variable.binding) else { continue };
            if !used.contains_key(name) {
                continue;
            }
            let refuse = |cause: &str| error_at(&self.tree, name, &format!("`{name}` {cause}"));
            if place.group != USER_GROUP {
                let cause =
                    format!("is in group {}, and a source's bindings go in group 1", place.group);
                return Err(refuse(&cause).with_help("write @group(1)"));
            }
            let (kind, access) = match variable.space {
                AddressSpace::Uniform => (ResourceKind::Uniform, Access::Read),
                AddressSpace::Storage { access } if access.contains(StorageAccess::STORE) => {
                    (ResourceKind::Storage, Access::ReadWrite)
                }
                AddressSpace::Storage { .. } => (ResourceKind::Storage, Access::Read),
                _ => return Err(refuse("is not a buffer, and a plan binds only buffers")),
            };
            let mut callers = self.module.functions.iter().filter(|(_, it)| is_used(&it.name));
            if callers.any(|(function, _)| self.info[function][handle].contains(GlobalUse::WRITE)) {
                return Err(refuse(
                    "is written, but a source's functions may run more than once for an element",
                )
                .with_help("only read it here, and write it in a pass of your own"));
            }

            let ty = &self.module.types[variable.ty].inner;
            let is_array = ty.is_dynamically_sized(&self.module.types);
            let bytes = ty.size(self.module.to_ctx()).into();
            let resource = Variable { name: name.clone(), access, is_array };
            let resource = resource.into_resource(place.binding, kind, bytes);
            if let Some(other) = resources.insert(place.binding, resource) {
                return Err(refuse(&format!("has the same binding as `{}`", other.name)));
            }
        }
        Ok(resources.into_values().collect())
    }

    fn spell(&self, ty: Handle<naga::Type>) -> String {
        self.module.to_ctx().type_to_string(ty)
    }

    fn layout_of(&self, name: &str) -> Result<Layout> {
        let refuse = |cause: &str| error_at(&self.tree, name, &format!("`{name}` {cause}"));
        let probe_name = format!("{PROBE}{name}");
        let mut variables = self.module.global_variables.iter().map(|(_, variable)| variable);
        let probe = variables.find(|variable| variable.name.as_ref() == Some(&probe_name));
        let ty = probe.ok_or_else(|| refuse("is not a type"))?.ty;

        let mut layouter = naga::proc::Layouter::default();
        layouter.update(self.module.to_ctx()).map_err(|error| refuse(&error.to_string()))?;
        let stride = layouter[ty].to_stride();
        if stride > MAX_ELEMENT_BYTES {
            return Err(refuse(&format!(
                "has {stride} bytes, past the limit of {MAX_ELEMENT_BYTES}"
            ))
            .with_help("sort or compact the elements' indices"));
        }
        let scalars = self.scalars_of(&self.module.types[ty].inner, "");
        let scalars = scalars.ok_or_else(|| refuse("must be made of u32, i32 and f32"))?;
        Ok(Layout { spelling: self.spell(ty), stride, scalars })
    }

    /// The scalars of a type that `path` leads to. `None` if any is not a 32-bit number.
    fn scalars_of(&self, ty: &TypeInner, path: &str) -> Option<Vec<Scalar>> {
        let indexed = |part: &TypeInner, count: u32| {
            let parts = (0..count).map(|index| self.scalars_of(part, &format!("{path}[{index}]")));
            Some(parts.collect::<Option<Vec<_>>>()?.concat())
        };
        match *ty {
            TypeInner::Scalar(naga::Scalar { kind, width: 4 }) => {
                let ty = match kind {
                    ScalarKind::Uint => "u32",
                    ScalarKind::Sint => "i32",
                    ScalarKind::Float => "f32",
                    _ => return None,
                };
                Some(vec![Scalar { path: path.to_owned(), ty }])
            }
            TypeInner::Vector { size, scalar } => indexed(&TypeInner::Scalar(scalar), size as u32),
            TypeInner::Matrix { columns, rows, scalar } => {
                indexed(&TypeInner::Vector { size: rows, scalar }, columns as u32)
            }
            TypeInner::Array { base, size: ArraySize::Constant(count), .. } => {
                indexed(&self.module.types[base].inner, count.get())
            }
            TypeInner::Struct { ref members, .. } => {
                let parts = members.iter().map(|member| {
                    let path = format!("{path}.{}", member.name.as_ref()?);
                    self.scalars_of(&self.module.types[member.ty].inner, &path)
                });
                Some(parts.collect::<Option<Vec<_>>>()?.concat())
            }
            _ => None,
        }
    }
}

fn name_token(tree: &Tree, name: &str) -> Option<usize> {
    let mut names = tree.declarations.iter().map(|declaration| declaration.name);
    names.find(|token| tree.text.word(*token) == name)
}

/// An error that quotes the line where a name is declared.
fn error_at(tree: &Tree, name: &str, cause: &str) -> Error {
    tree.text.error(name_token(tree, name).unwrap_or_default(), cause)
}

/// No compiler of the user's sees the source before the plan runs, so it is checked in full here.
fn check_with_naga(text: &str, origin: Origin) -> Result<(naga::Module, ModuleInfo)> {
    let invalid = |span: Option<naga::Span>, cause: &str| {
        let Some(bytes) = span.and_then(naga::Span::to_range) else {
            return Error::input(format!("{}: {cause}", origin.name));
        };
        let line = Text::new(text, origin).line_at(bytes.start);
        Error::input(origin.explain(line, cause)).at(origin.place(line))
    };
    let module = naga::front::wgsl::parse_str(text)
        .map_err(|error| invalid(error.labels().next().map(|(span, _)| span), error.message()))?;
    let info = validator().validate(&module).map_err(|error| {
        invalid(error.spans().last().map(|(span, _)| *span), &with_causes(&error))
    })?;
    Ok((module, info))
}
