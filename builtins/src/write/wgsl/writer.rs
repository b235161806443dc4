//! Turns domains into the text that a WGSL source gains.

use super::{
    forms::WgslHost,
    spelling::{self, PREFIX, own_type, value},
    statements::{Lines, Usage},
};
use crate::{
    build::Region,
    build::Variable,
    call::{Call, Combiner},
    domain::Domain,
};
use std::collections::BTreeSet;

/// Domains are named by their places in the list that it was made with.
pub struct WgslWriter<'a> {
    host: &'a WgslHost,
    domains: Vec<(&'a Domain, Usage, Option<String>)>,
    /// The output is in the standard dialect, whose compilers check subgroup calls for uniformity.
    is_standard: bool,
}

impl<'a> WgslWriter<'a> {
    pub const PREFIX: &'static str = PREFIX;

    pub fn new(host: &'a WgslHost, domains: &'a [Domain], is_standard: bool) -> Self {
        let list = domains.iter().map(|domain| (domain, Usage::default(), None)).collect();
        let mut writer = Self { host, domains: list, is_standard };
        for (number, domain) in domains.iter().enumerate() {
            let head = format!("fn {PREFIX}prologue_{number}()");
            let prologue = domain
                .prologue()
                .map(|block| writer.function(number, &head, None, |lines| lines.block(&block)));
            writer.domains[number].2 = prologue;
        }
        writer
    }

    fn function(
        &mut self,
        domain: usize,
        head: &str,
        combiner: Option<&Combiner>,
        write: impl FnOnce(&mut Lines),
    ) -> String {
        let (own, usage, _) = &mut self.domains[domain];
        let lent = own.room.lent.as_ref();
        let others_call = std::mem::take(&mut usage.has_subgroup_calls);
        let mut lines =
            Lines { host: self.host, combiner, lent, domain, usage, text: String::new(), depth: 1 };
        write(&mut lines);
        // Whole subgroups take our branches together, which the analysis cannot see.
        let is_exempt = self.is_standard && lines.usage.has_subgroup_calls;
        lines.usage.has_subgroup_calls |= others_call;
        let attribute = if is_exempt { "@diagnostic(off, subgroup_uniformity)\n" } else { "" };
        format!("{attribute}{head} {{\n{}}}\n", lines.text)
    }

    /// A function of this name, for a call with one scope and one operation.
    pub fn body(&mut self, name: &str, call: &Call, home: usize) -> String {
        let (host, signature) = (self.host, &call.signature);
        let code =
            self.domains[home].0.code(&call.request(call.scopes[0], call.operations[0]), signature);
        let parameters =
            || signature.parameters.iter().enumerate().map(|(at, own)| (format!("sg_p{at}"), own));
        let list: Vec<String> =
            parameters().map(|(name, own)| format!("{name}: {}", host.spell(&own.form))).collect();
        let result = signature.result.as_ref().map(|form| format!(" -> {}", host.spell(form)));
        let head = format!("fn {name}({}){}", list.join(", "), result.unwrap_or_default());
        self.function(home, &head, call.combiner.as_ref(), |lines| {
            let inputs = parameters().filter(|(_, own)| own.role.is_input());
            lines.define(&code.inputs, inputs.flat_map(|(name, own)| host.take(&own.form, &name)));
            lines.block(&code.block);
            let scalars = &mut code.block.values.iter().copied().map(value);
            let result = signature.result.as_ref().map(|form| host.build(form, scalars));
            for (name, own) in parameters().filter(|(_, own)| own.role.is_output()) {
                lines.line(&format!("*{name} = {};", host.build(&own.form, scalars)));
            }
            result.inspect(|result| lines.line(&format!("return {result};")));
        })
    }

    /// The built-ins that an entry point must have, once every body is written.
    pub fn builtins(&self, domains: &[usize]) -> BTreeSet<&'static str> {
        domains.iter().flat_map(|number| self.domains[*number].1.builtins.clone()).collect()
    }

    /// The statements that an entry point runs first, on one line. `builtin` gives its expression
    /// for each of `builtins`, and `shape` for its workgroup's extents.
    pub fn prologue(
        &self,
        domains: &[usize],
        builtin: impl Fn(&str) -> String,
        shape: impl FnOnce() -> String,
    ) -> String {
        let mut text: String = self
            .builtins(domains)
            .into_iter()
            .map(|name| format!(" {PREFIX}{name} = {};", builtin(name)))
            .collect();
        if domains.iter().any(|number| self.domains[*number].1.variables.contains(&Variable::Shape))
        {
            text += &format!(" {} = {};", spelling::variable(Variable::Shape), shape());
        }
        let with_prologue = domains.iter().filter(|number| self.domains[**number].2.is_some());
        text.extend(with_prologue.map(|number| format!(" {PREFIX}prologue_{number}();")));
        text
    }

    pub fn uses_subgroups(&self) -> bool {
        let uses = |usage: &Usage| {
            usage.has_subgroup_calls
                || usage.builtins.iter().any(|name| name.starts_with("subgroup"))
        };
        self.domains.iter().any(|(_, usage, _)| uses(usage))
    }

    /// The variables and prologues that the bodies need.
    pub fn declarations(&self) -> String {
        let usages = || self.domains.iter().map(|(_, usage, _)| usage);
        let builtins: BTreeSet<&str> = usages().flat_map(|usage| usage.builtins.clone()).collect();
        let variables: BTreeSet<Variable> =
            usages().flat_map(|usage| usage.variables.clone()).collect();
        let mut text: String =
            builtins.iter().map(|name| format!("var<private> {PREFIX}{name}: u32;\n")).collect();
        for variable in variables {
            text += &format!(
                "var<private> {}: {};\n",
                spelling::variable(variable),
                own_type(variable.ty())
            );
        }
        for (number, (domain, _, prologue)) in self.domains.iter().enumerate() {
            for (array, len, _) in domain.scratch.layout(0).0 {
                let cell = if array.region.is_atomic() {
                    "atomic<u32>".to_owned()
                } else {
                    own_type(array.cell)
                };
                let (cell, len) = match array.region {
                    Region::Records(words) => (format!("array<u32, {words}>"), len / words),
                    _ => (cell, len),
                };
                text += &format!(
                    "var<workgroup> {}: array<{cell}, {len}>;\n",
                    spelling::array(array, number)
                );
            }
            text.extend(prologue.clone());
        }
        text
    }
}
