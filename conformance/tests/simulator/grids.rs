//! Folds over rows, columns and strides, at the shapes where one strategy hands over to another.

use crate::{complaint, promised, trial, workgroup};
use fastrand::Rng;
use spirv_group::{Format, Options, SubgroupOps};
use spirv_group_builtins::{
    Choice, Collective, Family, Kind, Model, Operation, Operator, Scalar, Scope, Type,
};
use spirv_group_conform::{
    backend::{Device, simulator::Simulator},
    case::{Pattern, Size},
    runner::calls,
};

const TRIALS: u64 = 400;
const SIZES: [u32; 10] = [16, 24, 32, 64, 96, 100, 128, 256, 384, 512];
const WIDTHS: [u32; 6] = [4, 16, 32, 32, 64, 128];
const LENGTHS: [u32; 13] = [1, 2, 5, 8, 16, 24, 32, 64, 65, 96, 128, 256, 1000];
const STRIDES: [u32; 9] = [1, 2, 3, 4, 8, 16, 32, 64, 300];

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

#[test]
fn random_grids_match_the_oracle_on_every_layout() {
    let mut folds = calls::collectives(Model::Shader, Scope::Workgroup);
    // WGSL has no bytes or doubles, and the other types add nothing here.
    folds.retain(|call| {
        call.kind.has_length() && !call.kind.picks_keys() && call.ty.scalar.bits() == 32
    });
    for seed in 0..TRIALS {
        let rng = &mut Rng::with_seed(seed);
        let width = pick(rng, &WIDTHS);
        let calls = vec![pick(rng, &folds), pick(rng, &folds)];
        let mut trial = trial(calls, [pick(rng, &SIZES), 1, 1], width);
        trial.seed = seed;
        trial.patterns = vec![Pattern::Random; 4];
        let language = pick(rng, &[Format::Spv, Format::Spv, Format::Wgsl]);
        let program = &mut trial.program;
        program.is_portable = language == Format::Wgsl;
        program.is_finite = program.is_portable;
        // SPIR-V with an open size cannot become WGSL, but two entry points hide the size as well.
        let unknown_size = if program.is_portable { Size::Shared } else { Size::Open };
        program.size = pick(rng, &[Size::Fixed, unknown_size]);
        program.rounds = pick(rng, &[1, 2]);
        program.commutes = rng.bool();
        program.row_length = (rng.u32(..4) > 0).then(|| pick(rng, &LENGTHS));
        program.stride = (rng.u32(..4) > 0).then(|| pick(rng, &STRIDES));

        let mut options = if rng.bool() { promised(width) } else { Options::default() };
        options.target.subgroup_ops = Some(SubgroupOps::all());
        options.target.shared_memory_bytes = (rng.u32(..4) == 0).then(|| rng.u32(400..4000));
        let options = Simulator.info().options(language, options);
        let linked = trial.link(&options).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        let fault = complaint(&trial, &trial.job(&linked, &options), &options);
        assert_eq!(fault, None, "seed {seed}: {:?}", linked.report.sites);
    }
}

#[test]
fn columns_across_subgroups_take_one_barrier_whether_or_not_their_shape_is_known() {
    let kind = Kind::of_family(Family::Column, Choice::Operator(Operator::FAdd));
    let sum = workgroup(kind, Operation::Reduce, Scalar::F32);
    let call = Collective { ty: Type::vector(Scalar::F32, 4), ..sum };
    for size in [Size::Fixed, Size::Open] {
        let mut trial = trial(vec![call], [128, 1, 1], 32);
        trial.program.size = size;
        trial.program.stride = Some(8);
        let options = promised(32);
        let job = trial.job(&trial.link(&options).unwrap(), &options);
        assert_eq!(complaint(&trial, &job, &options), None);
        let (_, counts) = spirv_group_conform::backend::simulator::simulate(&job).unwrap();
        assert_eq!(counts.barriers, u64::from(job.groups), "{size:?}");
    }
}
