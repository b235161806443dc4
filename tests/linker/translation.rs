//! WGSL as input, and MSL, WGSL and HLSL as output. These tests read the text. The driver tests run it.

use crate::support::*;
use pretty_assertions::assert_eq;
use spirv_group::{Format, Language, Options, SubgroupOps as Ops};

fn wgsl(statement: &str) -> String {
    format!(
        "@group(0) @binding(0) var<storage, read_write> data: array<f32>;\n\
         @compute @workgroup_size(64) fn main(@builtin(local_invocation_index) i: u32) {{\n  {statement}\n}}\n"
    )
}

fn emitting(format: Format, ops: Option<Ops>) -> Options {
    let mut options = targeting(|target| target.subgroup_ops = ops);
    options.emit = format;
    options
}

#[test]
fn wgsl_names_may_have_a_type_or_not_and_a_header_or_not() {
    let source = wgsl(
        "data[i] = workgroupAdd(data[i]) + workgroupMax_f32(1.0) + f32(workgroupBroadcast(vec2i(1), 3u).x);",
    );
    let typed = source.replace("Add(", "Add_f32(").replace("Broadcast(", "Broadcast_vec2i(");
    let windows = format!("\u{feff}{}", source.replace('\n', "\r\n"));
    for source in [source, typed + &spirv_group::header(Language::Wgsl), windows] {
        let sites = spirv_group::link_wgsl(&source, "a.wgsl", &vulkan()).unwrap().report.sites;
        let sites: Vec<String> =
            sites.iter().map(|site| format!("{} {}", site.instruction, site.ty)).collect();
        assert_eq!(sites, ["OpGroupFAdd f32", "OpGroupFMax f32", "OpGroupBroadcast i32x2"]);
    }
}

#[test]
fn wgsl_errors_are_at_the_users_lines() {
    let fragment =
        "\n\n@fragment fn main() -> @location(0) f32 { return workgroupAdd(1.0f); }".to_owned();
    for (source, phrase) in [
        (wgsl("data[i] = workgroupAdd(data[i]) + missing;"), "missing"),
        (wgsl("data[i] = workgroupXor(data[i]);"), "does not take"),
        (wgsl("data[i] = f32(workgroupAdd_u32(data[i]));"), "workgroupAdd_u32"),
        (fragment, "fragment entry point"),
    ] {
        let error = spirv_group::link_wgsl(&source, "a.wgsl", &Options::default()).unwrap_err();
        assert_says(&error.to_string(), &["a.wgsl:3", phrase]);
    }
}

#[test]
fn every_stub_is_found_without_debug_names() {
    let stubs = spirv_group::header(Language::Wgsl) + &spirv_group::header(Language::WgslF16);
    let calls = stubs.lines().filter_map(|line| line.strip_prefix("fn ")?.split_once(')')).map(
        |(head, _)| {
            let (name, parameters) = head.split_once('(').unwrap();
            let zeros: Vec<String> = parameters
                .split(", ")
                .map(|p| format!("{}()", p.split_once(": ").unwrap().1))
                .collect();
            format!("_ = {name}({});", zeros.join(", "))
        },
    );
    let calls: Vec<String> = calls.collect();
    let module =
        naga::front::wgsl::parse_str(&format!("enable f16;\n{}{stubs}", wgsl(&calls.concat())))
            .unwrap();
    let info = naga::valid::Validator::new(Default::default(), naga::valid::Capabilities::all())
        .validate(&module)
        .unwrap();
    let stripped = naga::back::spv::Options {
        flags: naga::back::spv::WriterFlags::empty(),
        lang_version: (1, 3),
        ..Default::default()
    };
    let words = naga::back::spv::write_vec(&module, &info, &stripped, None).unwrap();
    assert_eq!(spirv_group::check(&words).unwrap().len(), calls.len());
    for format in [Format::Spvasm, Format::Msl, Format::Wgsl, Format::Hlsl] {
        assert_eq!(link_words(&words, &emitting(format, None)).0.report.sites.len(), calls.len());
    }
}

#[test]
fn a_stub_from_the_first_release_keeps_its_meaning() {
    let stub = "fn mine(x: f32) -> f32 { var marker = vec2u(0x53475250u, 0x22010au); return x; }";
    let linked =
        spirv_group::link_wgsl(&(wgsl("data[i] = mine(data[i]);") + stub), "a.wgsl", &vulkan())
            .unwrap();
    assert_says(&linked.report.sites[0].to_string(), &["OpGroupFMin workgroup exclusive-scan f32"]);
}

#[test]
fn metal_gets_only_what_it_has() {
    let msl = |body: &str, ops| link(&shader(body), &emitting(Format::Msl, ops)).1;
    let scan = msl("%r = OpGroupSMin %uint %subgroup InclusiveScan %x", None);
    assert!(scan.contains("simd_shuffle_up(") && !scan.contains("simd_prefix"), "{scan}");
    assert_says(
        &msl("%r = OpGroupSMin %uint %subgroup Reduce %x", None),
        &["2147483648u", "simd_min("],
    );
    let shuffled = msl(SUBGROUP_SUM, Some(Ops::SHUFFLE));
    assert!(
        shuffled.contains("simd_shuffle(")
            && !shuffled.contains("simd_sum")
            && !shuffled.contains("ballot"),
        "{shuffled}"
    );
    let relayed = msl(SUBGROUP_SUM, Some(Ops::BASIC));
    assert!(
        relayed.contains("simdgroup_barrier(") && !relayed.contains("threadgroup_barrier("),
        "{relayed}"
    );
}

