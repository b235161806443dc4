//! Value constructors and conversions, such as `vec3(x)`, `array(1, 2)` and `u32(x)`.

use super::{
    known::Known,
    lowering::Lowering,
    skeleton::MAX_OPERANDS,
    types::{Length, Number, Ty},
    value::{Held, Value},
};
use spirv_group_builtins::{Class, spirv::Op};

/// The number type that all of these values convert to, if there is one.
pub fn common_number(values: &[Value]) -> Option<Number> {
    let (first, rest) = values.split_first()?;
    rest.iter().try_fold(first.ty.number()?, |common, value| common.unify(value.ty.number()?))
}

/// The type that a constructor with no template list makes. `None` if `name` is no such constructor.
pub fn inferred(name: &str, arguments: &[Value]) -> Option<Ty> {
    let number = common_number(arguments);
    if let ("array", Some(first)) = (name, arguments.first()) {
        let element = number.map_or(first.ty.clone(), |number| first.ty.with(number));
        return Some(Ty::Array(element.into(), Length::Fixed(arguments.len() as u32)));
    }
    let (shape, _) = Ty::numeric(name)?;
    let number = match shape {
        // A matrix always holds floats.
        Ty::Matrix(..) => number.and_then(|number| number.unify(Number::AbstractFloat)),
        _ if arguments.is_empty() => Some(Number::AbstractInt),
        _ => number,
    };
    Some(number.map_or(Ty::Unknown, |number| shape.with(number)))
}

impl Lowering<'_> {
    /// The value that the constructor of `ty` makes of these arguments.
    pub fn construct(&mut self, ty: &Ty, arguments: Vec<Value>) -> Value {
        let has_known_types = arguments.iter().all(|argument| argument.ty != Ty::Unknown);
        match (ty, &arguments[..]) {
            (_, []) => Value::constant(ty.clone(), Known::zero(ty)),
            (&Ty::Vector(number, size), [only]) if has_known_types => {
                let converted = self.cast(only.clone(), number);
                self.splat(converted, size)
            }
            (&Ty::Vector(number, _), _) if has_known_types => {
                let mut components = Vec::new();
                for argument in arguments {
                    components.extend(self.components(argument.with_number(number)));
                }
                self.composite(ty, components)
            }
            (Ty::Array(element, _), _) => {
                let elements = arguments.into_iter().map(|argument| argument.with_type(element));
                self.composite(ty, elements.collect())
            }
            (Ty::Struct(structure), _) => {
                let pairs = arguments.into_iter().zip(&structure.members);
                let members =
                    pairs.map(|(argument, (_, member_type))| argument.with_type(member_type));
                self.composite(ty, members.collect())
            }
            _ => self.derive(ty, &arguments, None, false),
        }
    }

    /// A scalar repeated as a vector of this size. Any other value comes back as it is.
    pub fn splat(&mut self, value: Value, size: u8) -> Value {
        match value.ty {
            Ty::Vector(number, 1) if size > 1 => {
                self.composite(&Ty::Vector(number, size), vec![value; size.into()])
            }
            _ => value,
        }
    }

    /// A composite of run-time values keeps its parts apart in the skeleton, so that the analysis
    /// can tell which of them are uniform.
    fn composite(&mut self, ty: &Ty, parts: Vec<Value>) -> Value {
        let has_run_time_part = parts.iter().any(|part| matches!(part.held, Held::Computed(_)));
        if has_run_time_part && parts.len() <= MAX_OPERANDS {
            return self.emit(Op::CompositeConstruct, ty, &parts);
        }
        let known_parts: Option<_> = parts.iter().map(|part| part.known.clone()).collect();
        self.derive(ty, &parts, known_parts.map(Known::Parts), false)
    }

    /// Converts a scalar or a vector to another number type.
    fn cast(&mut self, value: Value, to: Number) -> Value {
        let ty = value.ty.with(to);
        let known = value.known.as_ref().map(|known| known.convert(to));
        // The skeleton's integers have no sign, so a change of sign alone needs no instruction.
        let keeps_bits = value
            .ty
            .number()
            .is_some_and(|from| from.class() == Class::Integer && from.parts().0 == to.parts().0);
        match value.held {
            Held::Open(_) | Held::Computed(_) if keeps_bits => Value { ty, known, ..value },
            _ => self.derive(&ty, &[value], known, true),
        }
    }
}
