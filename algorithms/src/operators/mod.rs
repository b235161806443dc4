//! What is folded: a built-in operator or the user's, as WGSL modules.
//!
//! The module `operator`, like the `sum` that a chain scans, has:
//!
//! | Name | Meaning |
//! |---|---|
//! | `Sum`, `combine`, `identity` | the monoid. The first operand is from the earlier elements. |
//! | `SUM_WORDS`, `to_words`, `from_words` | a sum's bits, for other workgroups |
//! | `ADDS_INTEGERS` | `combine` is `+` on words, for which devices have instructions |
//! | `lift(element, position) -> Sum`, `lower(sum) -> Element` | the way in and out; a `sum` need not have them |

use crate::{
    choices::{Element, Operator},
    context::Context,
    draft::Draft,
    element::Type,
    error::{Error, refuse},
    kernel::Kernel,
};

/// A `sum` that counts items.
pub const COUNT: &str = include_str!("count.wgsl");
/// A `sum` that folds `operator`, and starts again at each head.
pub const SEGMENTED: &str = include_str!("segmented.wgsl");
/// A `sum` that is `operator` itself.
pub const WHOLE: &str = include_str!("whole.wgsl");

/// A published sum has at most 31 words, and a segmented one spends one of them on its heads.
const MAX_ELEMENT_WORDS: u32 = 30;

/// An operator on the elements of one type.
#[derive(Clone, Debug)]
pub struct Monoid {
    pub element: Type,
    /// `None` for the source's `combine`.
    operator: Option<Operator>,
}

impl Monoid {
    /// The request's `--operator`, or its source's `combine`, or else addition.
    pub fn new(context: &Context, element: Type) -> Result<Self, Error> {
        let has_combine = context.source.declares("combine");
        if has_combine && context.request.operator.is_some() {
            return refuse("give --operator or a --source with `combine`, and not both");
        }
        if element.words() > MAX_ELEMENT_WORDS {
            return refuse(format!(
                "`{}` has {} scalars, and a fold takes at most {MAX_ELEMENT_WORDS}",
                element.spelling,
                element.words()
            ));
        }
        if has_combine {
            return Ok(Self { element, operator: None });
        }

        let kind = element.kind;
        match context.request.operator.unwrap_or(Operator::Add) {
            _ if kind == Element::Struct => {
                refuse("a struct has no built-in operator: declare `combine` and `identity`")
            }
            _ if context.source.declares("identity") && context.request.operator.is_none() => {
                refuse("the source declares `identity`, but no `combine`")
            }
            Operator::And | Operator::Or | Operator::Xor if kind.is_float() => {
                refuse("floats have no bitwise operators")
            }
            Operator::Argmin | Operator::Argmax if !kind.is_scalar() => {
                refuse("argmin and argmax take scalars")
            }
            operator => Ok(Self { element, operator: Some(operator) }),
        }
    }

    /// The same, for an algorithm that has nowhere to write a position.
    pub fn without_position(context: &Context, element: Type) -> Result<Self, Error> {
        let monoid = Self::new(context, element)?;
        if monoid.finds_position() {
            return refuse("only reduce takes argmin and argmax");
        }
        Ok(monoid)
    }

    /// Whether its sums also have a `position`.
    pub fn finds_position(&self) -> bool {
        matches!(self.operator, Some(Operator::Argmin | Operator::Argmax))
    }

    pub fn commutes(&self) -> bool {
        self.operator.is_some()
    }

    pub fn sum_words(&self) -> u32 {
        self.element.words() + u32::from(self.finds_position())
    }

    /// Gives a kernel the modules `element` and `operator`.
    pub fn add_to(&self, kernel: Kernel, draft: &mut Draft) -> Kernel {
        let kind = self.element.kind;
        let mut kernel = kernel.module("element", self.element.module());
        let Some(operator) = self.operator else {
            let ty = &*self.element.spelling;
            draft.calls("combine", &[ty, ty], ty);
            draft.calls("identity", &[], ty);
            kernel.is_ordered = true;
            return kernel
                .module("operator", include_str!("plain.wgsl"))
                .module("arithmetic", "import user::{combine, identity};")
                .constant("ADDS_INTEGERS", false);
        };

        if let Some(arithmetic) = arithmetic(operator, kind) {
            kernel.is_ordered = kind.is_float();
            let adds_integers = operator == Operator::Add && !kind.is_float() && !kind.is_wide();
            return kernel
                .module("operator", include_str!("plain.wgsl"))
                .module("arithmetic", arithmetic)
                .module("double", include_str!("double.wgsl"))
                .constant("ADDS_INTEGERS", adds_integers);
        }
        let order = if kind.is_wide() {
            include_str!("wide_order.wgsl")
        } else {
            include_str!("order.wgsl")
        };
        let extreme = if self.finds_position() {
            include_str!("best_position.wgsl")
        } else {
            include_str!("extreme.wgsl")
        };
        kernel
            .module("operator", extreme)
            .module("order", order)
            .constant("WANTS_GREATEST", matches!(operator, Operator::Max | Operator::Argmax))
            .constant("IS_FLOAT", kind.is_float())
            .constant("IS_SIGNED", kind.is_signed())
    }

    /// The same, for a kernel that meets the elements from the last to the first.
    pub fn add_reversed_to(&self, kernel: Kernel, draft: &mut Draft) -> Kernel {
        let kernel = self.add_to(kernel, draft);
        if self.commutes() {
            return kernel;
        }
        let forward = kernel.modules["operator"].clone();
        kernel.module("forward", forward).module("operator", include_str!("reversed.wgsl"))
    }
}

/// The module `arithmetic` that `plain.wgsl` imports. `None` for the operators that compare.
fn arithmetic(operator: Operator, kind: Element) -> Option<String> {
    let (combined, identity) = match (operator, kind) {
        (Operator::Min | Operator::Max | Operator::Argmin | Operator::Argmax, _) => return None,
        (Operator::And, _) => ("a & b", "~Typed(0)"),
        (Operator::Or, _) => ("a | b", "Typed(0)"),
        (Operator::Xor, _) => ("a ^ b", "Typed(0)"),
        (Operator::Add, Element::F64) => ("double_add(a, b)", "Typed(0)"),
        (Operator::Mul, Element::F64) => ("double_multiply(a, b)", "DOUBLE_ONE"),
        (Operator::Add, _) if kind.is_wide() => ("wide_add(a, b)", "Typed(0)"),
        (Operator::Mul, _) if kind.is_wide() => ("wide_multiply(a, b)", "Typed(1, 0)"),
        (Operator::Add, _) => ("a + b", "Typed(0)"),
        (Operator::Mul, _) => ("a * b", "Typed(1)"),
    };
    Some(format!(
        "import double::{{DOUBLE_ONE, double_add, double_multiply}};
        import element::{{Typed}};
        import tile::wide::{{wide_add, wide_multiply}};
        fn combine(a: Typed, b: Typed) -> Typed {{ return {combined}; }}
        fn identity() -> Typed {{ return {identity}; }}"
    ))
}