#[test]
fn hlsl_needs_no_subgroup_id() {
    let (linked, text) = link(&shader(SCAN), &emitting(Format::Hlsl, None));
    assert_eq!(linked.report.sites[0].strategy, "double-buffered");
    assert_says(&text, &["[numthreads(256, 1, 1)]", "WavePrefixSum"]);
    assert!(!link_words(&linked.words, &Options::default()).1.contains("BuiltIn SubgroupId"));
}

#[test]
fn what_a_language_cannot_express_is_an_error() {
    let doubles = |body: &str| {
        shader(body)
            .replace("OpMemoryModel", "OpCapability Float64\nOpMemoryModel")
            .replace("OpTypeFloat 32", "OpTypeFloat 64")
    };
    let native = |body| {
        shader(body)
            .replace("Capability Groups", "Capability GroupNonUniformArithmetic")
            .replace(";globals", "%semantics = OpConstant %uint 264")
    };
    for (text, format, ops, cause) in [
        (
            doubles("%r = OpGroupFAdd %float %workgroup Reduce %half_way"),
            Format::Msl,
            None,
            "f64 cannot be translated",
        ),
        (doubles(SUM), Format::Msl, None, "Metal has no f64"),
        (shader(SUBGROUP_SUM), Format::Wgsl, Some(Ops::BASIC), "needs a subgroup barrier"),
        (
            native("%r = OpSDiv %uint %x %x"),
            Format::Wgsl,
            None,
            "OpSDiv whose sign is not its type's",
        ),
        (
            native("OpControlBarrier %subgroup %subgroup %semantics"),
            Format::Hlsl,
            None,
            "HLSL has no subgroup barrier",
        ),
    ] {
        assert_says(&refusal(&text, &emitting(format, ops)), &[cause]);
    }
    for (name, format, cause) in [
        ("glsl.lines", Format::Wgsl, "specialisation constant"),
        ("opencl.translator15-v1.0", Format::Msl, "Kernel module"),
    ] {
        let error = spirv_group::link(&corpus_module(name), &emitting(format, None)).unwrap_err();
        assert_eq!(error.kind(), spirv_group::ErrorKind::Target);
        assert_says(error.message(), &[cause]);
    }
}

#[test]
fn specialisation_constants_and_metals_bindings_are_carried() {
    let text = |format| link_words(&corpus_module("glsl.lines"), &emitting(format, None)).1;
    assert_says(
        &text(Format::Msl),
        &["[[function_constant(0)]]", "[[buffer(0)]]", "[[buffer(1)]]"],
    );
    assert_says(&text(Format::Hlsl), &["#ifndef SPIRV_CROSS_CONSTANT_ID_0"]);
}

#[test]
fn what_the_host_must_know_is_printed_without_verbose() {
    let printed = |source: &str, emit: &str, flags: &[&str]| {
        let ran =
            run(&[&["link", "-", "--wgsl", "-o", "-", "--emit", emit], flags].concat(), source);
        assert_eq!(ran.code, Some(0), "{}", ran.stderr);
        ran.stderr
    };
    let with_override = &format!("override gain = 2.0;\n{}", wgsl("data[i] = workgroupAdd(gain);"));
    for emit in ["spv", "msl", "hlsl"] {
        assert_says(
            &printed(with_override, emit, &[]),
            &["note:", "fixed at their defaults", "`gain`"],
        );
    }
    assert_eq!(printed(with_override, "wgsl", &[]), "");
    assert_eq!(printed(with_override, "spv", &["--override", "gain=3"]), "");

    let with_count = include_str!("../reports/num-workgroups.wgsl");
    assert_says(&printed(with_count, "hlsl", &[]), &["register(b1, space1)", "the host must fill"]);
    assert_eq!(printed(with_count, "spv", &[]), "");
}

#[test]
fn hlsl_gets_a_ballots_queries_as_arithmetic() {
    let body = "%all = OpGroupNonUniformBallot %v4 %subgroup %yes\n%r = OpGroupNonUniformBallotFindLSB %uint %subgroup %all";
    let text = shader(body)
        .replace("Capability Groups", "Capability GroupNonUniformBallot")
        .replace(";globals", "%v4 = OpTypeVector %uint 4\n%yes = OpConstantTrue %bool");
    let (linked, text) = link(&text, &emitting(Format::Hlsl, None));
    assert_eq!(linked.report.sites[0].strategy, "polyfill");
    assert_says(&text, &["WaveActiveBallot", "countbits"]);
}

/// `scripts/test-dxc` runs every such instruction.
#[test]
fn hlsl_reads_a_short_with_the_instructions_sign_and_does_not_repack_it() {
    let with_shorts = |body: &str| {
        shader(body).replace("Capability Groups", "Capability Int16").replace(
            ";globals",
            "%s16 = OpTypeInt 16 1\n%pair = OpTypeVector %s16 2\n%minus = OpConstant %s16 -7\n\
             %both = OpConstantComposite %pair %minus %minus",
        )
    };
    let options = emitting(Format::Hlsl, None);
    let text = link(&with_shorts("%r = OpUConvert %uint %minus"), &options).1;
    assert!(text.lines().any(|line| line.contains("uint16_t _") && line.contains("-7")), "{text}");
    let repacked = with_shorts("%r = OpBitcast %uint %both");
    assert_says(&refusal(&repacked, &options), &["bit cast between 16-bit integers"]);
}
