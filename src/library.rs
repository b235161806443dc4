//! Builds a library module for other linkers, such as spirv-link.
//!
//! It writes a module in which each symbol is an exported function that calls an import of the same
//! name. Linking that module like any other replaces the imports with bodies.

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

/// The kind of module that a library can be linked with. Linkers such as spirv-link require the
/// addressing and memory models to match exactly.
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

    fn addressing_model(self) -> AddressingModel {
        match self {
            Self::Shader | Self::ShaderVulkanMemoryModel => AddressingModel::Logical,
            Self::Kernel32 => AddressingModel::Physical32,
            Self::Kernel64 => AddressingModel::Physical64,
        }
    }

    fn memory_model(self) -> MemoryModel {
        match self {
            Self::Shader => MemoryModel::GLSL450,
            Self::ShaderVulkanMemoryModel => MemoryModel::Vulkan,
            Self::Kernel32 | Self::Kernel64 => MemoryModel::OpenCL,
        }
    }

    /// The capabilities that every library of this kind declares.
    fn capabilities(self) -> BTreeSet<Capability> {
        use Capability::{Addresses, Kernel, Linkage, Shader, VulkanMemoryModel};
        match self {
            Self::Shader => [Shader, Linkage].into(),
            Self::ShaderVulkanMemoryModel => [Shader, Linkage, VulkanMemoryModel].into(),
            Self::Kernel32 | Self::Kernel64 => [Kernel, Addresses, Linkage].into(),
        }
    }
}

/// Before SPIR-V 1.5 the Vulkan memory model needs an extension.
const VULKAN_MEMORY_MODEL_MINOR: u8 = 5;

/// Builds a module that exports `symbols`. If that list is empty, it exports every symbol that the
/// target supports.
///
/// The module has the newest SPIR-V version that [`Target::env`](crate::Target::env) accepts. With
/// no `kind`, Vulkan and OpenGL get [`LibraryKind::Shader`], and other environments get
/// [`LibraryKind::Kernel64`].
///
/// # Errors
///
/// If the target has no environment, or does not support one of the symbols.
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
    let is_wrong_api = match kind.model() {
        Model::Kernel => env.is_graphics(),
        Model::Shader => env.is_opencl(),
    };
    if is_wrong_api {
        return Err(Error::target(format!("{env} does not run {:?} modules", kind.model())));
    }

    let mut exported = symbols.to_vec();
    // This has one remedy for each symbol that is left out.
    let mut remedies = Vec::new();
    if symbols.is_empty() {
        for symbol in symbols::symbols() {
            match remedy_if_unsupported(&symbol, kind.model(), env.minor, options) {
                Some(remedy) => remedies.push(remedy),
                None => exported.push(symbol),
            }
        }
    }
    let words = wrapper_module(&exported, kind, env.minor).map_err(|error| {
        Error::new(ErrorKind::Linker, format!("cannot build the library: {error}"))
    })?;

    // Vulkan and OpenGL forbid the Linkage capability, so only the final module that the other
    // linker makes can meet their rules. The library is validated as plain SPIR-V instead.
    let mut options = options.clone();
    if env.is_graphics() {
        options.target.env = Some(format!("spv1.{}", env.minor).parse()?);
    }
    let mut linked = link(&words, &options)?;
    if let Some(remedy) = remedies.first() {
        let count = remedies.len();
        linked.report.notes.push(format!(
            "left out {count} symbols that the target cannot serve; for more, {remedy}"
        ));
    }
    Ok(linked)
}

/// The Vulkan feature that a scalar type needs, if it needs one.
fn feature_for(scalar: Scalar) -> Option<String> {
    if scalar.is_plain() {
        return None;
    }
    let class = if scalar.class() == Class::Float { "Float" } else { "Int" };
    Some(format!("shader{class}{}", scalar.bits()))
}

/// If the target does not support a symbol, what the user could change so that it does.
fn remedy_if_unsupported(
    symbol: &Symbol,
    model: Model,
    minor: u8,
    options: &Options,
) -> Option<&'static str> {
    let symbol = &symbol.inner;
    let types = symbol.signature.parameters.iter().filter_map(CType::ty);
    let mut features = types.filter_map(|ty| feature_for(ty.scalar));
    if features.any(|feature| options.target.lacks(&feature)) {
        return Some("use a device that has every type");
    }

    // A symbol that takes its scope or operation as a parameter needs a body for each value.
    let scopes = symbol.scope.as_ref().map_or(symbol.kind.scopes(), std::slice::from_ref);
    let operations =
        symbol.operation.as_ref().map_or(symbol.kind.operations(), std::slice::from_ref);
    let route = Route { uses_subgroups: minor >= SUBGROUP_MINOR, ..Route::default() };
    for &scope in scopes {
        let config = options.config(model, minor, &route, scope);
        for &operation in operations {
            let collective = Collective::new(symbol.kind, scope, operation, symbol.ty);
            let request = Request { reach: Reach::of(symbol.kind), ..Request::new(collective) };
            if let Some(reason) = spirv_group_builtins::why_unsupported(&config, &request) {
                return Some(reason.remedy());
            }
        }
    }
    None
}

