//! Splits each statement of the spine that is not harmless, so that its group calls stand alone.
//!
//! ```text
//! out[i] = tile[j] + workgroupAdd(x[i]);
//! ```
//!
//! becomes these statements, all on the first one's line:
//!
//! ```text
//! let value_1 = tile[j];                   // WGSL evaluates this first, and the call may change it
//! let value_2 = x[i];                      // a ghost must not load this
//! let result_3 = workgroupAdd(value_2);    // harmless
//! out[i] = value_1 + result_3;
//! ```

use super::{
    editor::Editor,
    effects::{Changes, Effects},
    outline::{Assignment, Form, Node, operands, without_parentheses},
    shader::{GroupCall, Shader},
    spine::{Role, Spine},
};
use crate::languages::wgsl::syntax::{Expression, Shape, Tokens};
use std::collections::BTreeMap;

/// The source after one round. `None` if no statement needs splitting.
pub fn hoist<'t>(
    shader: &'t Shader<'t>,
    effects: &'t Effects<'t>,
    spine: &'t Spine<'t>,
) -> Option<String> {
    let mut editor = Editor::new(shader.text);
    for routine in &spine.routines {
        for node in spine.marked(&routine.body) {
            let mark = spine.mark(node);
            // A call in the condition of the first return would put that branch on the spine.
            let is_early_return = mark.role == Role::Spine
                && node.conditions().iter().any(|test| spine.branches.has_returning(&test.tokens));
            let meets_ghosts = mark.has_ghosts || is_early_return;
            if !meets_ghosts || mark.role == Role::Tail && routine.is_entry_point {
                continue;
            }
            let mut splitter = Splitter {
                shader,
                effects,
                editor: &mut editor,
                changes: effects.changes(node),
                prelude: String::new(),
                replacements: BTreeMap::new(),
                repeatable: BTreeMap::new(),
            };
            match mark.role {
                Role::Spine => splitter.spine_statement(node),
                _ => splitter.unstorable_declaration(node),
            }
            splitter.finish(node);
        }
    }
    editor.finish()
}

/// What stands in for the tokens up to `end`.
struct Replacement {
    end: usize,
    text: String,
}

/// Splits one statement.
struct Splitter<'t, 'e> {
    shader: &'t Shader<'t>,
    effects: &'t Effects<'t>,
    editor: &'e mut Editor<'t>,
    changes: Changes,
    /// The statements that go before it.
    prelude: String,
    /// By their first tokens. They never overlap.
    replacements: BTreeMap<usize, Replacement>,
    /// The name of each saved value that a second mention can share, by the value's text.
    repeatable: BTreeMap<String, String>,
}

impl Splitter<'_, '_> {
    fn finish(self, node: &Node) {
        if !self.prelude.is_empty() {
            self.editor.before(node.tokens.start, self.prelude);
        }
        for (start, replacement) in self.replacements {
            // A name must not run into a keyword, as it would in `return(x)`.
            let text = self.shader.text;
            let touches_keyword = text.tokens[start - 1].is_name()
                && text.tokens[start - 1].end() == text.tokens[start].start;
            let space = if touches_keyword { " " } else { "" };
            self.editor.replace(start..replacement.end, format!("{space}{}", replacement.text));
        }
    }

    fn has_call(&self, expression: &Expression) -> bool {
        self.shader.has_call(&expression.tokens)
    }

    fn spine_statement(&mut self, node: &Node) {
        let is_harmless = self.effects.has_harmless_expressions(node);
        let first = node.expressions().first().copied();
        match (&node.form, first) {
            // Only the first condition of a chain can have a call, after `reshape.rs`.
            (Form::If(..) | Form::BreakIf(_), Some(condition)) => self.extract(condition),
            (Form::Switch(..), Some(selector)) if self.has_call(selector) => self.extract(selector),
            (Form::Loop(_), _) | (_, None) => {}
            _ if is_harmless => {}
            (Form::Assign(assignment), _) => self.assignment(assignment),
            (Form::Call(expression), _) => match self.shader.as_call(expression) {
                Some(call) => {
                    let copies_back = self.prepare_arguments(call);
                    self.editor.after(node.tokens.end - 1, copies_back);
                }
                None => self.extract(expression),
            },
            (_, Some(value)) => match self.shader.as_call(value) {
                Some(call) if call.outputs().all(|out| self.effects.is_harmless_output(out)) => {
                    self.prepare_arguments(call);
                }
                _ if self.has_call(value) => self.extract(value),
                // It is a helper's result or a selector, which ghosts pass through.
                _ => self.save(value.tokens.clone(), "value"),
            },
        }
    }

