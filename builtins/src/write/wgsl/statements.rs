//! Turns a body's statements into lines.

use super::{
    forms::WgslHost,
    spelling::{self, PREFIX, unsigned_type, value},
};
use crate::{
    build::{
        Array, Region, Source, Value, Variable,
        code::{Address, Block, Expression, Loop, Statement},
    },
    call::Combiner,
    catalogue::{Scope, Sign},
    lent::{Lent, Level},
};
use rspirv::spirv::Op;
use std::collections::BTreeSet;

/// What a domain's functions need from the entry points that reach them.
#[derive(Debug, Default)]
pub struct Usage {
    /// The built-ins that they read, by their names in WGSL.
    pub builtins: BTreeSet<&'static str>,
    pub variables: BTreeSet<Variable>,
    pub has_subgroup_calls: bool,
    /// They call the domain's function for the workgroup's extents.
    pub calls_shape: bool,
}

/// The text of one function's body, as it is being written.
pub struct Lines<'a> {
    pub host: &'a WgslHost,
    pub combiner: Option<&'a Combiner>,
    pub lent: Option<&'a Lent>,
    pub domain: usize,
    pub has_common_extents: bool,
    pub usage: &'a mut Usage,
    pub text: String,
    pub depth: usize,
}

impl Lines<'_> {
    pub fn line(&mut self, line: &str) {
        self.text += &format!("{}{line}\n", "  ".repeat(self.depth));
    }

    pub fn define(&mut self, names: &[Value], expressions: impl IntoIterator<Item = String>) {
        for (name, expression) in names.iter().zip(expressions) {
            self.line(&format!("let {} = {expression};", value(*name)));
        }
    }

    pub fn block(&mut self, block: &Block) {
        block.statements.iter().for_each(|statement| self.lower(statement));
    }

    /// Writes a nested block, which leaves its values in the variables `results`.
    fn nested_block(&mut self, block: &Block, results: &[Value]) {
        self.depth += 1;
        self.block(block);
        for (result, new) in results.iter().zip(&block.values) {
            self.line(&format!("{} = {};", value(*result), value(*new)));
        }
        self.depth -= 1;
    }

    fn lent(&self, array: Array) -> Option<&Lent> {
        self.lent.filter(|_| array.region == Region::Lent)
    }

    fn is_atomic(&self, array: Array) -> bool {
        self.lent(array).map_or(array.region.is_atomic(), |lent| lent.takes_atomics)
    }

    /// Bitcasts a word to the type `to`, if it is going into or coming out of a lent array of `i32`.
    fn cast_if_signed(&self, array: Array, to: &str, word: String) -> String {
        if self.lent(array).is_some_and(|lent| lent.sign == Sign::Signed) {
            format!("bitcast<{to}>({word})")
        } else {
            word
        }
    }

    /// An expression that names a cell of scratch.
    fn cell(&self, Address { array, index, record }: Address) -> String {
        if let Some((slot, word)) = record {
            return format!("{}[{}][{word}]", spelling::array(array, self.domain), value(slot));
        }
        let Some(lent) = self.lent(array) else {
            return format!("{}[{}]", spelling::array(array, self.domain), value(index));
        };
        let subscript = |level: Level| {
            let divide = level.divisor.map(|divisor| format!(" / {divisor}u")).unwrap_or_default();
            let wrap = level.modulus.map(|modulus| format!(" % {modulus}u")).unwrap_or_default();
            format!("[{}{divide}{wrap}]", value(index))
        };
        lent.name.clone() + &lent.levels().map(subscript).collect::<String>()
    }

    fn lower(&mut self, statement: &Statement) {
        match statement {
            Statement::Let(name, expression) => {
                let expression = self.evaluate(*name, expression);
                self.define(&[*name], [expression]);
            }
            Statement::Store(variable, new) => {
                self.usage.variables.insert(*variable);
                self.line(&format!("{} = {};", spelling::variable(*variable), value(*new)));
            }
            Statement::Write(address, new) if self.is_atomic(address.array) => {
                self.lower(&Statement::Atomic(Op::AtomicStore, *address, *new));
            }
            Statement::Write(address, new) => {
                let new = self.cast_if_signed(address.array, "i32", value(*new));
                self.line(&format!("{} = {new};", self.cell(*address)));
            }
            Statement::Atomic(op, address, word) => {
                let word = self.cast_if_signed(address.array, "i32", value(*word));
                self.line(&format!("{}(&{}, {word});", spelling::atomic(*op), self.cell(*address)));
            }
            Statement::Barrier(Scope::Workgroup) => self.line("workgroupBarrier();"),
            Statement::Barrier(Scope::Subgroup) => self.line("subgroupBarrier();"),
            // WGSL cannot pass an array whose length is open, so this never occurs.
            Statement::SetItem(..) => {}
            Statement::ReadUniform(array, cells) => self.read_uniform(*array, cells),
            Statement::If { condition, arms, results } => self.lower_if(*condition, arms, results),
            Statement::Loop(repeated) => self.lower_loop(repeated),
            Statement::Combine { operands, results } => self.combine(operands, results),
        }
    }

    fn read_uniform(&mut self, array: Array, cells: &[(Value, u32)]) {
        // A lent array may be large, so its cells are loaded one at a time.
        if array.region == Region::Lent {
            for (name, index) in cells {
                let load =
                    format!("workgroupUniformLoad(&{})", self.cell(Address::at(array, *index)));
                self.define(&[*name], [self.cast_if_signed(array, "u32", load)]);
            }
            return;
        }
        let copy = format!("{}_all", value(cells[0].0));
        let array = spelling::array(array, self.domain);
        self.line(&format!("let {copy} = workgroupUniformLoad(&{array});"));
        for (name, index) in cells {
            self.define(&[*name], [format!("{copy}[{index}]")]);
        }
    }

    fn lower_if(&mut self, condition: Value, [then, otherwise]: &[Block; 2], results: &[Value]) {
        for result in results {
            self.line(&format!("var {}: {};", value(*result), unsigned_type(result.ty)));
        }
        self.line(&format!("if {} {{", value(condition)));
        self.nested_block(then, results);
        if !results.is_empty() || !otherwise.statements.is_empty() {
            self.line("} else {");
            self.nested_block(otherwise, results);
        }
        self.line("}");
    }

    /// The loop's results are variables, which also carry its state from one trip to the next.
    fn lower_loop(&mut self, repeated: &Loop) {
        for (result, start) in repeated.results.iter().zip(&repeated.start) {
            self.line(&format!("var {} = {};", value(*result), value(*start)));
        }
        self.line("loop {");
        self.depth += 1;
        self.define(&repeated.carried, repeated.results.iter().copied().map(value));
        self.depth -= 1;
        self.nested_block(&repeated.body, &repeated.results);
        self.line(&format!("  if !{} {{ break; }}", value(repeated.repeats)));
        self.line("}");
    }

    /// Calls the user's function on two elements.
    fn combine(&mut self, operands: &[Vec<Value>; 2], results: &[Value]) {
        let Some(Combiner { function, signature, .. }) = self.combiner else { return };
        let scalars = &mut operands.iter().flatten().copied().map(value);
        let returned = format!("{}_all", value(results[0]));
        let mut arguments = Vec::new();
        for (position, parameter) in signature.inputs().enumerate() {
            let operand = self.host.build(&parameter.form, scalars);
            if parameter.form.is_pointer() {
                let variable = format!("{returned}_{position}");
                self.line(&format!("var {variable} = {operand};"));
                arguments.push(format!("&{variable}"));
            } else {
                arguments.push(operand);
            }
        }
        let name = &self.host.functions[function];
        self.line(&format!("let {returned} = {name}({});", arguments.join(", ")));
        self.define(results, signature.outputs().flat_map(|form| self.host.take(form, &returned)));
    }

    fn evaluate(&mut self, name: Value, expression: &Expression) -> String {
        let spell = |values: &[Value]| values.iter().copied().map(value).collect::<Vec<_>>();
        match expression {
            // WGSL refuses a constant expression that overflows or is infinite. Putting one operand in
            // a `let` stops the expression from being a constant.
            Expression::Apply(op, operands)
                if operands.iter().all(|operand| matches!(operand.source, Source::Constant(_))) =>
            {
                let mut operands = spell(operands);
                let first = format!("{}_first", value(name));
                self.line(&format!("let {first} = {};", operands[0]));
                operands[0] = first;
                spelling::apply(*op, name.ty, &operands)
            }
            Expression::Apply(op, operands) => spelling::apply(*op, name.ty, &spell(operands)),
            Expression::Component(vector, index) => format!("{}[{index}]", value(*vector)),
            Expression::Subgroup(op, operation, operands) => {
                self.usage.has_subgroup_calls = true;
                format!("{}({})", spelling::subgroup(*op, *operation), spell(operands).join(", "))
            }
            Expression::BuiltIn(builtin) => {
                self.usage.builtins.insert(spelling::builtin(*builtin));
                format!("{PREFIX}{}", spelling::builtin(*builtin))
            }
            // WGSL takes an override to be uniform, and a private variable not to be.
            Expression::Load(Variable::Shape) if self.has_common_extents => {
                self.usage.calls_shape = true;
                format!("{}()", spelling::shape_function(self.domain))
            }
            Expression::Load(variable) => {
                self.usage.variables.insert(*variable);
                spelling::variable(*variable)
            }
            Expression::Read(address) | Expression::VolatileRead(address) => {
                let cell = self.cell(*address);
                let is_atomic = self.is_atomic(address.array);
                let word = if is_atomic { format!("atomicLoad(&{cell})") } else { cell };
                self.cast_if_signed(address.array, "u32", word)
            }
            Expression::ItemCount | Expression::Item(..) => String::new(),
        }
    }
}
