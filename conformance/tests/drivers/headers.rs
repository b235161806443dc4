//! Each language's header, from source to results, on the collectives beyond plain folds.

use crate::{consumers::*, support::*};
use std::path::Path;

const SIZE: usize = 70;
const STRIDE: usize = 9;

fn input() -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..SIZE).map(|_| rng.u32(..1000)).chain([STRIDE as u32]).collect()
}

/// What `tests/headers/extras.inc` computes.
fn expected() -> Vec<u32> {
    let x: Vec<i32> = input()[..SIZE].iter().map(|x| *x as i32).collect();
    let items: Vec<i32> = x.iter().flat_map(|x| [x - 500, x % 7 - 3]).collect();
    let mut order: Vec<usize> = (0..items.len()).collect();
    order.sort_by_key(|at| items[*at]);
    let composed = |end: usize, step: &dyn Fn(usize) -> (i32, i32)| {
        (0..end).map(step).fold(0i32, |shift, (by, add)| shift.wrapping_mul(by).wrapping_add(add))
    };
    let best = x.iter().map(|x| x % 16).max().unwrap();
    let (mut top, mut by_size): (Vec<usize>, Vec<usize>) =
        ((0..2 * SIZE).collect(), (0..2 * SIZE).collect());
    top.sort_by_key(|at| -items[*at]);
    top[..STRIDE].sort();
    top[STRIDE..].sort();
    by_size.sort_by_key(|at| items[*at].abs());
    let decoded: Vec<(i32, i32)> = x.iter().flat_map(|x| (0..=x % 3).map(|at| (*x, at))).collect();
    let kept = |end: usize| x[..end].iter().filter(|x| *x % 3 == 0).count() as i32;
    let results = |i: usize| {
        let row = x.chunks(STRIDE).nth(i / STRIDE).unwrap();
        let (last, pair) = (items.len() - 1, [2 * i, 2 * i + 1]);
        [
            x[..i].iter().sum(),
            x.iter().sum(),
            x.iter().position(|x| x % 16 == best).unwrap() as i32,
            best - 20,
            x.chunks(8).nth(i / 8).unwrap().iter().min().unwrap() - 500,
            x[i - i % STRIDE..i].iter().sum(),
            *x[i % STRIDE..].iter().step_by(STRIDE).max().unwrap(),
            (0..SIZE).filter(|j| (x[*j] % 8, *j) < (x[i] % 8, i)).count() as i32,
            x.iter().filter(|x| *x % 100 == i as i32).count() as i32,
            composed(i, &|j| (x[j] | 1, j as i32)),
            composed(SIZE, &|j| (x[j] | 1, j as i32)),
            composed(SIZE, &|j| (3, x[j])),
            items[..=pair[0]].iter().sum(),
            items[..=pair[1]].iter().sum(),
            items.iter().sum(),
            x.iter().max().unwrap() - 500,
            x.iter().map(|x| x % 7 - 3).max().unwrap(),
            items[order[pair[0]]],
            items[order[pair[1]]],
            order[pair[0]] as i32,
            order[pair[1]] as i32,
            items[order[last - pair[0]]],
            items[order[last - pair[1]]],
            x[..=i].iter().min().unwrap() - 500,
            x[x[..=i].iter().rposition(|x| x % 5 == 0).unwrap_or(0)..=i].iter().sum(),
            x[i + 1..].iter().copied().max().unwrap_or(0),
            kept(i),
            kept(SIZE),
            x.chunks(8).nth(i / 8).unwrap().iter().skip(i % 2).step_by(2).sum(),
            x[..STRIDE].iter().sum(),
            composed(row.len(), &|j| (3, row[j])),
            top[pair[0]] as i32,
            top[pair[1]] as i32,
            by_size[pair[0]] as i32,
            by_size[pair[1]] as i32,
            composed(pair[1] + 1, &|j| (3, by_size[j] as i32)),
            items[SIZE + i],
            order.iter().position(|at| *at == SIZE + i).unwrap() as i32,
            decoded[STRIDE + i].0,
            decoded[STRIDE + i].1,
            decoded.len() as i32,
            (0..SIZE).filter(|j| x[*j] % 100 == i as i32).sum::<usize>() as i32,
        ]
    };
    (0..SIZE).flat_map(results).map(|result| result as u32).collect()
}

