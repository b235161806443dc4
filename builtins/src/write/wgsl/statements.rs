//! Turns a body's statements into lines.

use super::{
    forms::WgslHost,
    spelling::{self, PREFIX, own_type, value},
};
use crate::{
    build::{
        Array, Region, Source, Value, Variable,
        code::{Address, Block, Expression, Statement},
    },
    call::Combiner,
    catalogue::{Scope, Sign},
    lent::Lent,
};
use rspirv::spirv::Op;
use std::collections::BTreeSet;

/// What a domain's functions need from the entry points that reach them.
#[derive(Debug, Default)]
pub struct Usage {
    /// By their names in WGSL.
    pub builtins: BTreeSet<&'static str>,
    pub variables: BTreeSet<Variable>,
    pub has_subgroup_calls: bool,
}

pub struct Lines<'a> {
    pub host: &'a WgslHost,
    pub combiner: Option<&'a Combiner>,
    pub lent: Option<&'a Lent>,
    pub domain: usize,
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
    fn arm(&mut self, block: &Block, results: &[Value]) {
        self.depth += 1;
        self.block(block);
        for (result, own) in results.iter().zip(&block.values) {
            self.line(&format!("{} = {};", value(*result), value(*own)));
        }
        self.depth -= 1;
    }

    fn lent(&self, array: Array) -> Option<&Lent> {
        self.lent.filter(|_| array.region == Region::Lent)
    }

    fn is_atomic(&self, array: Array) -> bool {
        self.lent(array).map_or(array.region.is_atomic(), |lent| lent.takes_atomics)
    }

    /// A word as a signed array of the host's holds it, or back from there.
    fn retyped(&self, array: Array, to: &str, word: String) -> String {
        if self.lent(array).is_some_and(|lent| lent.sign == Sign::Signed) {
            format!("bitcast<{to}>({word})")
        } else {
            word
        }
    }

    fn cell(&self, Address { array, index, record }: Address) -> String {
        if let Some((slot, word)) = record {
            return format!("{}[{}][{word}]", spelling::array(array, self.domain), value(slot));
        }
        let Some(lent) = self.lent(array) else {
            return format!("{}[{}]", spelling::array(array, self.domain), value(index));
        };
        let step =
            |symbol, by: Option<u32>| by.map(|by| format!(" {symbol} {by}u")).unwrap_or_default();
        let level =
            |(stride, len)| format!("[{}{}{}]", value(index), step('/', stride), step('%', len));
        lent.name.clone() + &lent.levels().map(level).collect::<String>()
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
            Statement::Write(address, new) => self.line(&format!(
                "{} = {};",
                self.cell(*address),
                self.retyped(address.array, "i32", value(*new))
            )),
            Statement::Atomic(op, address, word) => {
                self.line(&format!(
                    "{}(&{}, {});",
                    spelling::atomic(*op),
                    self.cell(*address),
                    self.retyped(address.array, "i32", value(*word))
                ));
            }
            Statement::Barrier(Scope::Workgroup) => self.line("workgroupBarrier();"),
            Statement::Barrier(Scope::Subgroup) => self.line("subgroupBarrier();"),
            // WGSL has no such arrays.
            Statement::SetItem(..) => {}
            Statement::ReadUniform(array, cells) if array.region == Region::Lent => {
                for (name, at) in cells {
                    let load =
                        format!("workgroupUniformLoad(&{})", self.cell(Address::at(*array, *at)));
                    self.define(&[*name], [self.retyped(*array, "u32", load)]);
                }
            }
            Statement::ReadUniform(array, cells) => {
                let all = format!("{}_all", value(cells[0].0));
                self.line(&format!(
                    "let {all} = workgroupUniformLoad(&{});",
                    spelling::array(*array, self.domain)
                ));
                cells.iter().for_each(|(name, at)| self.define(&[*name], [format!("{all}[{at}]")]));
            }
            Statement::If { condition, arms, results } => {
                for result in results {
                    self.line(&format!("var {}: {};", value(*result), own_type(result.ty)));
                }
                self.line(&format!("if {} {{", value(*condition)));
                self.arm(&arms[0], results);
                if !results.is_empty() || !arms[1].statements.is_empty() {
                    self.line("} else {");
                    self.arm(&arms[1], results);
                }
                self.line("}");
            }
            Statement::Loop { carried, start, body, again, results, .. } => {
                for (result, start) in results.iter().zip(start) {
                    self.line(&format!("var {} = {};", value(*result), value(*start)));
                }
                self.line("loop {");
                self.depth += 1;
                self.define(carried, results.iter().copied().map(value));
                self.depth -= 1;
                self.arm(body, results);
                self.line(&format!("  if !{} {{ break; }}", value(*again)));
                self.line("}");
            }
            Statement::Combine { operands, results } => self.combine(operands, results),
        }
    }

    fn combine(&mut self, operands: &[Vec<Value>; 2], results: &[Value]) {
        let Some(Combiner { function, signature, .. }) = self.combiner else { return };
        let scalars = &mut operands.iter().flatten().copied().map(value);
        let (all, mut arguments) = (format!("{}_all", value(results[0])), Vec::new());
        for (at, parameter) in signature.inputs().enumerate() {
            let operand = self.host.build(&parameter.form, scalars);
            if parameter.form.is_pointer() {
                self.line(&format!("var {all}_{at} = {operand};"));
            }
            arguments.push(if parameter.form.is_pointer() {
                format!("&{all}_{at}")
            } else {
                operand
            });
        }
        self.line(&format!(
            "let {all} = {}({});",
            self.host.functions[function],
            arguments.join(", ")
        ));
        self.define(results, signature.outputs().flat_map(|form| self.host.take(form, &all)));
    }

    fn evaluate(&mut self, name: Value, expression: &Expression) -> String {
        let spell = |values: &[Value]| values.iter().copied().map(value).collect::<Vec<_>>();
        match expression {
            // A constant expression may not be infinite or overflow, and a `let` is no constant.
            Expression::Apply(op, operands)
                if operands.iter().all(|own| matches!(own.source, Source::Constant(_))) =>
            {
                let mut operands = spell(operands);
                let first = format!("{}_first", value(name));
                self.line(&format!("let {first} = {};", operands[0]));
                operands[0] = first;
                spelling::apply(*op, name.ty, &operands)
            }
            Expression::Apply(op, operands) => spelling::apply(*op, name.ty, &spell(operands)),
            Expression::Component(vector, at) => format!("{}[{at}]", value(*vector)),
            Expression::Subgroup(op, operation, operands) => {
                self.usage.has_subgroup_calls = true;
                format!("{}({})", spelling::subgroup(*op, *operation), spell(operands).join(", "))
            }
            Expression::BuiltIn(builtin) => {
                self.usage.builtins.insert(spelling::builtin(*builtin));
                format!("{PREFIX}{}", spelling::builtin(*builtin))
            }
            Expression::Load(variable) => {
                self.usage.variables.insert(*variable);
                spelling::variable(*variable)
            }
            Expression::Read(address) | Expression::VolatileRead(address) => {
                let cell = self.cell(*address);
                self.retyped(
                    address.array,
                    "u32",
                    if self.is_atomic(address.array) {
                        format!("atomicLoad(&{cell})")
                    } else {
                        cell
                    },
                )
            }
            Expression::ItemCount | Expression::Item(_) => String::new(),
        }
    }
}
