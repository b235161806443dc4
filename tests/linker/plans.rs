//! Plans of whole-buffer algorithms, as data. The conformance suite runs them.

use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use spirv_group::{Error, Format, Module, Options, Program, Target};

fn emitting(format: Format) -> Options {
    let mut options = Options::default();
    options.emit = format;
    options
}

/// `fields` is added to a request for a million `u32`s.
fn try_plan(algorithm: &str, fields: &Value, options: &Options) -> Result<Program, Error> {
    let mut request = json!({"algorithm": algorithm, "type": "u32", "max_count": 1_000_000});
    for (name, value) in fields.as_object().unwrap() {
        request[name] = value.clone();
    }
    spirv_group::plan(&serde_json::from_value(request).unwrap(), options)
}

fn plan(algorithm: &str, fields: &Value) -> Program {
    try_plan(algorithm, fields, &emitting(Format::Wgsl)).unwrap()
}

fn refusal(algorithm: &str, fields: &Value) -> String {
    try_plan(algorithm, fields, &emitting(Format::Wgsl)).unwrap_err().to_string()
}

fn text<'a>(program: &'a Program, module: &str) -> &'a str {
    match &program.modules[module] {
        Module::Text(text) => text,
        Module::Words(_) => panic!("{module} is binary"),
    }
}

fn as_json(value: &impl serde::Serialize) -> Value {
    serde_json::to_value(value).unwrap()
}

/// One request of each shape of plan.
fn requests() -> Vec<(&'static str, Value)> {
    vec![
        ("sort", json!({"values": "u32"})),
        ("scan", json!({"in_place": true})),
        ("reduce", json!({"operator": "argmax"})),
        ("reduce", json!({"row_length": 100})),
        ("compact", json!({"partition": true})),
        ("runs", json!({"values": "f32"})),
    ]
}

#[test]
fn a_resized_plan_is_the_plan_for_that_size_on_the_same_modules() {
    for (algorithm, mut fields) in requests() {
        let small = plan(algorithm, &fields);
        fields["max_count"] = 20_000_001.into();
        let large = plan(algorithm, &fields);
        assert!(as_json(&small.modules) == as_json(&large.modules), "{algorithm}");

        // Through JSON, as a stored plan goes.
        let stored: spirv_group::Plan = serde_json::from_value(as_json(&small.plan)).unwrap();
        let grown = stored.resized(&[("max_count", 20_000_001)]).unwrap();
        assert_eq!(as_json(&grown), as_json(&large.plan));
    }
}

#[test]
fn k_and_bins_change_without_new_modules() {
    let top_k = json!({"k": 40, "row_length": 150_000});
    let histogram = json!({"bins": 10, "lower": 0, "upper": 100});
    for (algorithm, mut fields, name) in [("top-k", top_k, "k"), ("histogram", histogram, "bins")] {
        let first = plan(algorithm, &fields);
        fields[name] = 50.into();
        let second = plan(algorithm, &fields);
        assert!(as_json(&first.modules) == as_json(&second.modules), "{algorithm}");
        assert_eq!(as_json(&first.plan.resized(&[(name, 50)]).unwrap()), as_json(&second.plan));
    }
}

#[test]
fn rows_that_fit_a_tile_are_sorted_by_one_dispatch() {
    let plan = plan("sort", &json!({"type": "f32", "values": "index", "row_length": 2048})).plan;
    assert_eq!(plan.steps.len(), 1);
}

#[test]
fn the_plans_with_the_most_buffers_are_within_webgpus_limit() {
    for (algorithm, fields) in [
        ("sort", json!({"values": "u32", "keep_input": true, "max_segments": 9})),
        ("merge", json!({"values": "u32"})),
        ("expand", json!({"max_output": 9})),
    ] {
        let limits = plan(algorithm, &fields).plan.limits.unwrap();
        assert!(limits.storage_buffers <= 8, "{algorithm} binds {}", limits.storage_buffers);
    }
}

#[test]
fn both_capacities_of_a_segmented_plan_can_reach_their_most_together() {
    let plan = plan("scan", &json!({"max_segments": 5})).plan;
    let count = plan.capacities["max_count"].most;
    let segments = plan.capacities["max_segments"].most;
    assert_eq!((count + segments + 1).div_ceil(plan.tile), 65_535);
    assert!(plan.resized(&[("max_count", count), ("max_segments", segments)]).is_ok());
    let error = plan.resized(&[("max_segments", segments + 1)]).unwrap_err();
    assert!(error.to_string().contains("`max_segments`"), "{error}");
}

