//! Value constructors and conversions.

use super::{
    known::Known,
    lowering::Lowering,
    skeleton::MAX_OPERANDS,
    type_names::numbers,
    types::{Length, Number, Ty},
    value::{Held, Value},
};
use spirv_group_builtins::{Class, spirv::Op};

/// The number that all of these convert to.
pub fn common_number(values: &[Value]) -> Option<Number> {
    values.iter().try_fold(None, |all: Option<Number>, own| {
        Some(Some(all.map_or(own.ty.number(), |all| all.unify(own.ty.number()?))?))
    })?
}

/// The type of a constructor that has no template list, such as `vec3` or `array`.
pub fn inferred(name: &str, arguments: &[Value]) -> Option<Ty> {
    let number = common_number(arguments);
    Some(match (name, numbers(name), arguments) {
        ("array", _, [first, ..]) => Ty::Array(
            number.map_or(first.ty.clone(), |number| first.ty.with(number)).into(),
            Length::Fixed(arguments.len() as u32),
        ),
        (_, Some((ty @ Ty::Matrix(..), _)), _) => number
            .and_then(|own| own.unify(Number::AbstractFloat))
            .map_or(Ty::Unknown, |own| ty.with(own)),
        (_, Some((ty, _)), []) => ty.with(Number::AbstractInt),
        (_, Some((ty, _)), _) => number.map_or(Ty::Unknown, |number| ty.with(number)),
        _ => return None,
    })
}

impl Lowering<'_> {
    fn composite(&mut self, ty: &Ty, parts: Vec<Value>) -> Value {
        if parts.len() <= MAX_OPERANDS
            && parts.iter().any(|part| matches!(part.held, Held::Computed(_)))
        {
            return self.emit(Op::CompositeConstruct, ty, &parts);
        }
        let known =
            parts.iter().map(|part| part.known.clone()).collect::<Option<_>>().map(Known::Parts);
        self.derive(ty, &parts, known, false)
    }

    /// A scalar as a vector of this size. Anything else stays as it is.
    pub fn splat(&mut self, value: Value, size: u8) -> Value {
        match value.ty {
            Ty::Vector(number, 1) if size > 1 => {
                self.composite(&Ty::Vector(number, size), vec![value; size.into()])
            }
            _ => value,
        }
    }

    /// A scalar or a vector with other numbers.
    fn cast(&mut self, value: Value, to: Number) -> Value {
        let (ty, known) = (value.ty.with(to), value.known.as_ref().map(|own| own.convert(to)));
        let keeps = value
            .ty
            .number()
            .is_some_and(|from| from.class() == Class::Integer && from.parts().0 == to.parts().0);
        match value.held {
            Held::Open(_) | Held::Computed(_) if keeps => Value { ty, known, ..value },
            _ => self.derive(&ty, &[value], known, true),
        }
    }

    pub fn construct(&mut self, ty: &Ty, arguments: Vec<Value>) -> Value {
        let is_known = arguments.iter().all(|own| own.ty != Ty::Unknown);
        match (ty, &arguments[..]) {
            (_, []) => Value::constant(ty.clone(), Known::zero(ty)),
            (&Ty::Vector(number, size), [only]) if is_known => {
                let value = self.cast(only.clone(), number);
                self.splat(value, size)
            }
            (&Ty::Vector(number, _), _) if is_known => {
                let parts = arguments
                    .into_iter()
                    .flat_map(|own| self.components(own.with_number(number)))
                    .collect();
                self.composite(ty, parts)
            }
            (Ty::Array(element, _), _) => self
                .composite(ty, arguments.into_iter().map(|own| own.with_type(element)).collect()),
            (Ty::Struct(own), _) => self.composite(
                ty,
                arguments
                    .into_iter()
                    .zip(&own.members)
                    .map(|(value, (_, ty))| value.with_type(ty))
                    .collect(),
            ),
            _ => self.derive(ty, &arguments, None, false),
        }
    }
}
