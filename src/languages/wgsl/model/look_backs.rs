//! Reads the calls that look back across workgroups, and checks their arguments.
//!
//! `look_back/` replaces these calls before the source is linked. Until then the skeleton has *probes* in
//! the place of each: broadcasts whose ids depend on the values that must be uniform. The divergence
//! analysis then judges the user's own call, and not the code that takes its place.

use super::{
    live_calls,
    lowering::{Lowering, Named},
    names::look_back_signature,
    passing::Path,
    types::{Length, Number, Space, Ty},
    uses::{LookBack, LookBackForm, LookBackState, Probe},
    value::{Held, Value},
};
use crate::{
    error::{Error, Result},
    languages::wgsl::syntax::{Expression, Shape, Step},
};
use spirv_group_algorithms::{
    for_linker::Scalar,
    look_back::{Combiner, MAX_ROUNDS, MAX_SCALARS},
};
use spirv_group_builtins::{
    Class, Id, MAGIC,
    spirv::{BuiltIn, Decoration, Op, StorageClass},
};

/// What is known so far of the call that is being read.
struct Reading {
    /// The token of its name.
    name: usize,
    probes: Vec<Probe>,
}

/// Appends the scalars of a part of a total, which has the type `ty` and is spelled `path`.
///
/// `None` if there are too many, or if the type has anything that does not fit in words.
fn list_scalars(ty: &Ty, path: &str, scalars: &mut Vec<Scalar>) -> Option<()> {
    let count = match ty {
        Ty::Vector(number, 1) => {
            let name = number.to_string();
            let ty = ["u32", "i32", "f32", "f16", "bool"].into_iter().find(|ty| *ty == name)?;
            scalars.push(Scalar { path: path.to_owned(), ty });
            return (scalars.len() <= MAX_SCALARS).then_some(());
        }
        Ty::Struct(structure) if !structure.is_builtin() && !structure.members.is_empty() => {
            let mut members = structure.members.iter();
            return members
                .try_for_each(|(name, ty)| list_scalars(ty, &format!("{path}.{name}"), scalars));
        }
        Ty::Vector(_, count) | Ty::Matrix(_, count, _) => u32::from(*count),
        Ty::Array(_, Length::Fixed(count)) => *count,
        _ => return None,
    };
    let part = ty.element()?;
    (0..count).try_for_each(|index| list_scalars(&part, &format!("{path}[{index}]"), scalars))
}

