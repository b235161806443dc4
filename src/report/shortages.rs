//! Warns about the calls that a lack of shared memory makes much dearer.

use crate::{
    module::{Module, SharedUse},
    options::Options,
    plan::{Budget, Domains, Survey, running},
    warning::Warning,
};

/// The memory of the entry point that has least left for a domain. A library has no entry point.
fn tightest_budget(domains: &Domains, domain: usize, options: &Options) -> Budget {
    let users = domains.entries.iter().filter(|entry| entry.domains.contains(&domain));
    let scratch_bytes = domains.list[domain].scratch_bytes;
    let before_domain = users.map(|entry| entry.memory.refunded(scratch_bytes));
    let without_entry_point = || Budget::new(SharedUse::default(), &options.target, "compute");
    before_domain.min_by_key(Budget::left).unwrap_or_else(without_entry_point)
}

pub fn warnings(
    module: &Module,
    survey: &Survey,
    domains: &Domains,
    options: &Options,
) -> Vec<Warning> {
    let mut warnings = Vec::new();
    for (number, domain) in domains.list.iter().enumerate() {
        let memory = tightest_budget(domains, number, options);
        let shortages = domain.shortages(memory.left_on_largest_device());
        if shortages.is_empty() {
            continue;
        }
        let can_run = running(module, &survey.graph);
        let sites = survey.found.sites.iter().filter(|site| can_run[site.at.function]);
        for site in sites.filter(|site| domains.homes(site).contains(&number)) {
            let is_of_site = |request: &_| site.call.requests().any(|asked| asked == *request);
            let Some(shortage) = shortages.iter().find(|shortage| is_of_site(&shortage.request))
            else {
                continue;
            };
            let place = site.at.place(module);
            let message = format!(
                "{place} {} that takes about {:.1} times the instructions that it could, because \
                 only {} bytes of shared memory are left for scratch",
                site.action(shortage.request.collective.scope),
                shortage.factor,
                domain.room_bytes(),
            );
            let help = memory.ways_to_leave(shortage.cure_bytes);
            warnings.push(Warning { message, help, place, ..Warning::default() });
        }
    }
    warnings
}