    /// A value that no `var` can hold cannot be declared outside a guard and computed inside it.
    /// So its operands are computed apart, which leaves a declaration that needs no guard.
    fn unstorable_declaration(&mut self, node: &Node) {
        let Form::Declare(variable) = node.form else { return };
        let Some(value) = variable.value.as_ref().map(without_parentheses) else { return };
        if self.shader.storable_type(variable.name).is_some() || self.effects.is_harmless(value) {
            return;
        }
        let parts = match value.shape {
            Shape::Call(..) if self.effects.is_pure_call(value) => operands(value),
            _ if self.effects.is_address(value) => self.effects.place(value).operands,
            _ => return,
        };
        let is_storable = |part: &&Expression| !self.effects.is_address(part);
        let parts: Vec<&Expression> = parts.into_iter().filter(is_storable).collect();
        self.make_harmless(&parts);
    }

    /// WGSL finds the target, then loads it if there is an operator, and then evaluates the value.
    fn assignment(&mut self, assignment: &Assignment) {
        let indices = assignment.target.map(|target| self.effects.place(target).operands);
        let indices = indices.unwrap_or_default();
        self.extract_in_order(&indices);
        let Some(value) = assignment.value.filter(|value| self.has_call(value)) else { return };
        for index in indices {
            self.freeze(index);
        }

        if let (Some(target), Some(operator)) = (assignment.target, assignment.operator)
            && !self.changes.are_none()
            && !self.effects.is_stable(target, self.changes)
        {
            let old = self.editor.numbered_name("value");
            self.prelude += &format!("let {old} = {}; ", self.spell(&target.tokens));
            self.replace(target.tokens.end..value.tokens.start, format!("= {old} {operator} ("));
            self.editor.before(value.tokens.end, ")");
        }
        self.extract(value);
    }

    /// Moves every group call in an expression to the prelude, after whatever must precede it.
    fn extract(&mut self, expression: &Expression) {
        if !self.has_call(expression) {
            return;
        }
        if let Some(call) = self.shader.as_call(expression) {
            let copies_back = self.prepare_arguments(call);
            self.save(expression.tokens.clone(), "result");
            self.prelude += copies_back.trim_start();
            return;
        }
        match &expression.shape {
            Shape::Chain(first, rest) => self.chain(first, rest),
            // A variable is loaded only after its indices are evaluated.
            Shape::Path(..) => self.extract_in_order(&self.effects.place(expression).operands),
            _ => self.extract_in_order(&operands(expression)),
        }
    }

    fn extract_in_order(&mut self, operands: &[&Expression]) {
        let Some(last) = operands.iter().rposition(|operand| self.has_call(operand)) else {
            return;
        };
        for operand in &operands[..last] {
            self.extract(operand);
            self.freeze(operand);
        }
        self.extract(operands[last]);
    }

