//! Turns domains into the text that a WGSL source gains.

use super::{
    forms::WgslHost,
    spelling::{self, PREFIX, unsigned_type, value},
    statements::{Lines, Usage},
};
use crate::{
    build::{PlacedArray, Region, Variable},
    call::{Call, Combiner, Parameter},
    domain::Domain,
};
use std::collections::BTreeSet;

/// One domain, and what has been written for it so far.
struct Written<'a> {
    domain: &'a Domain,
    usage: Usage,
    /// The text of its prologue's function, if it has one.
    prologue: Option<String>,
}

/// Writes bodies as WGSL. A domain is named by its position in the list that the writer was made with.
pub struct WgslWriter<'a> {
    host: &'a WgslHost,
    domains: Vec<Written<'a>>,
    /// The output is in the standard dialect, whose compilers check subgroup calls for uniformity.
    is_standard: bool,
}

impl<'a> WgslWriter<'a> {
    pub const PREFIX: &'static str = PREFIX;

    pub fn new(host: &'a WgslHost, domains: &'a [Domain], is_standard: bool) -> Self {
        let unwritten = |domain| Written { domain, usage: Usage::default(), prologue: None };
        let mut writer =
            Self { host, domains: domains.iter().map(unwritten).collect(), is_standard };
        for (number, domain) in domains.iter().enumerate() {
            if let Some(block) = domain.prologue() {
                let head = format!("fn {PREFIX}prologue_{number}()");
                let text = writer.function(number, &head, None, |lines| lines.block(&block));
                writer.domains[number].prologue = Some(text);
            }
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
        let written = &mut self.domains[domain];
        // The flag is cleared for a moment, to see whether this particular function sets it.
        let had_subgroup_calls = std::mem::take(&mut written.usage.has_subgroup_calls);
        let mut lines = Lines {
            host: self.host,
            combiner,
            lent: written.domain.room.lent.as_ref(),
            domain,
            has_common_extents: written.domain.config.has_common_extents,
            usage: &mut written.usage,
            text: String::new(),
            depth: 1,
        };
        write(&mut lines);
        // Whole subgroups take our branches together, but the compiler's analysis cannot see that.
        let needs_exemption = self.is_standard && lines.usage.has_subgroup_calls;
        lines.usage.has_subgroup_calls |= had_subgroup_calls;
        let attribute =
            if needs_exemption { "@diagnostic(off, subgroup_uniformity)\n" } else { "" };
        format!("{attribute}{head} {{\n{}}}\n", lines.text)
    }

    /// A function of this name, for a call that has one scope and one operation. `home` is the
    /// call's domain.
    pub fn body(&mut self, name: &str, call: &Call, home: usize) -> String {
        let host = self.host;
        let signature = &call.signature;
        let request = call.request(call.scopes[0], call.operations[0]);
        let code = self.domains[home].domain.code(&request, signature);

        let name_parameter = |(position, parameter)| (format!("sg_p{position}"), parameter);
        let parameters: Vec<(String, &Parameter)> =
            signature.parameters.iter().enumerate().map(name_parameter).collect();
        let declarations: Vec<String> = parameters
            .iter()
            .map(|(name, parameter)| format!("{name}: {}", host.spell(&parameter.form)))
            .collect();
        let returns = signature.result.as_ref().map(|form| format!(" -> {}", host.spell(form)));
        let head = format!("fn {name}({}){}", declarations.join(", "), returns.unwrap_or_default());

        self.function(home, &head, call.combiner.as_ref(), |lines| {
            let inputs = parameters.iter().filter(|(_, parameter)| parameter.role.is_input());
            let input_scalars =
                inputs.flat_map(|(name, parameter)| host.take(&parameter.form, name));
            lines.define(&code.inputs, input_scalars);
            lines.block(&code.block);

            let output_scalars = &mut code.block.values.iter().copied().map(value);
            let result = signature.result.as_ref().map(|form| host.build(form, output_scalars));
            for (name, parameter) in &parameters {
                if parameter.role.is_output() {
                    lines.line(&format!(
                        "*{name} = {};",
                        host.build(&parameter.form, output_scalars)
                    ));
                }
            }
            if let Some(result) = result {
                lines.line(&format!("return {result};"));
            }
        })
    }

    /// The built-ins that an entry point must have. Every body must have been written first.
    pub fn builtins(&self, domains: &[usize]) -> BTreeSet<&'static str> {
        domains.iter().flat_map(|number| self.domains[*number].usage.builtins.clone()).collect()
    }

    /// The statements that an entry point runs first, on one line. `builtin` gives the entry point's
    /// expression for each of `builtins`, and `shape` gives one for its workgroup's extents.
    pub fn prologue(
        &self,
        domains: &[usize],
        builtin: impl Fn(&str) -> String,
        shape: impl FnOnce() -> String,
    ) -> String {
        let mut text = String::new();
        for name in self.builtins(domains) {
            text += &format!(" {PREFIX}{name} = {};", builtin(name));
        }
        let reads_shape =
            |number: &usize| self.domains[*number].usage.variables.contains(&Variable::Shape);
        if domains.iter().any(reads_shape) {
            text += &format!(" {} = {};", spelling::variable(Variable::Shape), shape());
        }
        for &number in domains {
            if self.domains[number].prologue.is_some() {
                text += &format!(" {PREFIX}prologue_{number}();");
            }
        }
        text
    }

    /// The functions that these domains' bodies call for the workgroup's extents. The caller must
    /// define them.
    pub fn shape_functions(&self, domains: &[usize]) -> Vec<String> {
        let callers = domains.iter().filter(|number| self.domains[**number].usage.calls_shape);
        callers.map(|number| spelling::shape_function(*number)).collect()
    }

    pub fn uses_subgroups(&self) -> bool {
        self.domains.iter().any(|Written { usage, .. }| {
            usage.has_subgroup_calls
                || usage.builtins.iter().any(|name| name.starts_with("subgroup"))
        })
    }

    /// The variables and prologues that the bodies need.
    pub fn declarations(&self) -> String {
        let usages = || self.domains.iter().map(|written| &written.usage);
        let builtins: BTreeSet<&str> = usages().flat_map(|usage| usage.builtins.clone()).collect();
        let variables: BTreeSet<Variable> =
            usages().flat_map(|usage| usage.variables.clone()).collect();

        let mut text = String::new();
        for name in builtins {
            text += &format!("var<private> {PREFIX}{name}: u32;\n");
        }
        for variable in variables {
            let name = spelling::variable(variable);
            text += &format!("var<private> {name}: {};\n", unsigned_type(variable.ty()));
        }
        for (number, written) in self.domains.iter().enumerate() {
            for placed in written.domain.scratch.layout(0).arrays {
                let name = spelling::array(placed.array, number);
                text += &format!("var<workgroup> {name}: {};\n", array_type(placed));
            }
            text.extend(written.prologue.as_deref());
        }
        text
    }
}

fn array_type(PlacedArray { array, len, .. }: PlacedArray) -> String {
    match array.region {
        Region::Records(words) => format!("array<array<u32, {words}>, {}>", len / words),
        region if region.is_atomic() => format!("array<atomic<u32>, {len}>"),
        _ => format!("array<{}, {len}>", unsigned_type(array.cell)),
    }
}
