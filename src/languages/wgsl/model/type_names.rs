//! Reads the expressions that name types.

use super::{
    lowering::{Lowering, Named},
    types::{Length, Number, Space, Ty},
};
use crate::{
    error::Result,
    languages::wgsl::syntax::{Expression, Shape},
};

/// The deepest nesting of types that is read. WGSL requires a compiler to take no more.
const MAX_DEPTH: u32 = 255;

impl Lowering<'_> {
    /// The address space in the template list of a `var` or a `ptr`.
    pub fn space(&self, space: Option<&Expression>, access: Option<&Expression>) -> Space {
        let word = |name: Option<&Expression>| name.map_or("", |name| self.word(name.tokens.start));
        match (word(space), word(access)) {
            ("function", _) => Space::Function,
            ("private", _) => Space::Private,
            ("workgroup", _) => Space::Workgroup,
            // A texture or a sampler has no template list.
            ("" | "uniform" | "immediate" | "push_constant", _) => Space::ReadOnly,
            ("storage", "" | "read") => Space::ReadOnly,
            _ => Space::Storage,
        }
    }

    /// The type that an expression names.
    pub fn ty(&mut self, expression: &Expression) -> Result<Ty> {
        let token = expression.tokens.start;
        match &expression.shape {
            Shape::Group(inner) => self.ty(inner),
            Shape::Name(template) => match self.type_named(token, template)? {
                Some(ty) => Ok(ty),
                None => self.undeclared(token).map_or(Ok(Ty::Unknown), Err),
            },
            _ => Err(self.tree.text.invalid(token, "expected a type")),
        }
    }

    /// Refuses a type that nests too deeply, which keeps every recursion over types bounded.
    pub fn within_depth(&self, ty: Ty, token: usize) -> Result<Ty> {
        if ty.depth() > MAX_DEPTH {
            let cause = format!("this type nests past the limit of {MAX_DEPTH}");
            return Err(self.tree.text.error(token, cause));
        }
        Ok(ty)
    }

    /// The type with this name and template list. `None` if no type of that name is known here.
    pub fn type_named(&mut self, token: usize, template: &[Expression]) -> Result<Option<Ty>> {
        let name = self.word(token);
        match self.lookup(name) {
            Some(Named::Type(ty)) => {
                if ty.is_spelled() && !matches!(ty, Ty::Struct(_)) {
                    self.model.alias_uses.push((token, ty.to_string()));
                }
                return Ok(Some(ty));
            }
            Some(_) => return Err(self.tree.text.invalid(token, format!("`{name}` is no type"))),
            None => {}
        }
        let ty = match (name, Ty::numeric(name), template) {
            (_, Some((shape, Some(number))), _) => shape.with(number),
            (_, Some((shape, None)), [component]) => {
                self.ty(component)?.number().map_or(Ty::Unknown, |number| shape.with(number))
            }
            ("atomic", _, [inner]) => self.ty(inner)?.number().map_or(Ty::Unknown, Ty::Atomic),
            ("array" | "binding_array", _, [element, rest @ ..]) => {
                let length = match rest.first() {
                    Some(count) => self.length(count)?,
                    None => Length::Runtime,
                };
                Ty::Array(self.ty(element)?.into(), length)
            }
            ("ptr", _, [space, pointee, access @ ..]) => {
                Ty::Pointer(self.space(Some(space), access.first()), self.ty(pointee)?.into())
            }
            _ if name.starts_with("texture_") || name == "texel_buffer" => {
                self.texture(name, template)?
            }
            _ => return Ok(None),
        };
        self.within_depth(ty, token).map(Some)
    }

    fn length(&mut self, count: &Expression) -> Result<Length> {
        let value = self.value(count)?;
        let constant = self.opened(&value);
        match value.fixed() {
            Some(0) => Err(self.tree.text.invalid(count.tokens.start, "an array cannot be empty")),
            Some(length) => Ok(Length::Fixed(length)),
            None => Ok(Length::Open(constant, value.default_word().unwrap_or(1))),
        }
    }

    fn texture(&mut self, name: &str, template: &[Expression]) -> Result<Ty> {
        // A storage texture's template list has its format and its access mode. Any other's has the
        // type of its components.
        let word =
            |index: usize| template.get(index).map_or("", |name| self.word(name.tokens.start));
        let format = word(0);
        let is_writable = word(1) == "read_write";
        let is_storage = name.contains("storage") || name == "texel_buffer";
        let texel = match template.first() {
            _ if name.contains("depth") => Number::F32.into(),
            Some(component) if !is_storage => {
                self.ty(component)?.number().map_or(Ty::Unknown, |number| Ty::Vector(number, 4))
            }
            _ if format.ends_with("uint") => Ty::Vector(Number::U32, 4),
            _ if format.ends_with("sint") => Ty::Vector(Number::I32, 4),
            _ => Ty::Vector(Number::F32, 4),
        };
        let dimensions = if name.contains("1d") || name.contains("texel") {
            1
        } else if name.contains("3d") {
            3
        } else {
            2
        };
        Ok(Ty::Texture { texel: texel.into(), dimensions, is_writable })
    }
}
