//! What the names of types mean.

use super::{
    lowering::{Lowering, Named},
    types::{Length, Number, Space, Ty},
};
use crate::{
    error::{Error, Result},
    languages::wgsl::syntax::{Expression, Shape},
};

/// WGSL asks no more of a compiler.
const MAX_DEPTH: u32 = 255;

/// Names that start so may be of a later version of the language, which needs no directive for them.
const FAMILIES: [&str; 14] = [
    "texture",
    "texel",
    "sampler",
    "buffer",
    "binding_array",
    "subgroup",
    "quad",
    "atomic",
    "pack",
    "unpack",
    "dot4",
    "getResource",
    "hasResource",
    "print",
];

/// A vector or a matrix by its name, with the number that its last letter says, if it has one.
pub fn numbers(name: &str) -> Option<(Ty, Option<Number>)> {
    let size = |digit: u8| digit - b'0';
    let (ty, rest) = match name.as_bytes() {
        [b'v', b'e', b'c', n @ b'2'..=b'4', ..] => (Ty::Vector(Number::F32, size(*n)), &name[4..]),
        [b'm', b'a', b't', c @ b'2'..=b'4', b'x', r @ b'2'..=b'4', ..] => {
            (Ty::Matrix(Number::F32, size(*c), size(*r)), &name[6..])
        }
        _ => return Number::named(name).map(|number| (number.into(), Some(number))),
    };
    let letters = [("f", Number::F32), ("h", Number::F16), ("i", Number::I32), ("u", Number::U32)];
    let number = letters.into_iter().find(|(letter, _)| *letter == rest).map(|(_, number)| number);
    (rest.is_empty() || number.is_some()).then_some((ty, number))
}

impl Lowering<'_> {
    /// `None` if a later version of the language may have this name.
    pub fn undeclared(&self, token: usize) -> Option<Error> {
        let name = self.word(token);
        let may_exist = self.is_extended || FAMILIES.iter().any(|family| name.starts_with(family));
        (!may_exist).then(|| self.tree.text.invalid(token, format!("nothing is named `{name}`")))
    }

    pub fn space(&self, space: Option<&Expression>, access: Option<&Expression>) -> Space {
        let word = |own: Option<&Expression>| own.map_or("", |own| self.word(own.tokens.start));
        match (word(space), word(access)) {
            ("function", _) => Space::Function,
            ("private", _) => Space::Private,
            ("workgroup", _) => Space::Workgroup,
            ("" | "uniform" | "immediate" | "push_constant", _) | ("storage", "" | "read") => {
                Space::ReadOnly
            }
            _ => Space::Storage,
        }
    }

    pub fn ty(&mut self, named: &Expression) -> Result<Ty> {
        let token = named.tokens.start;
        match &named.shape {
            Shape::Group(inner) => self.ty(inner),
            Shape::Name(template) => match self.type_named(token, template)? {
                Some(ty) => Ok(ty),
                None => self.undeclared(token).map_or(Ok(Ty::Unknown), Err),
            },
            _ => Err(self.tree.text.invalid(token, "expected a type")),
        }
    }

    pub fn within_depth(&self, ty: Ty, token: usize) -> Result<Ty> {
        match ty.depth() > MAX_DEPTH {
            true => Err(self
                .tree
                .text
                .error(token, format!("this type nests past the limit of {MAX_DEPTH}"))),
            false => Ok(ty),
        }
    }

    /// `None` if the name is no type's that is known here.
    pub fn type_named(&mut self, token: usize, template: &[Expression]) -> Result<Option<Ty>> {
        let name = self.word(token);
        match self.lookup(name) {
            Some(Named::Type(ty)) => {
                let is_spelled = matches!(ty, Ty::Array(..)) && ty.is_spelled();
                self.model.array_aliases.extend(is_spelled.then(|| (token, ty.to_string())));
                return Ok(Some(ty));
            }
            Some(_) => return Err(self.tree.text.invalid(token, format!("`{name}` is no type"))),
            None => {}
        }
        let of = |this: &mut Self, inner: &Expression, make: &dyn Fn(Number) -> Ty| {
            this.ty(inner).map(|ty| ty.number().map_or(Ty::Unknown, make))
        };
        let ty = match (name, numbers(name), template) {
            (_, Some((ty, Some(number))), _) => ty.with(number),
            (_, Some((ty, None)), [inner]) => of(self, inner, &|number| ty.with(number))?,
            ("atomic", _, [inner]) => of(self, inner, &Ty::Atomic)?,
            ("array" | "binding_array", _, [element, rest @ ..]) => {
                let length =
                    rest.first().map_or(Ok(Length::Runtime), |count| self.length(count))?;
                Ty::Array(self.ty(element)?.into(), length)
            }
            ("ptr", _, [space, to, rest @ ..]) => {
                Ty::Pointer(self.space(Some(space), rest.first()), self.ty(to)?.into())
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
        Ok(match (value.fixed(), self.opened(&value)) {
            (Some(0), _) => {
                return Err(self.tree.text.invalid(count.tokens.start, "an array cannot be empty"));
            }
            (Some(fixed), _) => Length::Fixed(fixed),
            (None, id) => Length::Open(id, value.default_word().unwrap_or(1)),
        })
    }

    fn texture(&mut self, name: &str, template: &[Expression]) -> Result<Ty> {
        let word = |at: usize| template.get(at).map_or("", |own| self.word(own.tokens.start));
        let (format, is_writable) = (word(0), word(1) == "read_write");
        let texel = match template {
            _ if name.contains("depth") => Number::F32.into(),
            [sampled, ..] if !name.contains("storage") && name != "texel_buffer" => {
                self.ty(sampled)?.number().map_or(Ty::Unknown, |number| Ty::Vector(number, 4))
            }
            _ if format.ends_with("uint") => Ty::Vector(Number::U32, 4),
            _ if format.ends_with("sint") => Ty::Vector(Number::I32, 4),
            _ => Ty::Vector(Number::F32, 4),
        };
        let dimensions =
            [("1d", 1), ("texel", 1), ("3d", 3)].into_iter().find(|(part, _)| name.contains(part));
        Ok(Ty::Texture {
            texel: texel.into(),
            dimensions: dimensions.map_or(2, |(_, count)| count),
            is_writable,
        })
    }
}