/// Writes the module of wrappers.
struct Writer {
    builder: dr::Builder,
    model: Model,
    /// The capabilities that are needed so far. They are declared at the end.
    capabilities: BTreeSet<Capability>,
}

impl Writer {
    /// The id of a C type. Every integer type is unsigned, as Kernel modules require.
    fn type_id(&mut self, c_type: &CType) -> u32 {
        let ty = c_type.ty().unwrap_or(Type::WORD);
        self.capabilities.extend(ty.scalar.capability());
        let scalar = match (ty.scalar, ty.scalar.class()) {
            (Scalar::Bool, _) => self.builder.type_bool(),
            (_, Class::Float) => self.builder.type_float(ty.scalar.bits(), None),
            _ => self.builder.type_int(ty.scalar.bits(), 0),
        };
        if ty.components > 4 {
            self.capabilities.insert(Capability::Vector16);
        }
        match (c_type, ty.components) {
            (_, 1) => scalar,
            (CType::Number(..), size) => self.builder.type_vector(scalar, size.into()),
            (CType::Named(_), _) => {
                let complex = self.builder.type_struct([scalar, scalar]);
                // C passes and returns structs through pointers.
                if self.model == Model::Kernel {
                    self.builder.type_pointer(None, StorageClass::Function, complex)
                } else {
                    complex
                }
            }
        }
    }

    /// Without `import`, declares a symbol's import. With it, defines the export that calls that
    /// import. It returns the new function's id.
    fn function(&mut self, symbol: &Symbol, import: Option<u32>) -> Result<u32, dr::Error> {
        let inner = &symbol.inner;
        let mut result_type = self.type_id(&inner.result);
        let mut parameter_types: Vec<u32> =
            inner.signature.parameters.iter().map(|c_type| self.type_id(c_type)).collect();
        let returns_through_pointer =
            self.model == Model::Kernel && matches!(inner.result, CType::Named(_));
        if returns_through_pointer {
            parameter_types.insert(0, result_type);
            result_type = self.builder.type_void();
        }

        let builder = &mut self.builder;
        let function_type = builder.type_function(result_type, parameter_types.clone());
        let id = builder.begin_function(result_type, None, FunctionControl::NONE, function_type)?;
        let linkage = if import.is_some() { LinkageType::Export } else { LinkageType::Import };
        let attributes = [symbol.symbol.as_str().into(), linkage.into()];
        builder.decorate(id, Decoration::LinkageAttributes, attributes);
        let mut parameters = Vec::new();
        for parameter_type in parameter_types {
            parameters.push(builder.function_parameter(parameter_type)?);
        }
        if let Some(import) = import {
            builder.begin_block(None)?;
            let value = builder.function_call(result_type, None, import, parameters)?;
            if returns_through_pointer { builder.ret()? } else { builder.ret_value(value)? }
        }
        builder.end_function()?;
        Ok(id)
    }
}

/// A module with an import and an exported wrapper for each distinct symbol.
fn wrapper_module(symbols: &[Symbol], kind: LibraryKind, minor: u8) -> Result<Vec<u32>, dr::Error> {
    let mut builder = dr::Builder::new();
    builder.set_version(1, minor);
    builder.memory_model(kind.addressing_model(), kind.memory_model());
    if kind.memory_model() == MemoryModel::Vulkan && minor < VULKAN_MEMORY_MODEL_MINOR {
        builder.extension("SPV_KHR_vulkan_memory_model");
    }
    let mut writer = Writer { builder, model: kind.model(), capabilities: kind.capabilities() };

    // SPIR-V requires all function declarations to come before the first definition.
    let mut seen = BTreeSet::new();
    let mut imports = Vec::new();
    for symbol in symbols {
        if seen.insert(&symbol.symbol) {
            imports.push((symbol, writer.function(symbol, None)?));
        }
    }
    for (symbol, import) in imports {
        writer.function(symbol, Some(import))?;
    }
    for capability in writer.capabilities {
        writer.builder.capability(capability);
    }
    Ok(writer.builder.module().assemble())
}