#[test]
fn a_small_plan_is_one_dispatch_and_does_not_grow_past_its_class() {
    for (algorithm, mut fields) in requests() {
        fields["max_count"] = 2048.into();
        let plan = plan(algorithm, &fields).plan;
        assert_eq!(plan.steps.len(), 1, "{algorithm}");
        assert!(plan.resized(&[("max_count", 0)]).is_ok());
        assert!(plan.resized(&[("max_count", 100_000)]).is_err());
    }
}

#[test]
fn a_users_names_hide_nothing_of_ours() {
    let source = "
        const TILE = 255u;
        alias Sum = u32;
        fn max(a: u32, b: u32) -> Sum { return select(a, b, (b & TILE) > (a & TILE)); }
        fn user_max(a: u32) -> u32 { let max = a; return max; }
        fn combine(a: u32, b: u32) -> u32 { return max(user_max(a), b); }
        fn identity() -> u32 { return 0u; }
        @compute @workgroup_size(1) fn main() {}";
    let program = plan("reduce", &json!({"source": source}));
    let wgsl = text(&program, "reduce.wgsl");
    assert!(!wgsl.contains("fn max(") && wgsl.contains("return max((elements"), "{wgsl}");
    assert!(wgsl.contains("return user_max0(user_user_max(a), b);"), "{wgsl}");
    assert!(wgsl.contains("let max = a; return max;"), "{wgsl}");
    assert_eq!(wgsl.matches("@compute").count(), 1);
}

#[test]
fn only_the_bindings_that_a_step_uses_are_listed() {
    let source = "
        const SLOT = 7;
        @group(1) @binding(SLOT) var<uniform> least: u32;
        @group(1) @binding(2) var<storage> table: array<vec2u>;
        @group(0) @binding(0) var<uniform> unused: f32;
        fn load(i: u32) -> u32 { return table[i].y; }
        fn keep(x: u32) -> bool { let unused = x; return unused >= least; }";
    let plan = as_json(&plan("compact", &json!({"source": source})).plan);
    assert_eq!(
        plan["resources"],
        json!([
            {"name": "table", "binding": 2, "kind": "storage", "access": "read", "bytes": 8},
            {"name": "least", "binding": 7, "kind": "uniform", "access": "read", "bytes": 4},
        ])
    );
    assert_eq!(plan["steps"][0].get("resources"), None);
    assert_eq!(plan["steps"][1]["resources"], json!(["table", "least"]));
    assert!(plan["buffers"].as_array().unwrap().iter().all(|buffer| buffer["name"] != "input"));
}

#[test]
fn an_override_is_set_in_the_kernels_that_use_it() {
    let source =
        "override floor_value: u32 = 1; fn keep(x: u32) -> bool { return x > floor_value; }";
    let fields = json!({"source": source});
    assert!(text(&plan("compact", &fields), "compact.wgsl").contains("override floor_value"));
    let mut options = emitting(Format::Wgsl);
    options.overrides.insert("floor_value".to_owned(), spirv_group::Constant::Integer(77));
    let program = try_plan("compact", &fields, &options).unwrap();
    assert!(text(&program, "compact.wgsl").contains("const floor_value: u32 = 77"));
    assert!(try_plan("compact", &json!({}), &options).is_err());
}

#[test]
fn our_names_give_way_to_overrides_and_bindings() {
    let source = "
        override TILE: u32 = 2;
        @group(1) @binding(0) var<storage> state: array<u32>;
        fn load(i: u32) -> u32 { return state[i] * TILE; }";
    let program = plan("scan", &json!({"source": source}));
    assert!(text(&program, "scan.wgsl").contains("override TILE: u32"));
    assert_eq!(program.plan.resources[0].name, "state");
    assert!(program.plan.buffers.iter().any(|buffer| buffer.name == "scratch.state"));
    assert!(program.plan.steps[1].bindings.iter().any(|binding| binding.buffer == "scratch.state"));
}

