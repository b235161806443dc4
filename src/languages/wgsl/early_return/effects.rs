//! Says what a returned invocation may evaluate, and what may be evaluated later than it was written.
//!
//! Code is *harmless* if running it with any values at all has no effect outside the invocation,
//! reads nothing out of bounds, and ends. That leaves arithmetic, the invocation's variables and
//! read-only memory at fixed places, and the group calls themselves.

use super::{
    outline::{Form, Node, indices, operands, subexpressions, without_parentheses},
    shader::{Named, Shader, Symbol},
};
use crate::languages::wgsl::{
    model::{COMMUTATIVE, is_predeclared},
    syntax::{Expression, Shape, Tokens},
};
use rustc_hash::FxHashSet;

/// How the names start of the built-in functions that touch memory or other invocations.
const IMPURE_FAMILIES: [&str; 8] =
    ["atomic", "texture", "storage", "workgroup", "subgroup", "quad", "dpd", "fwidth"];

/// What the calls in one statement may change, apart from memory that invocations share.
#[derive(Clone, Copy)]
pub struct Changes {
    locals: bool,
    privates: bool,
}

impl Changes {
    pub fn are_none(self) -> bool {
        !self.locals && !self.privates
    }
}

/// An expression such as `&(*p).totals[k]`, taken apart.
pub struct Place<'e> {
    /// The name that it starts from. `None` if it starts from a computed value, such as a call.
    pub root: Option<usize>,
    /// What must be evaluated to find the place: that value if there is one, and then the indices.
    pub operands: Vec<&'e Expression>,
}

pub struct Effects<'t> {
    shader: &'t Shader<'t>,
    /// The harmless functions whose results follow from their arguments and from read-only memory.
    pure_functions: FxHashSet<Symbol>,
}

impl<'t> Effects<'t> {
    pub fn new(shader: &'t Shader<'t>) -> Self {
        let mut effects = Self { shader, pure_functions: FxHashSet::default() };
        for routine in &shader.routines {
            let tokens = routine.body.open..routine.body.close;
            let nodes = routine.body.descendants();
            let has_only_harmless_parts =
                nodes.into_iter().all(|node| effects.has_harmless_expressions(node));
            let is_pure = has_only_harmless_parts
                && !shader.tree.is_stub(routine.declaration)
                && !shader.has_call(&tokens)
                && shader.mentioned(tokens, Named::Private).next().is_none();
            if is_pure {
                effects.pure_functions.insert(routine.symbol());
            }
        }
        effects
    }

    fn sign(&self, expression: &Expression) -> &str {
        match expression.shape {
            Shape::Unary(_) => self.shader.text.word(expression.tokens.start),
            _ => "",
        }
    }

    /// Whether it is of the form `&place`.
    pub fn is_address(&self, expression: &Expression) -> bool {
        self.sign(without_parentheses(expression)) == "&"
    }

