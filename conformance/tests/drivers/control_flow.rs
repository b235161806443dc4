//! Runs seeded programs with loops, `continue`, `switch` and early exits on every route.
//!
//! A program has two variables, `u` and `v`, and its branches read only `u`. In `main`, `u` is
//! uniform and `v` differs between invocations, so a collective on `v` may go anywhere. A helper
//! starts its `u` from the invocation's `v`, so its branches diverge and it has no collectives.

use crate::{consumers::*, support::*};
use fastrand::Rng;

const SIZE: usize = 40;
const PROGRAMS: u64 = 10;

enum Step {
    /// Scrambles `u`, with this addend.
    Stir(u32),
    Sum,
    Scan,
    /// Calls the helper with this number.
    Call(usize),
    /// Takes the first arm if `u` is a multiple of the number.
    If(u32, [Vec<Step>; 2]),
    /// Repeats this many times.
    Loop(u32, Vec<Step>),
    Switch([Vec<Step>; 3]),
    /// Takes this exit if `u` is a multiple of 3.
    Leave(Exit),
}

#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Break,
    Continue,
    Return,
}

fn generate(rng: &mut Rng, depth: u32, is_main: bool, in_loop: bool) -> Vec<Step> {
    let step = |rng: &mut Rng| {
        // The choices from 6 up have blocks inside them.
        let choice = rng.u32(if depth == 0 { 0..6 } else { 0..10 });
        let number = rng.u32(2..5);
        let mut block = |in_loop| generate(rng, depth.saturating_sub(1), is_main, in_loop);
        match choice {
            0 if is_main => Step::Sum,
            1 if is_main => Step::Scan,
            2 if is_main => Step::Call(number as usize % 2),
            3 if in_loop => Step::Leave(Exit::Continue),
            4 if in_loop => Step::Leave(Exit::Break),
            5 if number == 2 => Step::Leave(Exit::Return),
            6 => Step::If(number, [(); 2].map(|()| block(in_loop))),
            7 | 8 => Step::Loop(number, block(true)),
            9 => Step::Switch([(); 3].map(|()| block(in_loop))),
            _ => Step::Stir(number),
        }
    };
    (0..rng.u32(1..4)).flat_map(|_| [Step::Stir(1), step(rng)]).collect()
}

struct Program {
    helpers: [Vec<Step>; 2],
    main: Vec<Step>,
}

/// The steps as WGSL or GLSL. `leave` is the code for a return.
fn spell(steps: &[Step], is_wgsl: bool, leave: &str, depth: u32) -> String {
    let inner = |steps| spell(steps, is_wgsl, leave, depth + 1);
    let one = |step| match step {
        &Step::Stir(add) => format!("u = (u * 1664525u + {add}u) >> 3u;"),
        Step::Sum => "u += workgroupAdd(v);".to_owned(),
        Step::Scan => "v += workgroupExclusiveAdd(v ^ u);".to_owned(),
        Step::Call(helper) => format!("v = helper{helper}(v);"),
        Step::If(n, [yes, no]) => {
            format!("if (u % {n}u == 0u) {{ {} }} else {{ {} }}", inner(yes), inner(no))
        }
        Step::Loop(n, body) => {
            let keyword = if is_wgsl { "var" } else { "uint" };
            let k = format!("k{depth}");
            format!("for ({keyword} {k} = 0u; {k} < {n}u; {k}++) {{ u += {k}; {} }}", inner(body))
        }
        Step::Switch(arms) => {
            let [a, b, c] = arms.each_ref().map(|arm| format!("{{ {} break; }}", inner(arm)));
            format!("switch (u % 4u) {{ case 0u: {a} case 2u: {b} default: {c} }}")
        }
        Step::Leave(exit) => {
            format!("if (u % 3u == 0u) {{ {} }}", ["break;", "continue;", leave][*exit as usize])
        }
    };
    steps.iter().map(|step| one(step) + "\n").collect()
}

impl Program {
    fn new(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let helpers = [(); 2].map(|()| generate(rng, 3, false, false));
        let mut main = vec![Step::Call(0), Step::Scan, Step::Call(1)];
        main.extend(generate(rng, 2, true, false));
        Self { helpers, main }
    }

