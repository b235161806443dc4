//! A library module for stock linkers: one exported wrapper per symbol, linked like any module.

use crate::{
    error::{Error, ErrorKind},
    link::link,
    module::SUBGROUP_MINOR,
    options::{Options, Route},
    pipeline::Linked,
    symbols::{self, Symbol},
};
use rspirv::{binary::Assemble, dr};
use spirv_group_builtins::{
    Class, Collective, Model, Reach, Request, Scalar, Type,
    spirv::{
        AddressingModel, Capability, Decoration, FunctionControl, LinkageType, MemoryModel,
        StorageClass,
    },
};
use spirv_group_mangling::CType;
use std::collections::BTreeSet;

/// The modules that a library can be linked with. Stock linkers require an exact match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LibraryKind {
    /// Shaders with the GLSL450 memory model.
    Shader,
    /// Shaders with the Vulkan memory model.
    ShaderVulkanMemoryModel,
    /// Kernels with 32-bit addresses.
    Kernel32,
    /// Kernels with 64-bit addresses.
    Kernel64,
}

impl LibraryKind {
    fn model(self) -> Model {
        match self {
            Self::Shader | Self::ShaderVulkanMemoryModel => Model::Shader,
            Self::Kernel32 | Self::Kernel64 => Model::Kernel,
        }
    }
}

/// Builds a module that exports `symbols`, or with none given, all that the target allows.
///
/// It has the newest SPIR-V version that [`Target::env`](crate::Target::env) takes. With no `kind`,
/// Vulkan and OpenGL get [`LibraryKind::Shader`], and others [`LibraryKind::Kernel64`].
///
/// # Errors
///
/// If the target has no environment, or cannot serve one of the symbols.
pub fn library(
    symbols: &[Symbol],
    kind: Option<LibraryKind>,
    options: &Options,
) -> Result<Linked, Error> {
    options.target.check()?;
    let env =
        options.target.env.ok_or_else(|| Error::target("a library needs a target environment"))?;
    let kind =
        kind.unwrap_or(if env.is_graphics() { LibraryKind::Shader } else { LibraryKind::Kernel64 });
    if if kind.model() == Model::Kernel { env.is_graphics() } else { env.is_opencl() } {
        return Err(Error::target(format!("{env} does not run {:?} modules", kind.model())));
    }
    let (mut all, mut obstacles) = (Vec::new(), Vec::new());
    if symbols.is_empty() {
        for symbol in symbols::symbols() {
            match obstacle(&symbol, kind.model(), env.minor, options) {
                Some(remedy) => obstacles.push(remedy),
                None => all.push(symbol),
            }
        }
    }
    let words = wrappers(if symbols.is_empty() { &all } else { symbols }, kind, env.minor)
        .map_err(|error| {
            Error::new(ErrorKind::Linker, format!("cannot build the library: {error}"))
        })?;

    // Graphics environments forbid Linkage: only the module that a stock linker makes can meet them.
    let mut options = options.clone();
    if env.is_graphics() {
        options.target.env = Some(format!("spv1.{}", env.minor).parse()?);
    }
    let mut linked = link(&words, &options)?;
    if let Some(remedy) = obstacles.first() {
        let count = obstacles.len();
        linked.report.notes.push(format!(
            "left out {count} symbols that the target cannot serve; for more, {remedy}"
        ));
    }
    Ok(linked)
}

/// What it would take for the target to serve a symbol, if it cannot.
fn obstacle(symbol: &Symbol, model: Model, minor: u8, options: &Options) -> Option<&'static str> {
    let (symbol, target) = (&symbol.inner, &options.target);
    let types = symbol.signature.parameters.iter().filter_map(CType::ty);
    let mut features = types.filter(|ty| !ty.scalar.is_plain()).map(|ty| match ty.scalar.class() {
        Class::Float => format!("shaderFloat{}", ty.scalar.bits()),
        _ => format!("shaderInt{}", ty.scalar.bits()),
    });
    let scopes =
        symbol.kind.scopes().iter().filter(|scope| symbol.scope.is_none_or(|s| s == **scope));
    let refusal = |&scope| {
        let route = Route { uses_subgroups: minor >= SUBGROUP_MINOR, ..Route::default() };
        let config = options.config(model, minor, &route, scope);
        let operations =
            symbol.operation.as_ref().map_or(symbol.kind.operations(), std::slice::from_ref);
        operations.iter().find_map(|&operation| {
            let request = Request::new(Collective::new(symbol.kind, scope, operation, symbol.ty));
            spirv_group_builtins::why_unsupported(
                &config,
                &Request { reach: Reach::of(symbol.kind), ..request },
            )
        })
    };
    if features.any(|feature| target.lacks(&feature)) {
        return Some("use a device that has every type");
    }
    scopes.into_iter().find_map(refusal).map(|why| why.remedy())
}