fn check(consumers: impl IntoIterator<Item = Consumer>, path: &Path, entry_point: &'static str) {
    let dispatch = Dispatch { entry_point, ..Dispatch::row(SIZE as u32, &input(), 42 * SIZE) };
    consumers.into_iter().for_each(|own| own.check(path, BOTH_WAYS, &dispatch, &expected()));
}

#[test]
fn glsl() {
    if has_tools(&["glslc", "glslang"]) {
        let shop = Workshop::new();
        shop.sh("glslc --target-env=vulkan1.1 -Iinclude headers/extras.comp -o a.spv
                 glslang -V -gVS -Iinclude headers/extras.comp -o b.spv");
        check(Consumer::all(), &shop.path("a.spv"), "main");
        check(Consumer::of(Driver::swiftshader()), &shop.path("a.spv"), "main");
        check(Consumer::of(Driver::lavapipe(4)), &shop.path("b.spv"), "main");
    }
}

#[test]
fn operators_survive_the_optimiser() {
    let Some(consumer) = Consumer::of(Driver::lavapipe(8)).filter(|_| has_tools(&["glslc"])) else {
        return;
    };
    let shop = Workshop::new();
    shop.sh("glslc -O --target-env=vulkan1.1 -Iinclude headers/extras.comp -o a.spv");
    let dispatch = Dispatch::row(SIZE as u32, &input(), 42 * SIZE);
    consumer.check(&shop.path("a.spv"), &[&[]], &dispatch, &expected());

    let table = |at: u32| at * STRIDE as u32 % 7;
    let sum = input()[..SIZE].iter().map(|x| table(x % 4)).sum::<u32>() % STRIDE as u32;
    for flags in ["-O --target-env=vulkan1.1", "-O -g --target-env=vulkan1.3", "-Os", "-O0"] {
        shop.sh(&format!("glslc {flags} -Iinclude headers/captures.comp -o a.spv"));
        consumer.check(
            &shop.path("a.spv"),
            &[&[]],
            &Dispatch::row(SIZE as u32, &input(), SIZE),
            &[2 * sum; SIZE],
        );
    }
}

#[test]
fn a_module_from_the_released_header_still_links() {
    let module = checkout().join("tests/stored/operator-0.1.spvasm");
    let sum = input()[..SIZE].iter().fold(0u32, |sum, x| sum.wrapping_mul(3).wrapping_add(*x));
    Consumer::of(Driver::lavapipe(8)).inspect(|own| {
        own.check(&module, &[&[]], &Dispatch::row(SIZE as u32, &input(), SIZE), &[sum; SIZE])
    });
}

#[test]
fn wgsl() {
    check(Consumer::all(), &checkout().join("tests/headers/extras.wgsl"), "main");
}

#[test]
fn slang() {
    let shop = Workshop::new();
    let script = "cat include/spirv_group.slang headers/extras.hlsl >a.slang
                  python examples/compile_slang.py a.slang headers a.spv";
    if shop.slang(script).is_some() {
        check(Consumer::of(Driver::lavapipe(8)), &shop.path("a.spv"), "main");
    }
}

#[test]
fn hlsl_through_dxc() {
    if Consumer::dxc().is_some() {
        let shop = Workshop::new();
        shop.sh(&format!(
            "(cat include/spirv_group.hlsl; sed -e '/#include/{{r headers/extras.inc' -e 'd}}' headers/extras.hlsl) |
             {}/conformance/workers/dxc --spirv-only >a.spv",
            checkout().display()
        ));
        check(Consumer::of(Driver::lavapipe(8)), &shop.path("a.spv"), "main");
    }
}

#[test]
fn opencl_c() {
    if has_tools(&["clang-22", "clang-15", "llvm-spirv-15"]) {
        let shop = Workshop::new();
        for compile in [
            "clang-22 -cl-std=CL2.0 --target=spirv64 -O2 -Iinclude -c headers/extras.cl -o a.spv",
            "clang-22 -cl-std=CL2.0 --target=spirv64 -O0 -Iinclude -c headers/extras.cl -o a.spv",
            "clang-15 -cl-std=CL2.0 --target=spir64 -O2 -Iinclude -c -emit-llvm headers/extras.cl; llvm-spirv-15 extras.bc -o a.spv",
        ] {
            shop.sh(compile);
            check(Consumer::of(Driver::intel()), &shop.path("a.spv"), "extras");
        }
    }
}