    pub fn place<'e>(&self, expression: &'e Expression) -> Place<'e> {
        match &expression.shape {
            Shape::Name(_) => Place { root: Some(expression.tokens.start), operands: Vec::new() },
            Shape::Group(inner) => self.place(inner),
            Shape::Unary(inner) if matches!(self.sign(expression), "&" | "*") => self.place(inner),
            Shape::Path(base, steps) => {
                let mut place = self.place(base);
                place.operands.extend(indices(steps));
                place
            }
            _ => Place { root: None, operands: vec![expression] },
        }
    }

    /// Whether these tokens name only constants and overrides.
    pub fn is_constant(&self, tokens: &Tokens) -> bool {
        tokens.clone().all(|token| self.shader.named(token) == Named::Constant)
            && !self.shader.has_call(tokens)
    }

    /// Whether these tokens give the same value wherever they are in a statement, and call nothing.
    pub fn is_repeatable(&self, tokens: &Tokens) -> bool {
        tokens.clone().all(|token| {
            let named = self.shader.named(token);
            self.shader.text.word(token) != "("
                && matches!(
                    named,
                    Named::Constant | Named::Value | Named::Uniform | Named::ReadOnlyStorage
                )
        })
    }

    /// Whether the function or the constructor that a call names only computes a value.
    pub fn is_pure_call(&self, call: &Expression) -> bool {
        let token = call.tokens.start;
        let name = self.shader.text.word(token);
        match self.shader.scopes.declaration_of(token) {
            Some(symbol) => {
                self.shader.named(token) == Named::Constant || self.pure_functions.contains(&symbol)
            }
            None if name == COMMUTATIVE => true,
            None => {
                is_predeclared(name) && !IMPURE_FAMILIES.iter().any(|start| name.starts_with(start))
            }
        }
    }

    /// Whether a returned invocation may write a collective's result through this pointer.
    pub fn is_harmless_output(&self, pointer: &Expression) -> bool {
        let place = self.place(pointer);
        place.operands.iter().all(|index| self.is_constant(&index.tokens))
            && place.root.is_some_and(|root| self.shader.is_per_invocation(root))
    }

    pub fn is_harmless(&self, expression: &Expression) -> bool {
        let are_operands_harmless =
            || operands(expression).into_iter().all(|operand| self.is_harmless(operand));
        match &expression.shape {
            Shape::Literal => true,
            Shape::Name(_) => self.shader.named(expression.tokens.start) != Named::Shared,
            Shape::Group(inner) => self.is_harmless(inner),
            Shape::Unary(inner) => match self.sign(expression) {
                // Taking an address reads nothing but the indices.
                "&" => self.place(inner).operands.into_iter().all(|index| self.is_harmless(index)),
                "*" => false,
                _ => self.is_harmless(inner),
            },
            Shape::Chain(_, rest) => {
                let may_skip_call = rest.iter().any(|(operator, operand)| {
                    matches!(*operator, "&&" | "||") && self.shader.has_call(&operand.tokens)
                });
                !may_skip_call && are_operands_harmless()
            }
            Shape::Path(_, steps) => {
                let root = self.place(expression).root.map(|root| self.shader.named(root));
                // An array in storage may have any length, but never 0.
                let is_in_bounds = |index: &Expression| match root {
                    Some(Named::ReadOnlyStorage) => self.is_zero(index),
                    _ => self.is_constant(&index.tokens),
                };
                root != Some(Named::Pointer)
                    && indices(steps).all(is_in_bounds)
                    && are_operands_harmless()
            }
            Shape::Call(..) => {
                let is_harmless_callee = match self.shader.as_call(expression) {
                    Some(call) => call.outputs().all(|pointer| self.is_harmless_output(pointer)),
                    None => self.is_pure_call(expression),
                };
                is_harmless_callee && are_operands_harmless()
            }
        }
    }

    fn is_zero(&self, index: &Expression) -> bool {
        let word = self.shader.text.word(index.tokens.start);
        matches!(index.shape, Shape::Literal) && matches!(word, "0" | "0u" | "0i")
    }

    /// Whether a statement is harmless, leaving aside where it jumps and any statements inside it.
    pub fn has_harmless_expressions(&self, node: &Node) -> bool {
        let may_store = |target: &Expression| {
            let root = self.place(target).root.map(|root| self.shader.named(root));
            matches!(root, Some(Named::Local | Named::Private))
        };
        let is_harmless_form = match &node.form {
            Form::Assign(assignment) => assignment.target.is_none_or(may_store),
            Form::Loop(_) => false,
            _ => true,
        };
        is_harmless_form
            && node.expressions().into_iter().all(|expression| self.is_harmless(expression))
    }

    /// Whether a whole statement is harmless, and goes on to the next one.
    pub fn is_harmless_statement(&self, node: &Node) -> bool {
        node.exits().is_empty()
            && node.descendants().into_iter().all(|part| self.has_harmless_expressions(part))
    }

    pub fn changes(&self, node: &Node) -> Changes {
        let mut changes = Changes { locals: false, privates: false };
        for expression in node.subexpressions() {
            let token = expression.tokens.start;
            let named = self.shader.named(token);
            let is_pointer = self.sign(expression) == "&" || named == Named::Pointer;
            let is_impure_function = named == Named::Function && !self.is_pure_call(expression);
            changes.locals |= is_pointer;
            changes.privates |= is_pointer || is_impure_function;
        }
        changes
    }

    /// Whether an expression has no effect, and has the same value after its statement's calls as
    /// before. A collective is a barrier, so any shared memory may change across one.
    pub fn is_stable(&self, expression: &Expression, changes: Changes) -> bool {
        subexpressions(expression).into_iter().all(|part| match part.shape {
            Shape::Call(..) => self.is_pure_call(part),
            Shape::Name(_) => match self.shader.named(part.tokens.start) {
                Named::Local => !changes.locals,
                Named::Private => !changes.privates,
                // A pointer never changes, but what it points to may.
                Named::Pointer => part.tokens == expression.tokens,
                Named::Shared => false,
                // This cannot change, but a load that moved past a barrier would start later, and
                // could not be shared with one before the barrier.
                Named::ReadOnlyStorage => false,
                _ => true,
            },
            _ => true,
        })
    }
}
