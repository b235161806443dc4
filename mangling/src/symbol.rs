//! Symbols: which signatures are collectives, and what each parameter is for.

use crate::{
    CType, Primitive, Signature, itanium,
    names::{FAMILIES, Family},
};
use spirv_group_builtins::{Class, Holds, Kind, Operation, Role, Scalar, Scope, Sign, Type};

/// One overload of a collective.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub signature: Signature,
    pub kind: Kind,
    /// `None` where a parameter gives it.
    pub scope: Option<Scope>,
    pub operation: Option<Operation>,
    /// The type that the collective works on.
    pub ty: Type,
    /// One for each parameter.
    pub roles: Vec<Role>,
    /// The data parameters' type.
    pub data: CType,
    pub result: CType,
}

impl Symbol {
    pub fn mangled(&self) -> String {
        itanium::mangle(&self.signature)
    }

    /// The type's name with its sign, such as `u8` or `f32x4`.
    pub fn type_name(&self) -> String {
        match self.data {
            CType::Named(_) => format!("complex-{}", self.ty.scalar),
            _ if self.data.sign() == Some(Sign::Unsigned) => self.ty.to_string().replace('i', "u"),
            _ => self.ty.to_string(),
        }
    }

    /// The other symbols that can compute the same thing on the same type.
    pub fn other_spellings(&self) -> Vec<Symbol> {
        fn overlap<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
            a.is_none() || b.is_none() || a == b
        }
        let fits = |family: &Family| {
            family.kind == self.kind
                && overlap(family.scope, self.scope)
                && overlap(family.operation, self.operation)
        };
        let mut others = overloads(fits, self.ty.components);
        others.retain(|other| other.type_name() == self.type_name() && other != self);
        others
    }
}

/// Every symbol with scalar data. Vectors of 2, 3, 4, 8 and 16 are symbols too, but are not listed.
pub fn table() -> Vec<Symbol> {
    overloads(|_| true, 1)
}

pub(crate) fn overloads(wanted: impl Fn(&Family) -> bool, components: u8) -> Vec<Symbol> {
    let named =
        FAMILIES.iter().flat_map(|(name, all)| all.iter().map(move |family| (name, family)));
    let named = named.filter(|(_, family)| wanted(family));
    named.flat_map(|(name, family)| family.overloads(name, components)).collect()
}

impl Family {
    fn roles(&self) -> Vec<Role> {
        let indices = if self.is_opencl { usize::MAX } else { 1 }.min(self.kind.coordinates());
        let roles = [
            (Role::Scope, self.scope.is_none().into()),
            (Role::Operation, self.operation.is_none().into()),
            (Role::Data, self.kind.data_operands()),
            (Role::Index, indices),
        ];
        roles.into_iter().flat_map(|(role, count)| std::iter::repeat_n(role, count)).collect()
    }

    /// The components of each index parameter.
    fn index_size(&self) -> u8 {
        if self.is_opencl { 1 } else { self.kind.coordinates() as u8 }
    }

    /// The type that it works on, if it takes this data.
    fn works_on(&self, data: &CType) -> Option<Type> {
        let operator = self.kind.operator();
        if self.is_opencl && operator.is_some_and(|operator| operator.row().class == Class::Bool) {
            return (*data == Primitive::INT.into()).then_some(Type::BOOL);
        }
        let is_complex = operator.is_some_and(|operator| operator.is_complex());
        let sign = operator.and_then(|operator| operator.row().sign);
        data.ty().filter(|ty| {
            self.kind.accepts(*ty)
                && is_complex == matches!(data, CType::Named(_))
                && (sign.is_none() || sign == data.sign())
                && !(self.is_opencl && ty.scalar == Scalar::Bool)
        })
    }

    /// The symbol, if the signature is one of this family's overloads.
    pub(crate) fn resolve(&self, signature: &Signature) -> Option<Symbol> {
        let roles = self.roles();
        let typed = || roles.iter().zip(&signature.parameters);
        let data = typed().find(|(role, _)| **role == Role::Data)?.1;
        let is_word = |ty: &CType| ty.ty() == Some(Type::WORD);
        let fits = |(role, ty): (&Role, &CType)| match role {
            Role::Scope => is_word(ty) || *ty == CType::scope_enum(),
            Role::Operation => is_word(ty) || *ty == CType::operation_enum(),
            Role::Data | Role::Result | Role::Updated => ty == data,
            Role::Index => [Scalar::I32, Scalar::I64]
                .iter()
                .any(|scalar| ty.ty() == Some(Type::vector(*scalar, self.index_size()))),
        };
        let ty = self.works_on(data)?;
        (roles.len() == signature.parameters.len() && typed().all(fits)).then(|| Symbol {
            signature: signature.clone(),
            kind: self.kind,
            scope: self.scope,
            operation: self.operation,
            ty,
            roles: roles.clone(),
            data: data.clone(),
            result: match self.kind.row().outputs[0].holds {
                Holds::Data => data.clone(),
                words => CType::Number(Primitive::UINT, words.ty(ty).components),
            },
        })
    }

    /// The spellings that compilers use, for data with this many components.
    pub(crate) fn overloads(&self, name: &str, components: u8) -> Vec<Symbol> {
        let mut data: Vec<CType> = match self.kind == Kind::BallotBitCount {
            true => vec![CType::Number(Primitive::UINT, Type::BALLOT.components)],
            false => Primitive::ALL.map(|primitive| CType::Number(primitive, components)).to_vec(),
        };
        data.extend(CType::complex().map(|(name, _)| name));
        let selectors = [
            [Primitive::INT.into(), Primitive::INT.into()],
            [Primitive::UINT.into(), Primitive::UINT.into()],
            [CType::scope_enum(), CType::operation_enum()],
        ];
        let selectors = &selectors[..if self.scope.is_none() { 3 } else { 1 }];
        let takes_size =
            matches!(self.kind, Kind::Broadcast(_)) && self.scope != Some(Scope::Subgroup);
        let indices = &Primitive::SIZES[..if takes_size { 3 } else { 1 }];

        let mut symbols = Vec::new();
        for data in &data {
            for [scope, operation] in selectors {
                for index in indices {
                    let parameter = |role| match role {
                        Role::Scope => scope.clone(),
                        Role::Operation => operation.clone(),
                        Role::Data | Role::Result | Role::Updated => data.clone(),
                        Role::Index => CType::Number(*index, self.index_size()),
                    };
                    let parameters = self.roles().into_iter().map(parameter).collect();
                    symbols.extend(self.resolve(&Signature { name: name.to_owned(), parameters }));
                }
            }
        }
        symbols
    }
}