#[test]
fn a_fault_in_a_source_quotes_the_users_line() {
    let keep = "fn keep(x: u32) -> bool { return x > least; }";
    for (source, said) in [
        (format!("\n{keep}"), "the source:2: no definition in scope"),
        (
            "\n\nfn keep(x: f32) -> bool { return true; }".to_owned(),
            ":3: this plan needs `fn keep(u32) -> bool`",
        ),
        (
            format!("@group(0) @binding(7) var<uniform> least: u32;\n{keep}"),
            ":1: `least` is in group 0",
        ),
        (
            "@group(1) @binding(0) var<storage, read_write> seen: u32;
             fn keep(x: u32) -> bool { seen = x; return true; }"
                .to_owned(),
            ":1: `seen` is written",
        ),
        (
            "@group(1) @binding(0) var image: texture_2d<u32>;
             fn keep(x: u32) -> bool { return textureLoad(image, vec2u(x), 0).x > 0; }"
                .to_owned(),
            ":1: `image` is not a buffer",
        ),
        (format!("override least: u32;\n{keep}"), ":1: the override `least` has no value"),
        ("fn keep(x: u32) -> bool { return dpdx(f32(x)) > 0; }".to_owned(), ":1: `dpdx` cannot"),
        (
            "fn keep(x: u32) -> bool { workgroupBarrier(); return true; }".to_owned(),
            "cannot be used",
        ),
        ("fn keep(x: u32) -> bool {".to_owned(), "the source:1: the input is not valid WGSL"),
    ] {
        let found = refusal("compact", &json!({"source": source}));
        assert!(found.contains(said), "{found}");
        let quoted = found.lines().find_map(|line| line.split_once(" | ")).unwrap().1;
        assert!(source.contains(quoted), "{found}");
    }
}

#[test]
fn a_request_that_cannot_be_served_names_the_cause() {
    let combine = "fn combine(a: u32, b: u32) -> u32 { return a; }";
    for (algorithm, fields, said) in [
        ("compact", json!({"source": "fn kepe() {}"}), "it takes `keep`"),
        ("compact", json!({"row_length": 4}), "compact takes no --row-length"),
        ("scan", json!({"source": combine}), "must declare `fn identity() -> u32`"),
        ("scan", json!({"source": combine, "operator": "max"}), "and not both"),
        ("scan", json!({"operator": "argmax"}), "only reduce"),
        ("scan", json!({"row_length": 0}), "1 or more"),
        ("scan", json!({"row_length": 2, "max_segments": 2}), "and not both"),
        ("scan", json!({"row_length": 2, "total": true}), "--total"),
        ("scan", json!({"max_count": u32::MAX}), "--max-count is past"),
        ("scan", json!({"max_segments": u32::MAX}), "--max-segments is past"),
        ("reduce", json!({"max_count": u32::MAX}), "--max-count is past"),
        ("reduce", json!({"type": "vec2f", "operator": "argmin"}), "take scalars"),
        ("reduce", json!({"type": "f64", "operator": "xor"}), "no bitwise"),
        ("reduce", json!({"type": "struct"}), "`struct Element`"),
        ("reduce", json!({"type": "struct", "source": "alias Element = bool;"}), "must be made of"),
        (
            "reduce",
            json!({"type": "struct", "source": "alias Element = array<u32>;"}),
            "fixed size",
        ),
        (
            "compact",
            json!({"type": "struct", "source": "alias Element = array<u32, 999>;"}),
            "limit of 512",
        ),
        ("runs", json!({"operator": "max"}), "needs --values"),
        ("scan", json!({"type": "f16"}), "`f16` is only for"),
        ("merge", json!({"source": "fn load(i: u32) -> u32 { return i; }"}), "no `load`"),
        ("merge", json!({"values": "index"}), "`index` is only for"),
        ("sort", json!({"type": "vec2u"}), "declares `less`"),
        ("sort", json!({"source": "fn less(a: u32) -> bool { return true; }"}), "less(u32, u32)"),
        ("sort", json!({"max_segments": 9, "max_count": u32::MAX}), "--max-count is past"),
        ("top-k", json!({"k": 0}), "--k of 1 or more"),
        ("top-k", json!({"k": 1, "max_segments": 2}), "takes no --max-segments"),
        ("histogram", json!({"bins": 4}), "--lower and --upper"),
        ("histogram", json!({"bins": 4, "lower": -1, "upper": 4}), "whole numbers from 0"),
        ("histogram", json!({"type": "f32", "bins": 4, "lower": 1, "upper": 1}), "must be below"),
        ("expand", json!({}), "needs --max-output"),
        ("sort", json!({"values": "u32", "max_storage_buffers": 4}), "binds 6 storage buffers"),
    ] {
        let found = refusal(algorithm, &fields);
        assert!(found.contains(said), "{algorithm} {fields}: {found}");
    }
}

