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
    let component = |letter: char| {
        let index = "xyzw".find(letter).or("rgba".find(letter))?;
        (index < size.into()).then_some(index as u32)
    };
    name.chars().map(component).collect::<Option<_>>().filter(|_| name.len() <= 4)
}

/// Turns a pointer into a reference to what it points to. Any other value stays as it is.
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
        expressions.iter().map(|expression| self.value(expression)).collect()
    }

    /// The id of a size or a length that may not be fixed. A constant that cannot be worked out here
    /// is treated as an override.
    pub fn opened(&mut self, value: &Value) -> Id {
        match value.held {
            Held::Open(id) => id,
            _ if value.fixed().is_some() => self.out.id(value),
            _ => self.out.open_constant(&Ty::U32, None),
        }
    }

    /// Evaluates an expression, and leaves a reference unloaded. A swizzle of several components is
    /// a reference only where it `is_target` of an assignment.
    pub fn evaluate(&mut self, expression: &Expression, is_target: bool) -> Result<Value> {
        let token = expression.tokens.start;
        let text = &self.tree.text;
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
                    Step::Index(index) => self.element(pointee(whole), index),
                })
            }
        }
    }

    fn element(&mut self, whole: Value, index: &Expression) -> Result<Value> {
        let Some(ty) = whole.ty.element() else {
            let cause = format!("{} takes no index", whole.ty);
            return Err(self.tree.text.invalid(index.tokens.start, cause));
        };
        let index = self.value(index)?;
        Ok(self.part(whole, ty, index))
    }

    /// The element or the member at an index. It has the type `ty`.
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
                let known_part = (whole.known.as_ref().zip(index.default_word()))
                    .and_then(|(known, index)| known.parts().get(index as usize));
                let known = known_part.map(|part| match ty {
                    Ty::Vector(number, _) => part.convert(number),
                    _ => part.clone(),
                });
                self.derive(&ty, &[whole, index], known, false)
            }
        }
    }

    fn member(&mut self, whole: Value, token: usize, is_target: bool) -> Result<Value> {
        let name = self.word(token);
        let text = &self.tree.text;
        let missing = || text.invalid(token, format!("{} has no member `{name}`", whole.ty));
        let (ty, index) = match whole.ty {
            Ty::Struct(ref structure) => {
                let members = &structure.members;
                let index =
                    members.iter().position(|(member, _)| member == name).ok_or_else(missing)?;
                (members[index].1.clone(), Value::word(index as u32))
            }
            Ty::Vector(number, size @ 2..) => match swizzle(name, size).ok_or_else(missing)?[..] {
                [at] => (number.into(), Value::word(at)),
                ref components if is_target => {
                    (Ty::Vector(number, components.len() as u8), Value::constant(Ty::U32, None))
                }
                ref components => return Ok(self.shuffle(whole, number, components)),
            },
            Ty::Unknown => (Ty::Unknown, Value::constant(Ty::U32, None)),
            _ => return Err(missing()),
        };
        Ok(self.part(whole, ty, index))
    }

    fn shuffle(&mut self, whole: Value, number: Number, components: &[u32]) -> Value {
        let whole = self.load(whole);
        let ty = Ty::Vector(number, components.len() as u8);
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