struct Writer {
    b: dr::Builder,
    model: Model,
    capabilities: BTreeSet<Capability>,
}

impl Writer {
    /// Integers are unsigned, as in every Kernel.
    fn ty(&mut self, named: &CType) -> u32 {
        let ty = named.ty().unwrap_or(Type::WORD);
        self.capabilities.extend(ty.scalar.capability());
        let scalar = match (ty.scalar, ty.scalar.class()) {
            (Scalar::Bool, _) => self.b.type_bool(),
            (_, Class::Float) => self.b.type_float(ty.scalar.bits(), None),
            _ => self.b.type_int(ty.scalar.bits(), 0),
        };
        if ty.components > 4 {
            self.capabilities.insert(Capability::Vector16);
        }
        match (named, ty.components) {
            (_, 1) => scalar,
            (CType::Number(..), size) => self.b.type_vector(scalar, size.into()),
            (CType::Named(_), _) => {
                let pair = self.b.type_struct([scalar, scalar]);
                // C passes and returns structures through pointers.
                if self.model == Model::Kernel {
                    self.b.type_pointer(None, StorageClass::Function, pair)
                } else {
                    pair
                }
            }
        }
    }

    /// Declares the import, or defines the export that calls it.
    fn function(&mut self, symbol: &Symbol, import: Option<u32>) -> Result<u32, dr::Error> {
        let inner = &symbol.inner;
        let mut result = self.ty(&inner.result);
        let mut types: Vec<u32> = inner.signature.parameters.iter().map(|ty| self.ty(ty)).collect();
        let returns_through_pointer =
            self.model == Model::Kernel && matches!(inner.result, CType::Named(_));
        if returns_through_pointer {
            types.insert(0, std::mem::replace(&mut result, self.b.type_void()));
        }
        let b = &mut self.b;
        let signature = b.type_function(result, types.clone());
        let id = b.begin_function(result, None, FunctionControl::NONE, signature)?;
        let linkage = if import.is_some() { LinkageType::Export } else { LinkageType::Import };
        b.decorate(
            id,
            Decoration::LinkageAttributes,
            [symbol.symbol.as_str().into(), linkage.into()],
        );
        let arguments = types.into_iter().map(|ty| b.function_parameter(ty));
        let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
        if let Some(import) = import {
            b.begin_block(None)?;
            let value = b.function_call(result, None, import, arguments)?;
            if returns_through_pointer { b.ret()? } else { b.ret_value(value)? }
        }
        b.end_function()?;
        Ok(id)
    }
}

fn wrappers(symbols: &[Symbol], kind: LibraryKind, minor: u8) -> Result<Vec<u32>, dr::Error> {
    use Capability::{Addresses, Kernel, Linkage, Shader, VulkanMemoryModel};
    let (addressing, memory, capabilities): (_, _, &[_]) = match kind {
        LibraryKind::Shader => (AddressingModel::Logical, MemoryModel::GLSL450, &[Shader, Linkage]),
        LibraryKind::ShaderVulkanMemoryModel => {
            (AddressingModel::Logical, MemoryModel::Vulkan, &[Shader, Linkage, VulkanMemoryModel])
        }
        LibraryKind::Kernel32 => {
            (AddressingModel::Physical32, MemoryModel::OpenCL, &[Kernel, Addresses, Linkage])
        }
        LibraryKind::Kernel64 => {
            (AddressingModel::Physical64, MemoryModel::OpenCL, &[Kernel, Addresses, Linkage])
        }
    };
    let capabilities = capabilities.iter().copied().collect();
    let mut writer = Writer { b: dr::Builder::new(), model: kind.model(), capabilities };
    writer.b.set_version(1, minor);
    writer.b.memory_model(addressing, memory);
    if memory == MemoryModel::Vulkan && minor < 5 {
        writer.b.extension("SPV_KHR_vulkan_memory_model");
    }
    let mut seen = BTreeSet::new();
    let symbols: Vec<&Symbol> =
        symbols.iter().filter(|symbol| seen.insert(&symbol.symbol)).collect();
    let imports = symbols.iter().map(|symbol| writer.function(symbol, None));
    let imports = imports.collect::<Result<Vec<_>, _>>()?;
    for (symbol, import) in symbols.into_iter().zip(imports) {
        writer.function(symbol, Some(import))?;
    }
    writer.capabilities.into_iter().for_each(|capability| writer.b.capability(capability));
    Ok(writer.b.module().assemble())
}
