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
    /// The scope that the name implies. `None` if the scope is a parameter.
    pub scope: Option<Scope>,
    /// The operation that the name implies. `None` if the operation is a parameter.
    pub operation: Option<Operation>,
    /// The type that the collective works on.
    pub ty: Type,
    /// What each parameter is for.
    pub roles: Vec<Role>,
    /// The C type of the data parameters.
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
        /// `None` is a parameter, which can take any value.
        fn can_agree<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
            a.is_none() || b.is_none() || a == b
        }
        let can_compute_same = |family: &Family| {
            family.kind == self.kind
                && can_agree(family.scope, self.scope)
                && can_agree(family.operation, self.operation)
        };
        let mut others = overloads(can_compute_same, self.ty.components);
        others.retain(|other| other.type_name() == self.type_name() && other != self);
        others
    }
}

/// Every symbol with scalar data. Vectors of 2, 3, 4, 8 and 16 are symbols too, but are not listed.
pub fn table() -> Vec<Symbol> {
    overloads(|_| true, 1)
}

/// The overloads of the wanted families, for data with this many components.
pub(crate) fn overloads(is_wanted: impl Fn(&Family) -> bool, components: u8) -> Vec<Symbol> {
    let mut symbols = Vec::new();
    for (name, families) in FAMILIES.iter() {
        for family in families.iter().filter(|family| is_wanted(family)) {
            symbols.extend(family.overloads(name, components));
        }
    }
    symbols
}

impl Family {
    /// What each parameter is for, in order.
    fn roles(&self) -> Vec<Role> {
        let mut roles = Vec::new();
        if self.scope.is_none() {
            roles.push(Role::Scope);
        }
        if self.operation.is_none() {
            roles.push(Role::Operation);
        }
        roles.extend(std::iter::repeat_n(Role::Data, self.kind.data_operands()));
        // OpenCL C has a parameter for each coordinate. The `__spirv_` names take them as one vector.
        let coordinates = self.kind.coordinates();
        let index_parameters = if self.is_opencl { coordinates } else { coordinates.min(1) };
        roles.extend(std::iter::repeat_n(Role::Index, index_parameters));
        roles
    }

    /// The number of components in each index parameter.
    fn index_size(&self) -> u8 {
        if self.is_opencl { 1 } else { self.kind.coordinates() as u8 }
    }

    /// The type that the collective works on, if the family has an overload for this data type.
    fn value_type(&self, data: &CType) -> Option<Type> {
        let operator = self.kind.operator();
        let is_logical = operator.is_some_and(|operator| operator.row().class == Class::Bool);
        if self.is_opencl && is_logical {
            // OpenCL C passes a predicate as an `int`.
            return (*data == Primitive::INT.into()).then_some(Type::BOOL);
        }

        let ty = data.ty()?;
        let needs_complex = operator.is_some_and(|operator| operator.is_complex());
        let is_complex = matches!(data, CType::Named(_));
        let needed_sign = operator.and_then(|operator| operator.row().sign);
        let has_needed_sign = needed_sign.is_none() || needed_sign == data.sign();
        let is_opencl_bool = self.is_opencl && ty.scalar == Scalar::Bool;
        let is_accepted = self.kind.accepts(ty)
            && is_complex == needs_complex
            && has_needed_sign
            && !is_opencl_bool;
        is_accepted.then_some(ty)
    }

    /// Whether a parameter with this role may have this type, in the overload for `data`.
    fn accepts_parameter(&self, role: Role, parameter: &CType, data: &CType) -> bool {
        let is_word = parameter.ty() == Some(Type::WORD);
        match role {
            Role::Scope => is_word || *parameter == CType::scope_enum(),
            Role::Operation => is_word || *parameter == CType::operation_enum(),
            Role::Data | Role::Result | Role::Updated | Role::Live => parameter == data,
            Role::Index => [Scalar::I32, Scalar::I64]
                .into_iter()
                .any(|scalar| parameter.ty() == Some(Type::vector(scalar, self.index_size()))),
        }
    }

    /// The symbol for a signature, if that is one of this family's overloads.
    pub(crate) fn resolve(&self, signature: &Signature) -> Option<Symbol> {
        let roles = self.roles();
        if roles.len() != signature.parameters.len() {
            return None;
        }
        let data_position = roles.iter().position(|role| *role == Role::Data)?;
        let data = &signature.parameters[data_position];
        let ty = self.value_type(data)?;
        let mut parameters = roles.iter().zip(&signature.parameters);
        if !parameters.all(|(role, parameter)| self.accepts_parameter(*role, parameter, data)) {
            return None;
        }

        // A result that is not data, such as a ballot or a count, is made of `uint`s.
        let holds = self.kind.row().outputs[0].holds;
        let result = if matches!(holds, Holds::Data) {
            data.clone()
        } else {
            CType::Number(Primitive::UINT, holds.ty(ty).components)
        };
        Some(Symbol {
            signature: signature.clone(),
            kind: self.kind,
            scope: self.scope,
            operation: self.operation,
            ty,
            roles,
            data: data.clone(),
            result,
        })
    }

    /// The data types to try when listing overloads. `resolve` drops those that do not apply.
    fn candidate_data_types(&self, components: u8) -> Vec<CType> {
        let mut types = if self.kind == Kind::BallotBitCount {
            vec![CType::Number(Primitive::UINT, Type::BALLOT.components)]
        } else {
            Primitive::ALL.map(|primitive| CType::Number(primitive, components)).to_vec()
        };
        types.extend(CType::complex().map(|(name, _)| name));
        types
    }

    /// The types that compilers have given to the scope and operation parameters, in pairs.
    fn selector_types(&self) -> Vec<[CType; 2]> {
        let mut pairs = vec![[Primitive::INT.into(), Primitive::INT.into()]];
        if self.scope.is_none() {
            pairs.push([Primitive::UINT.into(), Primitive::UINT.into()]);
            pairs.push([CType::scope_enum(), CType::operation_enum()]);
        }
        pairs
    }

    /// A workgroup's invocation is named by a `size_t`, and a subgroup's lane by a `uint`.
    fn index_types(&self) -> &'static [Primitive] {
        let takes_size_t =
            matches!(self.kind, Kind::Broadcast(_)) && self.scope != Some(Scope::Subgroup);
        if takes_size_t { &Primitive::SIZES } else { &[Primitive::UINT] }
    }

    /// The overloads that compilers use, for data with this many components.
    pub(crate) fn overloads(&self, name: &str, components: u8) -> Vec<Symbol> {
        let selector_types = self.selector_types();
        let mut symbols = Vec::new();
        for data in self.candidate_data_types(components) {
            for [scope, operation] in &selector_types {
                for index in self.index_types() {
                    let parameter = |role| match role {
                        Role::Scope => scope.clone(),
                        Role::Operation => operation.clone(),
                        Role::Data | Role::Result | Role::Updated | Role::Live => data.clone(),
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
