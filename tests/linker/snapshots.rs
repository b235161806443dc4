//! Snapshots of the generated code. After a deliberate change, review them with `cargo insta review`.

use crate::support::*;
use spirv_group::{Options, SubgroupOps as Ops};

const FLOAT_SUM: &str = "%r = OpGroupFAdd %float %workgroup Reduce %half_way";
const BROADCAST: &str = "%r = OpGroupBroadcast %uint %workgroup %x %one";

#[test]
fn emitted_code() {
    let with = |ops| targeting(|target| target.subgroup_ops = Some(ops));
    let promised = |width| {
        targeting(|target| {
            target.subgroup_size = Some(width);
            target.assume_linear_layout = true;
        })
    };
    for (name, body, options) in [
        ("sum", SUM, Options::default()),
        ("float_sum", FLOAT_SUM, Options::default()),
        ("broadcast", BROADCAST, Options::default()),
        ("scan_promised_8", SCAN, promised(8)),
        ("scan_promised_32", SCAN, promised(32)),
        ("scan_no_subgroups", SCAN, with(Ops::empty())),
        ("subgroup_sum_by_shuffles", SUBGROUP_SUM, with(Ops::SHUFFLE | Ops::VOTE)),
        ("subgroup_sum_by_shared_exchange", SUBGROUP_SUM, with(Ops::BASIC)),
    ] {
        let text = text_of(&shader(body), &options);
        // The generated functions follow the input's two.
        let added = text.splitn(3, "OpFunctionEnd\n").last().unwrap();
        let lines: Vec<&str> = added.lines().map(str::trim).collect();
        insta::assert_snapshot!(name, lines.join("\n"));
    }
}
