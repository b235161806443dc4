//! Works out how a call's arguments reach its body.
//!
//! A body takes each output as a pointer to a whole local variable, since that is the only pointer
//! that every WGSL compiler can pass. For any other pointer the call goes through an adapter. It is
//! given the variable and the indices, and copies the value in and out. For example,
//! `workgroupInclusiveAdd(x, &totals[k])` becomes a call of this, with `(x, &totals, u32(k))`:
//!
//! ```text
//! fn adapter(sg_0: u32, sg_1: ptr<function, array<u32, 2>>, sg_2: u32) -> u32 {
//!     var sg_copy1: u32;
//!     let sg_result = workgroupInclusiveAdd(sg_0, &sg_copy1);
//!     (*sg_1)[sg_2] = sg_copy1;
//!     return sg_result;
//! }
//! ```

use super::{
    lowering::{Lowering, Named},
    types::{Number, Space, Ty},
    uses::{Adapter, Argument, Passing},
    value::{Held, Value},
};
use crate::{
    header::functions::Slot,
    languages::wgsl::syntax::{Expression, Shape, Step},
};

/// The place that a pointer expression names, such as `totals[k].sum` for `&totals[k].sum`.
pub struct Path<'e> {
    /// The token of the variable or the pointer that it starts from.
    pub root: usize,
    pub steps: Vec<&'e Step>,
}

impl<'e> Path<'e> {
    pub fn of(expression: &'e Expression) -> Self {
        match &expression.shape {
            Shape::Unary(inner) | Shape::Group(inner) => Self::of(inner),
            Shape::Path(base, steps) => {
                let mut path = Self::of(base);
                path.steps.extend(steps);
                path
            }
            _ => Self { root: expression.tokens.start, steps: Vec::new() },
        }
    }
}

/// A call's new arguments and its adapter, while they are being built.
#[derive(Default)]
struct Draft<'a> {
    arguments: Vec<Argument>,
    adapter: Adapter,
    /// The variables that the adapter already reaches, each with its spelling there. One is not
    /// passed twice, because WGSL forbids a call with two pointers into one variable.
    roots: Vec<(&'a str, String)>,
}

/// An argument that is the source's own expression, converted to `u32` or as it is.
fn argument(expression: &Expression, converts_to_u32: bool) -> Argument {
    let tokens = Some(expression.tokens.clone());
    if converts_to_u32 {
        Argument { before: "u32(", tokens, after: ")" }
    } else {
        Argument { before: "", tokens, after: "" }
    }
}

impl<'a> Lowering<'a> {
    /// `arguments` leaves out the user's operator, and `had_operator` says whether there was one.
    /// `implied` is a last argument that the source does not write.
    pub fn passing(
        &mut self,
        parameters: &[(Slot, Ty)],
        arguments: &[&Expression],
        values: &[Value],
        implied: Option<&'static str>,
        had_operator: bool,
    ) -> Passing {
        let mut draft = Draft::default();
        let mut needs_adapter = false;
        for (index, (slot, ty)) in parameters.iter().enumerate().take(arguments.len()) {
            let expression = arguments[index];
            let given_type = &values[index].ty;
            self.spell_out(ty, false);
            let Ty::Pointer(_, pointee) = ty else {
                let is_signed_word = *ty == Ty::U32 && *given_type == Number::I32.into();
                let name = self.pass(&mut draft, argument(expression, is_signed_word), ty);
                draft.adapter.arguments.push(name);
                continue;
            };

            let path = Path::of(expression);
            if self.local_root(path.root).is_some_and(|(argument, _)| argument.before.is_empty()) {
                self.model.named_pointers.push(path.root);
            }
            if matches!(given_type, Ty::Pointer(Space::Function, _)) && path.steps.is_empty() {
                let name = self.pass(&mut draft, argument(expression, false), ty);
                draft.adapter.arguments.push(name);
                continue;
            }

            needs_adapter = true;
            let place = self.place_in_adapter(&mut draft, &path);
            let copy = format!("sg_copy{index}");
            let initialiser = if slot.is_input { format!(" = {place}") } else { String::new() };
            draft.adapter.before += &format!("var {copy}: {pointee}{initialiser}; ");
            draft.adapter.arguments.push(format!("&{copy}"));
            draft.adapter.after += &format!("{place} = {copy}; ");
        }
        draft.arguments.extend(implied.map(|text| Argument {
            before: text,
            tokens: None,
            after: "",
        }));

        let is_edited = draft.arguments.iter().any(|argument| !argument.before.is_empty());
        Passing {
            arguments: (needs_adapter || had_operator || is_edited).then_some(draft.arguments),
            adapter: needs_adapter.then_some(draft.adapter),
        }
    }

    /// Adds an argument to the call and a parameter to the adapter. Returns the parameter's name.
    fn pass(&mut self, draft: &mut Draft, argument: Argument, ty: &Ty) -> String {
        let name = format!("sg_{}", draft.arguments.len());
        draft.arguments.push(argument);
        draft.adapter.parameters.push(format!("{name}: {ty}"));
        self.spell_out(ty, false);
        name
    }

    /// If a path's root belongs to the calling function: an argument that points to it, and the type
    /// of that pointer. `None` for a module-scope variable, which an adapter can name directly.
    fn local_root(&self, root: usize) -> Option<(Argument, Ty)> {
        let Named::Value(value) = self.lookup(self.word(root))? else { return None };
        let with = |before| Argument { before, tokens: Some(root..root + 1), after: "" };
        match (value.held, &value.ty) {
            (Held::Reference(_, Space::Function), ty) => {
                Some((with("&"), self.pointer_type(Space::Function, ty)))
            }
            (_, Ty::Pointer(..)) => Some((with(""), value.ty)),
            _ => None,
        }
    }

    /// Passes a path's root and indices to the adapter, and returns the place as the adapter spells it.
    fn place_in_adapter(&mut self, draft: &mut Draft<'a>, path: &Path) -> String {
        let name = self.word(path.root);
        let known = draft.roots.iter().find(|(root, _)| *root == name);
        let mut place = match (known, self.local_root(path.root)) {
            (Some((_, spelling)), _) => spelling.clone(),
            (None, Some((argument, ty))) => format!("(*{})", self.pass(draft, argument, &ty)),
            (None, None) => name.to_owned(),
        };
        draft.roots.push((name, place.clone()));
        for step in &path.steps {
            place += &match step {
                Step::Member(member) => format!(".{}", self.word(*member)),
                Step::Index(index) => {
                    format!("[{}]", self.pass(draft, argument(index, true), &Ty::U32))
                }
            };
        }
        place
    }

    /// Records the parts of a passed type for which naga would not accept an alias: each array and
    /// matrix, and whatever is directly in an array.
    fn spell_out(&mut self, ty: &Ty, is_in_array: bool) {
        let recorded = &mut self.model.types_to_spell_out;
        match ty {
            Ty::Pointer(_, pointee) => self.spell_out(pointee, false),
            Ty::Array(element, _) => {
                recorded.insert(ty.to_string());
                self.spell_out(element, true);
            }
            // A structure is recorded only so that it is visited once. Its aliases do no harm.
            Ty::Struct(structure) => {
                let is_new = recorded.insert(structure.name.clone());
                for (_, member) in structure.members.iter().filter(|_| is_new) {
                    self.spell_out(member, false);
                }
            }
            _ if is_in_array || matches!(ty, Ty::Matrix(..)) => _ = recorded.insert(ty.to_string()),
            _ => {}
        }
    }
}