impl Lowering<'_> {
    /// The result of a call whose name is one of `LOOK_BACKS`.
    pub fn look_back(&mut self, call: &Expression, arguments: &[Expression]) -> Result<Value> {
        let name = call.tokens.start;
        let Some(caller) = self.function.as_ref().map(|caller| caller.declaration.name) else {
            return Err(self.wrong_look_back(name, "can be called only in a function"));
        };
        let mut reading = Reading { name, probes: Vec::new() };
        let (form, passed, result) = match (self.word(name), arguments) {
            ("workgroupTakeTile", [_]) => (LookBackForm::TakeTile, vec![], Ty::U32),
            ("workgroupLookBackAdd", [_, tile, total, recompute]) => {
                let (form, ty) = self.fold(&mut reading, [tile, total, recompute], None)?;
                (form, vec![tile, total], ty)
            }
            ("workgroupLookBack", [_, tile, total, recompute, combine, identity]) => {
                let combine = self.commutative_operator(combine).unwrap_or(combine);
                let monoid = Some([combine, identity]);
                let (form, ty) = self.fold(&mut reading, [tile, total, recompute], monoid)?;
                (form, vec![tile, total, identity], ty)
            }
            ("workgroupLookBackCounts", [_, round, tile, count, recompute]) => {
                let form = self.counts(&mut reading, [round, tile, count, recompute])?;
                (form, vec![round, tile, count], Ty::U32)
            }
            _ => {
                let plural = if arguments.len() == 1 { "" } else { "s" };
                let cause = format!("does not take {} argument{plural}", arguments.len());
                return Err(self.wrong_look_back(name, &cause));
            }
        };
        let state = self.state(name, &arguments[0])?;

        let reach = self.broadcast(name, Value::word(0));
        let result = match form {
            LookBackForm::Counts { .. } => self.anything(&result),
            _ => self.derive(&result, &[Value::computed(&Ty::U32, reach)], None, false),
        };
        self.model.look_backs.push(LookBack {
            tokens: call.tokens.clone(),
            caller,
            state,
            form,
            passed: passed.into_iter().map(|argument| argument.tokens.clone()).collect(),
            reach,
            probes: reading.probes,
        });
        Ok(result)
    }

    /// An error for a wrong call, whose help shows the right way to make it.
    fn wrong_look_back(&self, name: usize, cause: &str) -> Error {
        let spelled = self.word(name);
        let signature = look_back_signature(spelled).unwrap_or_default();
        let error = self.tree.text.error(name, format!("`{spelled}` {cause}"));
        error.with_help(format!("call it as {spelled}{signature}"))
    }

    /// Checks the argument that points to the state. `name` is the token of the call's name.
    fn state(&mut self, name: usize, argument: &Expression) -> Result<LookBackState> {
        let given = self.value(argument)?.ty;
        let length = match &given {
            Ty::Pointer(Space::Storage, to) => match &**to {
                Ty::Array(word, length) if **word == Ty::Atomic(Number::U32) => Some(*length),
                _ => None,
            },
            _ => None,
        };
        let Some(length) = length else {
            let cause = format!("takes a pointer to storage atomics for `state`, not {given}");
            let help =
                "declare `var<storage, read_write> state: array<atomic<u32>>`, and pass `&state`";
            return Err(self.wrong_look_back(name, &cause).with_help(help));
        };

        // The added functions name the array themselves, since WGSL cannot always pass its address.
        let path = Path::of(argument);
        let root = self.word(path.root);
        let is_variable = matches!(
            self.lookup(root),
            Some(Named::Value(Value { held: Held::Reference(_, Space::Storage), .. }))
        );
        let members = path.steps.iter().map(|step| match step {
            Step::Member(member) => Some(format!(".{}", self.word(*member))),
            Step::Index(_) => None,
        });
        let Some(members) = members.collect::<Option<String>>().filter(|_| is_variable) else {
            let help = "write `&state` or `&buffer.state` in the call, with no index and no `let`";
            return Err(self
                .wrong_look_back(name, "must be given its state by name")
                .with_help(help));
        };
        let spelling = format!("{root}{members}");
        let words = match length {
            Length::Fixed(words) => Some(words),
            Length::Runtime => None,
            Length::Open(..) => {
                let cause = format!("cannot work out the length of `{spelling}`");
                return Err(self.wrong_look_back(name, &cause).with_help("write it as a number"));
            }
        };
        Ok(LookBackState { root: path.root, spelling, words })
    }

    /// Checks the arguments of a fold, and gives its form and the type of its totals.
    ///
    /// `monoid` is the operator and its identity. A call that adds has none.
    fn fold(
        &mut self,
        reading: &mut Reading,
        [tile, total, recompute]: [&Expression; 3],
        monoid: Option<[&Expression; 2]>,
    ) -> Result<(LookBackForm, Ty)> {
        let tile = self.uniform_operand(reading, tile, "tile", &Ty::U32)?;
        let total = self.value(total)?;
        // A literal takes the type that the user's function gives.
        let ty = match self.lookup(self.word(recompute.tokens.start)) {
            Some(Named::Function(function)) if total.ty.is_abstract() => function.result.clone(),
            _ => None,
        };
        let ty = ty.filter(|ty| ty.accepts(&total.ty)).unwrap_or_else(|| total.ty.concrete());
        self.probe(reading, "`total`".to_owned(), total);

        let mut scalars = Vec::new();
        if list_scalars(&ty, "", &mut scalars).is_none() {
            let cause = format!(
                "takes a total of at most {MAX_SCALARS} scalars of up to 32 bits, not {ty}"
            );
            return Err(self.wrong_look_back(reading.name, &cause));
        }
        let combiner = match (monoid, &ty) {
            (Some([combine, identity]), _) => {
                let operator = self.user_function(combine, &ty, true)?;
                let identity = self.uniform_operand(reading, identity, "identity", &ty)?;
                // This lets the operator be checked as that of any other collective is.
                let operands = [identity.clone(), identity];
                self.call_stub(reading.name, "workgroupReduce", &operands, Some(operator.id));
                Combiner::User
            }
            (None, Ty::Vector(number, _)) if number.class() == Class::Integer => {
                Combiner::AddIntegers
            }
            (None, Ty::Vector(number, _)) if number.class() == Class::Float => Combiner::AddFloats,
            (None, _) => {
                let error = self.wrong_look_back(reading.name, &format!("cannot add {ty}"));
                return Err(error.with_help("call workgroupLookBack with an operator of your own"));
            }
        };

        let recomputed = self.recompute(reading, recompute, &[("tile", tile)], &ty)?;
        let subject = format!("the result of `{}`", self.word(recompute.tokens.start));
        self.probe(reading, subject, recomputed);
        let form = LookBackForm::Fold {
            ty: ty.to_string(),
            scalars,
            combiner,
            operator: monoid.map(|[combine, _]| combine.tokens.start),
            recompute: recompute.tokens.start,
        };
        Ok((form, ty))
    }

    fn counts(
        &mut self,
        reading: &mut Reading,
        [round, tile, count, recompute]: [&Expression; 4],
    ) -> Result<LookBackForm> {
        let round = self.uniform_operand(reading, round, "round", &Ty::U32)?;
        if let Some(number) = round.fixed().filter(|number| *number >= MAX_ROUNDS) {
            let cause = format!("takes a round below {MAX_ROUNDS}, not {number}");
            let help = "clear the state, and start again from round 0";
            return Err(self.wrong_look_back(reading.name, &cause).with_help(help));
        }
        let tile = self.uniform_operand(reading, tile, "tile", &Ty::U32)?;
        self.operand(reading, count, "count", &Ty::U32)?;
        self.recompute(reading, recompute, &[("round", round), ("tile", tile)], &Ty::U32)?;
        Ok(LookBackForm::Counts { recompute: recompute.tokens.start })
    }

    fn operand(
        &mut self,
        reading: &Reading,
        argument: &Expression,
        name: &str,
        ty: &Ty,
    ) -> Result<Value> {
        let value = self.value(argument)?;
        if !ty.accepts(&value.ty) {
            let cause = format!("takes {ty} for `{name}`, not {}", value.ty);
            return Err(self.wrong_look_back(reading.name, &cause));
        }
        Ok(value.with_type(ty))
    }

    fn uniform_operand(
        &mut self,
        reading: &mut Reading,
        argument: &Expression,
        name: &str,
        ty: &Ty,
    ) -> Result<Value> {
        let value = self.operand(reading, argument, name, ty)?;
        self.probe(reading, format!("`{name}`"), value.clone());
        Ok(value)
    }

    /// Checks the function that recomputes a late tile, and calls it. Its last parameter is the
    /// invocation's index, and `leading` has a name and a value for each of the others.
    fn recompute(
        &mut self,
        reading: &Reading,
        argument: &Expression,
        leading: &[(&str, Value)],
        result: &Ty,
    ) -> Result<Value> {
        let named = self.lookup(self.word(argument.tokens.start));
        let function = match (&argument.shape, named) {
            (Shape::Name(_), Some(Named::Function(function)))
                if function.parameters == vec![Ty::U32; leading.len() + 1]
                    && function.result.as_ref() == Some(result) =>
            {
                function
            }
            _ => {
                let spelled = self.tree.text.spell(argument.tokens.clone());
                let cause = format!("cannot recompute a late tile with `{spelled}`");
                let parameters: String =
                    leading.iter().map(|(name, _)| format!("{name}: u32, ")).collect();
                let help = format!(
                    "name a function of your own: fn recompute({parameters}index: u32) -> {result}"
                );
                return Err(self.wrong_look_back(reading.name, &cause).with_help(help));
            }
        };

        let word = self.out.ty(&Ty::U32);
        let builtin = self.out.variable(StorageClass::Input, word);
        self.out.decorate(builtin, Decoration::BuiltIn, BuiltIn::LocalInvocationIndex as u32);
        let mut operands = vec![function.id.0];
        operands.extend(leading.iter().map(|(_, value)| self.out.id(value).0));
        operands.push(self.out.instruction(Op::Load, &Ty::U32, &[builtin.0]).0);
        self.mark_line(reading.name);
        Ok(Value::computed(result, self.out.instruction(Op::FunctionCall, result, &operands)))
    }

    /// Adds a probe, by which the analysis says whether a value is uniform. A constant needs none.
    fn probe(&mut self, reading: &mut Reading, subject: String, value: Value) {
        if matches!(value.held, Held::Computed(_)) {
            let dependent = self.derive(&Ty::U32, &[value], None, false);
            let id = self.broadcast(reading.name, dependent);
            reading.probes.push(Probe { id, subject });
        }
    }

    /// Calls a broadcast from the invocation `source`.
    fn broadcast(&mut self, name: usize, source: Value) -> Id {
        self.call_stub(name, "workgroupBroadcast", &[Value::word(0), source], None)
    }

    /// Calls a collective whose operands and result have one type, on the line of the token `name`.
    fn call_stub(
        &mut self,
        name: usize,
        collective: &str,
        operands: &[Value; 2],
        operator: Option<Id>,
    ) -> Id {
        let arity = operands.len() + usize::from(operator.is_some());
        let marker = live_calls::overload(collective, arity).map_or(0, |it| it.marker.0);
        let ty = &operands[0].ty;
        let parameters = [ty.clone(), ty.clone()];
        let stub = self.tagged_function(&parameters, Some(ty), [MAGIC, marker], operator);
        let operands = [vec![stub.0], self.ids(operands)].concat();
        self.mark_line(name);
        self.out.instruction(Op::FunctionCall, ty, &operands)
    }
}