    fn text(&self, is_wgsl: bool) -> String {
        let helper = |(n, steps): (usize, &Vec<Step>)| {
            let body = spell(steps, is_wgsl, "return u;", 0);
            match is_wgsl {
                true => format!("fn helper{n}(x: u32) -> u32 {{ var u = x;\n{body} return u; }}\n"),
                false => format!("uint helper{n}(uint u) {{\n{body} return u; }}\n"),
            }
        };
        let helpers: String = self.helpers.iter().enumerate().map(helper).collect();
        let main = spell(&self.main, is_wgsl, "o[i] = v + u; return;", 0) + "o[i] = v + u;";
        match is_wgsl {
            true => format!(
                "@group(0) @binding(0) var<storage> a: array<u32>;
                 @group(0) @binding(1) var<storage, read_write> o: array<u32>; {helpers}
                 @compute @workgroup_size({SIZE}) fn main(@builtin(local_invocation_index) i: u32) {{
                 var u = a[0]; var v = a[i]; {main} }}"
            ),
            false => format!(
                "#version 450\n#include \"spirv_group.glsl\"\nlayout(local_size_x = {SIZE}) in;
                 layout(binding = 0) readonly buffer A {{ uint a[]; }};
                 layout(binding = 1) buffer O {{ uint o[]; }}; {helpers}
                 void main() {{ uint i = gl_LocalInvocationIndex, u = a[0], v = a[i]; {main} }}"
            ),
        }
    }

    /// The oracle. `v` has every invocation's value, and an error is an exit that is being taken.
    fn run(&self, steps: &[Step], u: &mut u32, v: &mut [u32]) -> Result<(), Exit> {
        for step in steps {
            match step {
                Step::Stir(add) => *u = u.wrapping_mul(1_664_525).wrapping_add(*add) >> 3,
                Step::Sum => *u = v.iter().fold(*u, |sum, x| sum.wrapping_add(*x)),
                Step::Scan => {
                    let mut sum = 0u32;
                    for x in v.iter_mut() {
                        let before = sum;
                        sum = sum.wrapping_add(*x ^ *u);
                        *x = x.wrapping_add(before);
                    }
                }
                Step::Call(n) => {
                    v.iter_mut().for_each(|x| _ = self.run(&self.helpers[*n], x, &mut []))
                }
                Step::If(n, arms) => self.run(&arms[usize::from(!u.is_multiple_of(*n))], u, v)?,
                Step::Loop(n, body) => {
                    for k in 0..*n {
                        *u = u.wrapping_add(k);
                        match self.run(body, u, v) {
                            Err(Exit::Break) => break,
                            Err(Exit::Continue) => {}
                            outcome => outcome?,
                        }
                    }
                }
                Step::Switch(arms) => match self.run(&arms[[0, 2, 1, 2][*u as usize % 4]], u, v) {
                    Err(Exit::Break) => {}
                    outcome => outcome?,
                },
                Step::Leave(exit) if u.is_multiple_of(3) => return Err(*exit),
                Step::Leave(_) => {}
            }
        }
        Ok(())
    }
}

#[test]
fn random_programs_match_the_host_on_every_route() {
    if !has_tools(&["glslc", "spirv-opt"]) {
        return;
    }
    let shop = Workshop::new();
    let consumers = Consumer::all();
    let programs =
        std::env::var("SPIRV_GROUP_PROGRAMS").map_or(PROGRAMS, |count| count.parse().unwrap());
    for seed in 0..programs {
        let program = Program::new(seed);
        let mut rng = Rng::with_seed(seed);
        let input: Vec<u32> = (0..SIZE).map(|_| rng.u32(..)).collect();
        let mut u = input[0];
        let mut v = input.clone();
        _ = program.run(&program.main, &mut u, &mut v);
        let expected: Vec<u32> = v.iter().map(|x| x.wrapping_add(u)).collect();

        std::fs::write(shop.path("a.wgsl"), program.text(true)).unwrap();
        std::fs::write(shop.path("a.comp"), program.text(false)).unwrap();
        shop.sh("glslc --target-env=vulkan1.1 -Iinclude a.comp -o a.spv; spirv-opt -O a.spv -o optimised.spv");
        let dispatch = Dispatch::row(SIZE as u32, &input, SIZE);
        for consumer in &consumers {
            for file in ["a.wgsl", "a.spv", "optimised.spv"] {
                let what = format!("seed {seed}, {file} in {}", consumer.name);
                let linked = consumer.link(&shop.path(file), BOTH_WAYS[seed as usize % 2]);
                let linked = linked.unwrap_or_else(|error| panic!("{what}: {error}"));
                assert_eq!(consumer.run(&linked, &dispatch), expected, "{what}");
            }
        }
    }
}
