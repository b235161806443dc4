//! Links SPIR-V to SPIR-V: finds the sites, plans and emits their bodies, splices those in, and
//! validates the result.

use crate::{
    early_return,
    error::Result,
    module::{Module, SUBGROUP_MINOR},
    options::{Options, Route},
    plan::{Domains, Survey},
    report::{self, Report, Site},
    splice, validate,
    warning::Warning,
};
use spirv_group_builtins::{Model, Request, Scope};

/// What [`link`](crate::link) gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Linked {
    /// The linked module. With nothing to link, it is the input.
    ///
    /// It is empty where WGSL was linked to a language of text.
    pub words: Vec<u32>,
    /// The module in the language of [`Options::emit`], unless that is binary SPIR-V.
    pub text: Option<String>,
    /// What was linked, how, and what the result needs.
    pub report: Report,
}

/// What [`inspect`](crate::inspect) finds.
#[derive(Clone, Debug, Default, serde::Serialize)]
#[non_exhaustive]
pub struct Findings {
    /// What linking with the same options would replace.
    pub sites: Vec<Site>,
    /// The calls that linking would refuse, since only part of the group may reach them or their
    /// operands may differ.
    pub warnings: Vec<Warning>,
}

fn findings(module: &Module, survey: &Survey, options: &Options) -> Findings {
    let sites = survey.found.sites.iter().map(|site| report::unlinked(module, site)).collect();
    let warnings = if options.assume_uniform { vec![] } else { survey.refusals(module) };
    Findings { sites, warnings }
}

/// Inspects the skeleton of a WGSL source, whose early returns are rewritten as text.
#[cfg(feature = "naga")]
pub fn inspect(module: &Module, options: &Options) -> Result<Findings> {
    Ok(findings(module, &Survey::new(module, options)?, options))
}

/// Inspects a SPIR-V module. A call is not refused if rewriting the early returns makes it right.
pub fn inspect_spirv(module: &Module, options: &Options) -> Result<Findings> {
    let survey = Survey::new(module, options)?;
    let mut findings = findings(module, &survey, options);
    if !findings.warnings.is_empty() {
        match early_return::rewrite(module, &survey, options) {
            Ok(Some(_)) => findings.warnings.clear(),
            Ok(None) => {}
            Err(refusal) => findings.warnings = vec![Warning::of_refusal(&refusal)],
        }
    }
    Ok(findings)
}

/// The result has no text yet, and `--deny-warnings` has not been applied to it.
pub fn link(module: &Module, options: &Options, route: &Route) -> Result<Linked> {
    options.target.check_version(module.minor)?;
    let mut survey = Survey::new(module, options)?;
    let may_need_rewriting = !route.is_vetted && !survey.only_lane_rows_diverge;
    if may_need_rewriting && let Some(rewritten) = early_return::rewrite(module, &survey, options)?
    {
        let mut linked = link(&rewritten.module()?, options, route)?;
        rewritten.add_to(&mut linked.report);
        return Ok(linked);
    }
    let domains = survey.plan(module, options, route)?;
    let spliced = splice::splice(module, &survey, &domains, options)?;

    let mut report = report::describe(module, &survey, &domains, options);
    if survey.found.is_empty() {
        let outcome = if spliced.words == module.words {
            "the module is unchanged"
        } else {
            "only unused declarations were removed"
        };
        report.notes.push(format!("nothing to link: {outcome}"));
    }
    report.notes.extend(spliced.notes.into_iter().chain(missed_speed(module, &domains, options)));
    report::describe_needs(&mut report, &[&spliced.words], spliced.uses_subgroups, options)?;
    let input = || splice::without_collectives(module, &survey.found, spliced.words[1]);
    report.notes.extend(validate::output(&spliced.words, module.bound, input, options)?);
    Ok(Linked { words: spliced.words, text: None, report })
}

/// A note for a module that gets slow bodies only because its version of SPIR-V is old.
fn missed_speed(module: &Module, domains: &Domains, options: &Options) -> Option<String> {
    let is_fold = |request: &Request| {
        request.collective.scope == Scope::Workgroup && request.collective.kind.operator().is_some()
    };
    let is_slow = domains
        .list
        .iter()
        .any(|domain| domain.config.features.ops.is_empty() && domain.requests().any(is_fold));
    let was_not_asked = options.target.subgroup_ops.is_none()
        && options.target.env.is_none()
        && !options.polyfills();
    (is_slow && was_not_asked && module.model() == Model::Shader && module.minor < SUBGROUP_MINOR).then(|| {
        format!(
            "SPIR-V 1.{} has no subgroup operations, so workgroup scope uses shared memory alone; \
             --target-env vulkan1.1 would be faster",
            module.minor
        )
    })
}