#[test]
fn plans_fit_a_small_device_or_are_refused_by_name() {
    let limits = json!({
        "maxComputeWorkGroupInvocations": 256,
        "maxComputeWorkGroupSize": [128, 128, 64],
        "maxPerStageDescriptorStorageBuffers": 4,
        "maxComputeSharedMemorySize": 8192,
        "maxStorageBufferRange": 1 << 24,
    });
    let mut options = emitting(Format::Wgsl);
    options.target = Target::from_device_profile(&json!({"limits": limits}).to_string()).unwrap();
    for algorithm in ["sort", "scan", "reduce"] {
        let needs = try_plan(algorithm, &json!({}), &options).unwrap().plan.limits.unwrap();
        assert_eq!(needs.invocations, 128);
        assert!(needs.storage_buffers <= 4 && needs.shared_bytes <= 8192, "{needs:?}");
    }
    for (fields, said) in [
        (json!({"values": "u32"}), "maxPerStageDescriptorStorageBuffers"),
        (json!({"max_count": 5_000_000}), "past the limit of 16777216"),
    ] {
        let found = try_plan("sort", &fields, &options).unwrap_err().to_string();
        assert!(found.contains(said), "{found}");
    }
}

#[test]
fn a_float_scan_has_coherent_state_and_needs_no_rounding_mode() {
    let mut options = emitting(Format::Spvasm);
    let program = try_plan("scan", &json!({"type": "f32"}), &options).unwrap();
    let assembly = text(&program, "scan.spvasm");
    assert!(assembly.contains("OpDecorate %state Coherent"));
    assert!(!assembly.contains("RoundingModeRTE") && program.plan.device_features.is_empty());

    options.deterministic = true;
    let program = try_plan("scan", &json!({"type": "f32"}), &options).unwrap();
    assert!(text(&program, "scan.spvasm").contains("RoundingModeRTE"));
}

#[test]
fn a_metal_plan_describes_every_argument() {
    let program = try_plan("scan", &json!({"total": true}), &emitting(Format::Msl)).unwrap();
    let step = &program.plan.steps[1];
    let metal = text(&program, &step.module);
    let (_, kernel) = metal.split_once("kernel void").unwrap();
    let (arguments, _) = kernel.split_once(") {").unwrap();
    assert_eq!(arguments.matches(", threadgroup ").count(), step.threadgroup_bytes.len());
    assert!(step.threadgroup_bytes.iter().any(|bytes| *bytes >= 4 * program.plan.tile));
    for (slot, binding) in step.bindings.iter().enumerate() {
        let argument =
            arguments.lines().find(|line| line.ends_with(&format!("[[buffer({slot})]]")));
        assert!(argument.unwrap().contains(&binding.buffer), "{arguments}");
        assert_eq!(metal.contains(&format!("uint size{slot};")), binding.is_array, "{binding:?}");
    }
}

#[test]
fn the_manuals_sources_can_be_planned() {
    let page = include_str!("../../docs/algorithms/sources.md");
    let blocks = page.split("```wgsl\n").skip(1).map(|block| block.split_once("```").unwrap().0);
    let [visible, bounds] = blocks.collect::<Vec<_>>()[..] else { panic!("the page has changed") };
    let visible = plan("compact", &json!({"type": "f32", "indices": true, "source": visible}));
    assert_eq!(visible.plan.resources.len(), 2);
    let bounds = plan("reduce", &json!({"type": "struct", "source": bounds}));
    let output = bounds.plan.buffers.iter().find(|buffer| buffer.name == "output");
    assert_eq!(output.unwrap().bytes, 32);
}

#[test]
fn scratch_cannot_be_lent_to_a_plan() {
    let mut options = emitting(Format::Wgsl);
    options.scratch_in = Some("tile".to_owned());
    let error = try_plan("scan", &json!({}), &options).unwrap_err();
    assert!(error.to_string().contains("--scratch-in"), "{error}");
}