    fn chain(&mut self, first: &Expression, rest: &[(&'static str, Expression)]) {
        self.extract(first);
        let mut left = first.tokens.clone();
        let mut is_left_stable = self.effects.is_stable(first, self.changes);
        for (operator, operand) in rest {
            if self.has_call(operand) && matches!(*operator, "&&" | "||") {
                self.short_circuit(left.clone(), operator, operand);
            } else if self.has_call(operand) {
                if !is_left_stable {
                    self.save(left.clone(), "value");
                }
                self.extract(operand);
            }
            is_left_stable &= self.effects.is_stable(operand, self.changes);
            left.end = operand.tokens.end;
        }
    }

    /// Writes `left && right` as `var test = left; if test { test = right; }`.
    fn short_circuit(&mut self, left: Tokens, operator: &str, right: &Expression) {
        let test = self.editor.numbered_name("test");
        let negation = if operator == "||" { "!" } else { "" };
        self.prelude += &format!("var {test} = {}; if {negation}{test} {{ ", self.spell(&left));
        self.extract(right);
        // The names that were declared in the braces end with them.
        self.repeatable.clear();
        self.prelude += &format!("{test} = {}; }} ", self.spell(&right.tokens));
        self.replace(left.start..right.tokens.end, test);
    }

    /// Makes a call's arguments harmless. Returns the statements that must follow the call.
    fn prepare_arguments(&mut self, call: GroupCall) -> String {
        let arguments: Vec<&Expression> = call.arguments.iter().collect();
        self.extract_in_order(&arguments);
        let parts = arguments.iter().flat_map(|argument| match self.effects.is_address(argument) {
            true => self.effects.place(argument).operands,
            false => vec![*argument],
        });
        self.make_harmless(&parts.collect::<Vec<_>>());

        // A result for shared memory goes to a local copy, which only live invocations store.
        let mut copies_back = String::new();
        for pointer in call.outputs().filter(|pointer| !self.effects.is_harmless_output(pointer)) {
            self.freeze(pointer);
            let place = match &without_parentheses(pointer).shape {
                Shape::Unary(place) => self.spell(&place.tokens),
                _ => format!("*{}", self.spell(&pointer.tokens)),
            };
            let copy = self.editor.numbered_name("copy");
            self.prelude += &format!("var {copy} = {place}; ");
            copies_back += &format!(" {place} = {copy}; ");
            self.replace(pointer.tokens.clone(), format!("&{copy}"));
        }
        copies_back
    }

    /// Saves those of some operands that are not harmless, and keeps the order of evaluation.
    fn make_harmless(&mut self, operands: &[&Expression]) {
        let needs_saving = |operand: &&Expression| {
            !self.is_replaced(&operand.tokens)
                && (self.has_call(operand) || !self.effects.is_harmless(operand))
        };
        let saved: Vec<bool> = operands.iter().map(needs_saving).collect();
        let Some(last) = saved.iter().rposition(|is_saved| *is_saved) else { return };
        for (operand, is_saved) in operands[..=last].iter().zip(saved) {
            if is_saved {
                self.save(operand.tokens.clone(), "value");
            } else {
                self.freeze(operand);
            }
        }
    }

    /// Evaluates an operand now, unless it would give the same later.
    fn freeze(&mut self, operand: &Expression) {
        if self.is_replaced(&operand.tokens) {
            return;
        }
        if self.effects.is_address(operand) {
            for index in self.effects.place(operand).operands {
                self.freeze(index);
            }
        } else if !self.effects.is_stable(operand, self.changes) {
            self.save(operand.tokens.clone(), "value");
        }
    }

    /// Whether these tokens are all inside one replacement.
    fn is_replaced(&self, tokens: &Tokens) -> bool {
        let nearest = self.replacements.range(..=tokens.start).next_back();
        nearest.is_some_and(|(_, replacement)| replacement.end >= tokens.end)
    }

    /// Moves an expression to a `let` in the prelude.
    fn save(&mut self, tokens: Tokens, stem: &str) {
        if self.is_replaced(&tokens) {
            return;
        }
        let value = self.spell(&tokens);
        if let Some(name) = self.repeatable.get(&value).cloned() {
            return self.replace(tokens, name);
        }
        let name = self.editor.numbered_name(stem);
        self.prelude += &format!("let {name} = {value}; ");
        if self.effects.is_repeatable(&tokens) {
            self.repeatable.insert(value, name.clone());
        }
        self.replace(tokens, name);
    }

    fn replace(&mut self, tokens: Tokens, text: String) {
        let inner: Vec<usize> =
            self.replacements.range(tokens.clone()).map(|(start, _)| *start).collect();
        for start in inner {
            self.replacements.remove(&start);
        }
        self.replacements.insert(tokens.start, Replacement { end: tokens.end, text });
    }

    /// Some tokens on one line, with the replacements that have been made in them.
    fn spell(&self, tokens: &Tokens) -> String {
        let text = self.shader.text;
        let mut spelled = String::new();
        let mut token = tokens.start;
        while token < tokens.end {
            if token > tokens.start && text.tokens[token - 1].end() < text.tokens[token].start {
                spelled.push(' ');
            }
            let replacement = self.replacements.get(&token);
            spelled += replacement.map_or(text.word(token), |replacement| &replacement.text);
            token = replacement.map_or(token + 1, |replacement| replacement.end);
        }
        spelled
    }
}
