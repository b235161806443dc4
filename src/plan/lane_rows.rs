//! Finds the row calls that whole rows may skip.
//!
//! Under a promised width and a linear layout, a row that fits a subgroup is folded by shuffles
//! alone. It needs no other row, so only its own subgroup must make the call together.

use super::{domains::Domains, uniformity::Uniformity};
use crate::{
    analysis::{Among, Divergence, Program},
    find::Site,
    options::{Options, Route},
};
use spirv_group_builtins::Operand;

/// Whether a site folds rows that each lie within one run of `width` invocations.
fn fits_subgroup(site: &Site, width: u32) -> bool {
    let length = site.call.named_constants().find(|(name, _)| *name == Operand::LENGTH.name);
    let lengths = length.map(|(_, lengths)| lengths);
    !site.call.kind.reduces_columns()
        && lengths.is_some_and(|lengths| lengths.iter().all(|length| width.is_multiple_of(*length)))
}

/// Whether all the workgroup calls that may diverge are such row calls.
pub fn are_all_that_diverge(program: &Program, uniformity: &Uniformity, options: &Options) -> bool {
    let target = &options.target;
    let Some(width) = target.subgroup_size.filter(|_| target.assume_linear_layout) else {
        return false;
    };
    let outline = &program.outline;
    let sites = outline.found.sites.iter();
    let divergent: Vec<&Site> =
        sites.filter(|site| uniformity.is_divergent_workgroup_call(site)).collect();
    if divergent.is_empty() || !divergent.iter().all(|site| fits_subgroup(site, width)) {
        return false;
    }
    let in_segment = Divergence::new(program, Among::Segment(width));
    if divergent.iter().any(|site| in_segment.affects(site)) {
        return false;
    }

    // The target may still lack the shuffles.
    let planned =
        Domains::new(outline.module, outline.found, outline.calls, options, &Route::default());
    planned.is_ok_and(|domains| {
        divergent.iter().all(|site| {
            let domain = &domains.list[domains.homes(site)[0]];
            site.call.requests().all(|request| {
                domain.summary(&request).is_some() && !domain.may_have_barrier(&request)
            })
        })
    })
}
