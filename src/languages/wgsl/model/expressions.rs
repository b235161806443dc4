//! Names, pointers, members and indices.

use super::{
    known::Known,
    lowering::{Lowering, Named, View},
    types::{Number, Ty},
    value::{Held, Value},
};
use crate::{
    error::Result,
    languages::wgsl::syntax::{Expression, Shape, Step},
};
use spirv_group_builtins::{Id, spirv::Op};

/// The components that a swizzle names.
fn swizzle(name: &str, size: u8) -> Option<Vec<u32>> {
    let letter =
        |c| "xyzw".find(c).or("rgba".find(c)).map(|at| at as u32).filter(|at| *at < size.into());
    name.chars().map(letter).collect::<Option<_>>().filter(|_| name.len() <= 4)
}

/// A pointer stands for what it points to.
fn pointee(value: Value) -> Value {
    match (&value.ty, value.held) {
        (Ty::Pointer(space, to), Held::Computed(pointer)) => {
            Value::reference((**to).clone(), pointer, *space)
        }
        _ => value,
    }
}

impl<'a> Lowering<'a> {
    pub fn value(&mut self, expression: &Expression) -> Result<Value> {
        self.evaluate(expression, false).map(|value| self.load(value))
    }

    pub fn values(&mut self, expressions: &[Expression]) -> Result<Vec<Value>> {
        expressions.iter().map(|own| self.value(own)).collect()
    }

    /// The id of a size or a length that is not fixed. A constant that cannot be worked out here is as
    /// open as an override.
    pub fn opened(&mut self, value: &Value) -> Id {
        match value.held {
            Held::Open(id) => id,
            _ if value.fixed().is_some() => self.out.id(value),
            _ => self.out.open_constant(&Ty::U32, None),
        }
    }

    /// It may give a reference. A swizzle does only if it `is_target`.
    pub fn evaluate(&mut self, expression: &Expression, is_target: bool) -> Result<Value> {
        let (token, text) = (expression.tokens.start, &self.tree.text);
        let word = text.word(token);
        match &expression.shape {
            Shape::Literal => {
                let (number, known) = Known::literal(word)
                    .ok_or_else(|| text.invalid(token, format!("`{word}` is no number")))?;
                Ok(Value::constant(number.into(), Some(known)))
            }
            Shape::Name(_) => match self.lookup(word) {
                Some(Named::Value(value)) => Ok(value),
                Some(_) => Err(text.invalid(token, format!("`{word}` is no value"))),
                None => self.undeclared(token).map_or(Ok(Value::constant(Ty::Unknown, None)), Err),
            },
            Shape::Call(template, arguments) => self.call(expression, template, arguments),
            Shape::Group(inner) => self.evaluate(inner, is_target),
            Shape::Chain(first, rest) => self.chain(first, rest),
            Shape::Unary(operand) if word == "*" => self.value(operand).map(pointee),
            Shape::Unary(operand) if word == "&" => match self.evaluate(operand, false)? {
                Value { ty, held: Held::Reference(pointer, space), .. } => {
                    // Taking its address is a use of a variable, even if nothing follows the pointer.
                    let ty = self.pointer_type(space, &ty);
                    self.out.instruction(Op::CopyObject, &ty, &[pointer.0]);
                    Ok(Value { ty, known: None, held: Held::Computed(pointer) })
                }
                unknown if unknown.ty == Ty::Unknown => Ok(unknown),
                _ => Err(text.invalid(token, "only a variable has an address")),
            },
            Shape::Unary(operand) => self.value(operand).map(|operand| self.unary(word, operand)),
            Shape::Path(base, steps) => {
                steps.iter().try_fold(self.evaluate(base, false)?, |whole, step| match step {
                    Step::Member(name) => self.member(pointee(whole), *name, is_target),
                    Step::Index(index) => {
                        let whole = pointee(whole);
                        let cause = || {
                            text.invalid(index.tokens.start, format!("{} takes no index", whole.ty))
                        };
                        let (ty, index) =
                            (whole.ty.element().ok_or_else(cause)?, self.value(index)?);
                        Ok(self.part(whole, ty, index))
                    }
                })
            }
        }
    }

    fn part(&mut self, whole: Value, ty: Ty, index: Value) -> Value {
        match (whole.held, index.fixed()) {
            (Held::Reference(_, space), _) => {
                let operands = self.ids(&[whole, index]);
                let pointer = self.out.instruction(
                    Op::AccessChain,
                    &self.pointer_type(space, &ty),
                    &operands,
                );
                Value::reference(ty, pointer, space)
            }
            (Held::Computed(id), Some(at)) if self.view == View::Linker => {
                Value::computed(&ty, self.out.instruction(Op::CompositeExtract, &ty, &[id.0, at]))
            }
            _ => {
                let known = whole
                    .known
                    .as_ref()
                    .zip(index.default_word())
                    .and_then(|(own, at)| own.parts().get(at as usize));
                let known = known.map(|own| {
                    if let Ty::Vector(number, _) = ty { own.convert(number) } else { own.clone() }
                });
                self.derive(&ty, &[whole, index], known, false)
            }
        }
    }

    fn member(&mut self, whole: Value, token: usize, is_target: bool) -> Result<Value> {
        let (name, text) = (self.word(token), &self.tree.text);
        let missing = || text.invalid(token, format!("{} has no member `{name}`", whole.ty));
        let (ty, index) = match whole.ty {
            Ty::Struct(ref own) => {
                let at = own.members.iter().position(|(own, _)| own == name).ok_or_else(missing)?;
                (own.members[at].1.clone(), Value::word(at as u32))
            }
            Ty::Vector(number, size @ 2..) => match swizzle(name, size).ok_or_else(missing)?[..] {
                [at] => (number.into(), Value::word(at)),
                ref all if is_target => {
                    (Ty::Vector(number, all.len() as u8), Value::constant(Ty::U32, None))
                }
                ref all => return Ok(self.shuffle(whole, number, all)),
            },
            Ty::Unknown => (Ty::Unknown, Value::constant(Ty::U32, None)),
            _ => return Err(missing()),
        };
        Ok(self.part(whole, ty, index))
    }

    fn shuffle(&mut self, whole: Value, number: Number, components: &[u32]) -> Value {
        let (whole, ty) = (self.load(whole), Ty::Vector(number, components.len() as u8));
        if let (Held::Computed(id), View::Linker) = (whole.held, self.view) {
            return Value::computed(
                &ty,
                self.out.instruction(Op::VectorShuffle, &ty, &[&[id.0; 2], components].concat()),
            );
        }
        let part = |at: &u32| whole.known.as_ref()?.parts().get(*at as usize).cloned();
        let known = components.iter().map(part).collect::<Option<_>>().map(Known::Parts);
        self.derive(&ty, &[whole], known, false)
    }

    /// The parts of a scalar or a vector.
    pub fn components(&mut self, whole: Value) -> Vec<Value> {
        match whole.ty {
            Ty::Vector(number, size @ 2..) => (0..size)
                .map(|at| self.part(whole.clone(), number.into(), Value::word(at.into())))
                .collect(),
            _ => vec![whole],
        }
    }
}
