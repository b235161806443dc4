//! Ways to write WGSL after an early return that the random programs do not have.

use super::Runner;
use crate::consumers::Consumer;
use spirv_group_conform::backend::Job;

const SIZE: u32 = 16;

/// The odd invocations return. So 8 remain, and the sum of their ids is 56.
const SOURCE: &str = "
@group(0) @binding(0) var<storage> a: array<u32>;
@group(0) @binding(1) var<storage, read_write> o: array<u32>;
HELPERS
@compute @workgroup_size(16) fn main(@builtin(local_invocation_index) i: u32) {
  if(i % 2u == 1u){return;}
  BODY
}";

/// A shader, with what an invocation that remains stores in its own word. The input is 0, 1, 2...
struct Case {
    helpers: &'static str,
    body: &'static str,
    expected: fn(u32) -> u32,
}

const CASES: &[Case] = &[
    // The user has the names that the rewrite would choose, and a declaration hides another.
    Case {
        helpers: "fn workgroupAny(x: u32) -> u32 { return x + 1u; }",
        body: "let live = a[i]; let value_1 = a[2];
               if a[1] == 1u { let live = a[live] + 1u; let u32 = a[3];
                 o[i] = workgroupAdd(live) + workgroupAny(value_1) + u32 + live; }",
        expected: |i| 64 + 3 + 3 + i + 1,
    },
    // The last statement is a branch, so those that pass it by have returned.
    Case {
        helpers: "",
        body: "if a[i] < 6u { o[i] = workgroupAdd(a[i]); }",
        expected: |i| if i < 6 { 6 } else { 0 },
    },
    // Such branches nest, have other arms, and may come before a `return`.
    Case {
        helpers: "",
        body: "if a[i] == 0u { o[i] = 7u; }
               else if a[i] < 10u { o[i] = workgroupAdd(1u); if a[i] > 4u { o[i] += workgroupAdd(a[i]); } }
               else { o[i] = 1u; } return;",
        expected: |i| [7, 4, 4, 18, 18, 1, 1, 1][i as usize / 2],
    },
    // The result of an exchange is used in a call and after one. Each exchange fails.
    Case {
        helpers: "var<workgroup> cells: array<atomic<u32>, 16>;",
        body: "atomicStore(&cells[i], a[i]); let r = atomicCompareExchangeWeak(&cells[i], 99u, 1u);
               var again = atomicCompareExchangeWeak(&cells[i], 98u, r.old_value);
               o[i] = workgroupAdd(r.old_value) + again.old_value + u32(r.exchanged);
               o[i] += atomicCompareExchangeWeak(&cells[i], 97u, 1u).old_value * workgroupAdd(1u);",
        expected: |i| 56 + i + 8 * i,
    },
    // The call is in the arm, and the others return after it.
    Case {
        helpers: "",
        body: "if a[i] < 6u { o[i] = workgroupAdd(a[i]); return; } o[i] = 1u; return;",
        expected: |i| if i < 6 { 6 } else { 1 },
    },
    // Both sides of the inner branch return, and a call follows the outer one.
    Case {
        helpers: "",
        body: "if a[1] == 1u { o[i] = workgroupAdd(1u); if a[i] < 6u { return; } o[i]++; return; }
               o[i] = workgroupAdd(2u);",
        expected: |i| if i < 6 { 8 } else { 9 },
    },
    // A result goes straight to a buffer, through a pointer that a `let` holds.
    Case {
        helpers: "",
        body: "let p = &o[a[i]]; let before = workgroupExclusiveAdd(1u, p); *p += 100u * before;",
        expected: |i| 8 + 50 * i,
    },
    // A helper changes a variable between its two uses in one statement.
    Case {
        helpers: "fn count(p: ptr<function, u32>) -> u32 { *p += 100u; return workgroupAdd(1u); }",
        body: "var v = a[i]; let w = v + count(&v) + v; v += count(&v); o[i] = w * 1000u + v;",
        expected: |i| (2 * i + 108) * 1000 + i + 108,
    },
    // Items, a constant and a structure that has no name all outlive their guard.
    Case {
        helpers: "",
        body: "var items = array(a[i], 1u); const K = 2; const_assert K == 2;
               let parts = modf(f32(a[i]) + 0.5); var total: u32; ;
               workgroupInclusiveAddItems(&items, &total,);
               o[i] = total + u32(parts.whole) * K;",
        expected: |i| 64 + 2 * i,
    },
    // Each kind of loop has a call in its header, or in `continuing`.
    Case {
        helpers: "",
        body: "var v = a[i]; var n = 0u;
               while workgroupAny(v > 0u) { v /= 2u; n++; }
               for (var k = a[1]; k < workgroupMin(a[i] + 5u); k += a[2]) { n += 10u; }
               loop { let step = a[1]; v += step; continuing { n += 100u; break if workgroupAdd(v) > a[15]; } }
               o[i] = n;",
        expected: |_| 4 + 20 + 200,
    },
    // Some skip the rest of an iteration from inside a `switch`, and then some of the others return.
    Case {
        helpers: "",
        body: "for (var k = 0u; k < 3u; k++) {
                 o[i] += workgroupAdd(1u);
                 switch i / 4u { case 0u, 1u { continue; } default { } }
                 if a[i] > 9u { return; }
                 o[i] += 100u;
               }",
        expected: |i| match i {
            0..8 => 8 + 5 + 5,
            8 => 8 + 5 + 5 + 300,
            _ => 8,
        },
    },
    // A return is the other side of a `continue`, and then of a `break`.
    Case {
        helpers: "",
        body: "for (var k = 0u; k < 2u; k++) {
                 o[i] += workgroupAdd(1u);
                 if a[i] < 12u { continue; }
                 return;
               }
               loop { o[i] += workgroupAdd(10u); if a[i] < 4u { break; } o[i] += 1u; return; }
               o[i] += workgroupAdd(100u);",
        expected: |i| match i {
            0..4 => 14 + 60 + 200,
            4..12 => 14 + 60 + 1,
            _ => 8,
        },
    },
    // The operator reads a variable that is set after the return, and the identity is loaded.
    Case {
        helpers: "var<private> modulus: u32; fn add(p: u32, q: u32) -> u32 { return (p + q) % modulus; }",
        body: "o[i] = 1u; modulus = a[0] + 17u; o[i] += workgroupReduce(a[i], add, a[a[0]]);",
        expected: |_| 1 + 56 % 17,
    },
    // A stub from the header, and a helper whose result decides a branch.
    Case {
        helpers: "fn workgroupAdd_u32(x: u32) -> u32 { var marker = vec2u(0x53475250u, 0x20108u); return x; }
                  fn mean(x: u32) -> u32 { return workgroupAdd_u32(x) / workgroupAdd_u32(1); }",
        body: "if mean(a[i]) == 3u { o[i] = 1u; } else if mean(a[i]) == 7u { o[i] = mean(9u); }
               else if i == 0u { o[i] = 2u; }",
        expected: |_| 9,
    },
    // The lanes that have returned are missing from the user's own subgroup call.
    Case {
        helpers: "",
        body: "let odd = subgroupAny(a[i] % 2u == 1u); o[i] = workgroupAdd(u32(odd) + 1u);",
        expected: |_| 8,
    },
];

#[test]
fn unusual_wgsl_after_an_early_return_gives_its_values() {
    let consumers: Vec<Consumer> =
        [Consumer::dawn(), Consumer::wgpu()].into_iter().flatten().collect();
    let mut runners: Vec<Runner> = consumers.iter().map(Runner::of).collect();
    runners.insert(0, Runner::simulator());
    let job = Job {
        entry_point: "main".to_owned(),
        shape: [SIZE, 1, 1],
        groups: 1,
        input: (0..SIZE).collect(),
        output: vec![0; SIZE as usize],
        ..Job::default()
    };
    let mut failures = String::new();
    for case in CASES {
        let source = SOURCE.replace("HELPERS", case.helpers).replace("BODY", case.body);
        let expected: Vec<u32> =
            (0..SIZE).map(|i| if i % 2 == 0 { (case.expected)(i) } else { 0 }).collect();
        let check =
            |runner: &mut Runner| runner.check(source.as_bytes(), "a.wgsl", &job, &expected);
        if let Err(fault) = runners.iter_mut().try_for_each(check) {
            failures += &format!("{source}\n{fault}\n");
        }
    }
    assert!(failures.is_empty(), "{failures}");
}
