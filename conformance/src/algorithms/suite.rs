//! The requests and the counts that are run.

use super::{
    execute,
    oracle::{self, COMPOSE, KEEP_ODD, Order},
};
use crate::{
    backend::Fault,
    runner::{
        Chosen,
        outcome::{Case, Status},
    },
};
use spirv_group::{
    Algorithm::*, Element::*, Operator, Options, Plan, Request, SubgroupOps, Tuning,
};

const LARGE: u32 = 1 << 24;
/// Five of the largest tiles, and some.
const SMALL: u32 = 5 * 8192 + 5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// One request in four, which the seed picks.
    Quick,
    Small,
    /// With 2^24 elements too.
    Full,
}

fn requests(extent: Extent) -> Vec<(&'static str, Request)> {
    let with = |algorithm, element, edit: fn(&mut Request)| {
        let mut request = Request::new(algorithm, element, SMALL);
        edit(&mut request);
        request
    };
    let mut all = vec![
        ("pairs", with(Sort, F32, |own| own.values = Some(U32))),
        ("descending", with(Sort, I32, |own| own.descending = true)),
        ("stalled", with(Sort, U32, |own| (own.values, own.stalls) = (Some(U32), true))),
        (
            "9-bits",
            with(Sort, U32, |own| {
                (own.values, own.first_bit, own.bits) = (Some(Vec4f), Some(23), Some(9))
            }),
        ),
        ("inclusive", with(Scan, U32, |_| ())),
        ("exclusive", with(Scan, F32, |own| own.exclusive = true)),
        (
            "stalled-own",
            with(Scan, Vec2u, |own| (own.source, own.stalls) = (Some(COMPOSE.into()), true)),
        ),
        (
            "min",
            with(Scan, Vec4i, |own| (own.operator, own.exclusive) = (Some(Operator::Min), true)),
        ),
        ("own", with(Reduce, Vec2u, |own| own.source = Some(COMPOSE.into()))),
        ("flags", with(Compact, Vec2f, |_| ())),
        ("max", with(Reduce, F32, |own| own.operator = Some(Operator::Max))),
        (
            "stalled-own",
            with(Compact, I32, |own| (own.source, own.stalls) = (Some(KEEP_ODD.into()), true)),
        ),
        ("descending", with(Sort, F64, |own| (own.values, own.descending) = (Some(U32), true))),
        ("keys", with(Sort, I64, |_| ())),
        ("21-bits", with(Sort, U64, |own| (own.first_bit, own.bits) = (Some(27), Some(21)))),
        ("1-bit", with(Sort, U32, |own| own.bits = Some(1))),
    ];
    let large = [Sort, Scan, Reduce, Compact]
        .map(|algorithm| ("large", Request::new(algorithm, U32, LARGE)));
    all.extend(large.into_iter().filter(|_| extent == Extent::Full));
    all
}

/// Each side of every boundary between invocations' items and between tiles, the most, and past the most.
fn runs(request: &Request, Plan { tile, max_count, .. }: &Plan) -> Vec<(u32, Order)> {
    let special = [Order::Equal, Order::Sorted, Order::Reversed]
        .into_iter()
        .filter(|_| request.algorithm == Sort || *max_count < LARGE);
    let boundaries = [256]
        .into_iter()
        .chain((1..=5).map(|tiles| tiles * tile))
        .flat_map(|own| [own - 1, own, own + 1]);
    let small = [u32::MAX, 0, 1].into_iter().chain(boundaries).filter(|_| *max_count < LARGE);
    small
        .chain([*max_count])
        .map(|count| (count, Order::Random))
        .chain(special.map(|order| (*max_count, order)))
        .collect()
}

/// Successive requests get the device's least, its own tuning, and its subgroups and memory.
fn options(device: &Chosen, turn: u64) -> (&'static str, Options) {
    let mut options = device.info.options(device.language, Options::default());
    let (target, classes) = (
        &mut options.target,
        SubgroupOps::classes().filter(|(_, name, _)| device.info.has_operations(name)),
    );
    let ops = classes.fold(SubgroupOps::empty(), |all, (class, ..)| all | class);
    let name = ["default", "subgroups", "tuned-cpu"][turn as usize % 3];
    match name {
        "default" => target.shared_memory_bytes = None,
        "subgroups" => target.subgroup_ops = Some(ops),
        _ => target.tuning = Tuning::Cpu,
    }
    (name, options)
}

pub fn run(
    device: &Chosen,
    (extent, seed): (Extent, u64),
    only_width: Option<u32>,
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<Case> {
    let (mut cases, rng) = (Vec::new(), &mut fastrand::Rng::with_seed(seed));
    for width in device.offered_widths(only_width, false) {
        for (turn, (name, request)) in (seed % 12..)
            .zip(requests(extent))
            .filter(|(turn, _)| extent != Extent::Quick || turn % 4 == 0)
        {
            let ((variant, options), ty) =
                (options(device, turn), format!("{:?}", request.element).to_lowercase());
            let id = format!(
                "buffer/{:?}/{name}/{ty}/{variant}/w{}",
                request.algorithm,
                width.unwrap_or(0)
            );
            if !is_wanted(&id) || crate::interrupt::has_come() {
                continue;
            }
            let case = |what: String, wrong: Option<String>| {
                let case = Case::named(
                    format!("{id}/{what}"),
                    &device.info.name,
                    format!("{:?}", request.algorithm),
                    ty.clone(),
                );
                Case {
                    status: if wrong.is_some() { Status::Failed } else { Status::Passed },
                    reason: wrong,
                    ..case
                }
            };
            let mut attempt = || {
                let program =
                    spirv_group::plan(&request, &options).map_err(|why| Fault(why.to_string()))?;
                let runs = runs(&request, &program.plan);
                let given: Vec<_> = runs
                    .iter()
                    .map(|run| oracle::inputs(&request, &program.plan, *run, rng))
                    .collect();
                let mut found = given.clone();
                // Each later run meets the scratch that the last one left.
                let is_scratch = |name: &str| {
                    program.plan.buffers.iter().any(|own| own.scratch && own.name == name)
                };
                found[1..].iter_mut().for_each(|own| own.retain(|name, _| !is_scratch(name)));
                execute(device, &program, width, &mut found)?;
                let judge = |(((count, order), mut given), found): (
                    ((u32, Order), oracle::Buffers),
                    oracle::Buffers,
                )| {
                    given.retain(|name, _| !is_scratch(name));
                    case(
                        format!("{count}/{order:?}").to_lowercase(),
                        oracle::check(&request, &given, &found),
                    )
                };
                Ok(runs.into_iter().zip(given).zip(found).map(judge).collect())
            };
            cases.extend(
                attempt().unwrap_or_else(|Fault(why)| vec![case("all".to_owned(), Some(why))]),
            );
        }
    }
    cases
}
