//! Adapters: functions with a call site's own signature, which convert its operands, pick a body
//! where scope or operation is known only at run time, and convert the result.

use crate::{
    Collective, Id, Kind, Operation, Scalar, Scope, Type,
    build::{Body, Value},
};
use rspirv::{dr::Operand, spirv::Op};

/// How the host represents a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Passing {
    /// A scalar or vector, of either sign.
    Plain { type_id: Id, ty: Type },
    /// A complex number as a structure of two floats.
    Pair { type_id: Id, part: Scalar },
    /// A pointer to the value, as C's `byval` and `sret` have it.
    Pointer { type_id: Id, to: Box<Passing> },
}

/// What an operand is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Scope,
    Operation,
    Data,
    /// One or more coordinates of an invocation, or a shuffle's operand.
    Index,
    /// Where to store the result.
    Result,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Parameter {
    pub role: Role,
    pub passing: Passing,
}

/// A call site, with its constant operands already taken out.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub kind: Kind,
    pub ty: Type,
    /// What each may be. With more than one, a parameter decides.
    pub scopes: Vec<Scope>,
    pub operations: Vec<Operation>,
    pub parameters: Vec<Parameter>,
    /// `None` if it returns through a parameter.
    pub result: Option<Passing>,
}

impl Passing {
    pub fn type_id(&self) -> Id {
        match self {
            Self::Plain { type_id, .. }
            | Self::Pair { type_id, .. }
            | Self::Pointer { type_id, .. } => *type_id,
        }
    }

    fn take(&self, b: &Body, id: Id) -> Value {
        match self {
            Self::Plain { type_id, ty } => b.adopt(id, *type_id, *ty),
            Self::Pair { part, .. } => b.vector(&[0, 1].map(|member| {
                let operands = vec![id.into(), Operand::LiteralBit32(member)];
                b.instruction(Op::CompositeExtract, (*part).into(), operands)
            })),
            Self::Pointer { to, .. } => to.take(b, b.raw(Op::Load, to.type_id(), vec![id.into()])),
        }
    }

    fn give(&self, b: &Body, value: Value) -> Id {
        match self {
            Self::Plain { type_id, ty } => b.release(b.convert(value, ty.scalar), *type_id),
            Self::Pair { type_id, .. } => {
                let parts = b.components(value).into_iter().map(|part| b.operand(part));
                b.raw(Op::CompositeConstruct, *type_id, parts.collect())
            }
            Self::Pointer { to, .. } => to.give(b, value),
        }
    }
}

impl Call {
    /// Every collective that the site may turn out to be.
    pub fn collectives(&self) -> impl Iterator<Item = Collective> {
        self.scopes.iter().flat_map(move |&scope| {
            self.operations.iter().map(move |&operation| self.collective(scope, operation))
        })
    }

    fn collective(&self, scope: Scope, operation: Operation) -> Collective {
        Collective { kind: self.kind, scope, operation, ty: self.ty }
    }

    pub(crate) fn emit(&self, b: Body, body_of: impl Fn(Collective) -> Id) -> Id {
        let types: Vec<Id> = self.parameters.iter().map(|p| p.passing.type_id()).collect();
        let result_type = self.result.as_ref().map_or_else(|| b.module().void(), Passing::type_id);
        let returns = self.kind.result(self.ty);
        if let [only] = self.collectives().collect::<Vec<_>>()[..] {
            let own = only.parameters().into_iter().chain([returns]).map(|ty| b.type_id(ty));
            if own.eq(types.iter().copied().chain([result_type])) {
                return body_of(only);
            }
        }
        b.function(&format!("call_{}", self.kind.name()), result_type, &types, |b, ids| {
            let with = |role| self.parameters.iter().zip(ids).filter(move |(p, _)| p.role == role);
            let values = |role| with(role).map(|(p, id)| p.passing.take(b, *id));
            let words =
                |role| values(role).flat_map(|value| b.components(b.convert(value, Scalar::I32)));
            let data = values(Role::Data).map(|value| b.convert(value, self.ty.scalar));
            let arguments: Vec<Value> = data.chain(words(Role::Index)).collect();
            let (scope, operation) = (words(Role::Scope).next(), words(Role::Operation).next());
            let result = dispatch(b, scope, &self.scopes, |s| s as u32, &|scope| {
                dispatch(b, operation, &self.operations, |o| o as u32, &|operation| {
                    b.call(body_of(self.collective(scope, operation)), returns, &arguments)
                })
            });
            for (parameter, pointer) in with(Role::Result) {
                let value = parameter.passing.give(b, result);
                b.statement(Op::Store, vec![(*pointer).into(), value.into()]);
            }
            self.result.as_ref().map(|passing| passing.give(b, result))
        })
    }
}

/// Runs the option whose number is `selector`, or the last if none is.
fn dispatch<T: Copy>(
    b: &Body,
    selector: Option<Value>,
    options: &[T],
    number: fn(T) -> u32,
    run: &dyn Fn(T) -> Value,
) -> Value {
    match (selector, options) {
        (Some(word), [first, rest @ ..]) if !rest.is_empty() => b.branch(
            b.equal(word, number(*first)),
            || run(*first),
            || dispatch(b, selector, rest, number, run),
        ),
        _ => run(options[0]),
    }
}
