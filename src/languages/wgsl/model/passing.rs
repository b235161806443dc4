//! How a call's arguments reach its body, where they cannot go as the source has them.

use super::{
    lowering::{Lowering, Named},
    types::{Number, Space, Ty},
    uses::{Adapter, Piece},
    value::{Held, Value},
};
use crate::{
    header::functions::Slot,
    languages::wgsl::syntax::{Expression, Shape, Step},
};

/// The name that a pointer or a reference starts from, and the steps from there.
fn path(expression: &Expression) -> (usize, Vec<&Step>) {
    match &expression.shape {
        Shape::Unary(inner) | Shape::Group(inner) => path(inner),
        Shape::Path(base, steps) => {
            let (root, before) = path(base);
            (root, before.into_iter().chain(steps).collect())
        }
        _ => (expression.tokens.start, Vec::new()),
    }
}

#[derive(Default)]
struct Passing<'a> {
    pieces: Vec<Piece>,
    adapter: Adapter,
    /// The variables given so far, each with its parameter. WGSL forbids two pointers into one.
    roots: Vec<(&'a str, String)>,
}

impl Passing<'_> {
    /// Gives the parameter's name.
    fn give(&mut self, piece: Piece, ty: &Ty) -> String {
        let name = format!("sg_{}", self.pieces.len());
        self.pieces.push(piece);
        self.adapter.parameters.push(format!("{name}: {ty}"));
        name
    }
}

fn converted(expression: &Expression, is_converted: bool) -> Piece {
    let (before, after) = if is_converted { ("u32(", ")") } else { ("", "") };
    Piece { before, tokens: Some(expression.tokens.clone()), after }
}

impl<'a> Lowering<'a> {
    /// The place that a pointer argument names, as the adapter spells it.
    fn place(&self, argument: &Expression, passing: &mut Passing<'a>) -> String {
        let (root, steps) = path(argument);
        let (name, given) =
            (self.word(root), passing.roots.iter().find(|(own, _)| *own == self.word(root)));
        let local = match self.lookup(name) {
            Some(Named::Value(Value { ty, held: Held::Reference(_, Space::Function), .. })) => {
                Some(("&", self.pointer_type(Space::Function, &ty)))
            }
            Some(Named::Value(Value { ty: ty @ Ty::Pointer(..), .. })) => Some(("", ty)),
            _ => None,
        };
        let mut place = match (given, local) {
            (Some((_, place)), _) => place.clone(),
            (None, None) => name.to_owned(),
            (None, Some((before, ty))) => format!(
                "(*{})",
                passing.give(Piece { before, tokens: Some(root..root + 1), after: "" }, &ty)
            ),
        };
        passing.roots.push((name, place.clone()));
        for step in steps {
            place += &match step {
                Step::Member(member) => format!(".{}", self.word(*member)),
                Step::Index(index) => {
                    format!("[{}]", passing.give(converted(index, true), &Ty::U32))
                }
            };
        }
        place
    }

    /// `wanted` and `values` have one more than `arguments` if there is an `implied` one.
    pub fn passing(
        &self,
        wanted: &[(Slot, Ty)],
        arguments: &[&Expression],
        values: &[Value],
        implied: Option<&'static str>,
        drops_operator: bool,
    ) -> (Option<Vec<Piece>>, Option<Adapter>) {
        let (mut passing, mut is_adapted) = (Passing::default(), false);
        for (at, (((slot, ty), argument), value)) in
            wanted.iter().zip(arguments).zip(values).enumerate()
        {
            let is_whole_local =
                matches!(value.ty, Ty::Pointer(Space::Function, _)) && path(argument).1.is_empty();
            let name = match ty {
                Ty::Pointer(_, pointee) if !is_whole_local => {
                    let (place, copy) =
                        (self.place(argument, &mut passing), format!("sg_copy{at}"));
                    let start = if slot.is_input { format!(" = {place}") } else { String::new() };
                    passing.adapter.before += &format!("var {copy}: {pointee}{start}; ");
                    passing.adapter.after += &format!("{place} = {copy}; ");
                    is_adapted = true;
                    format!("&{copy}")
                }
                _ => passing.give(
                    converted(argument, *ty == Ty::U32 && value.ty == Number::I32.into()),
                    ty,
                ),
            };
            passing.adapter.arguments.push(name);
        }
        passing.pieces.extend(implied.map(|before| Piece { before, tokens: None, after: "" }));
        let differs = is_adapted
            || drops_operator
            || passing.pieces.iter().any(|piece| !piece.before.is_empty());
        (differs.then_some(passing.pieces), is_adapted.then_some(passing.adapter))
    }
}
