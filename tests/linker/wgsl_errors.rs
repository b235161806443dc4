//! Errors in WGSL quote the user's own line, and blame whoever is at fault.

use crate::support::*;
use proptest::{prelude::*, sample::Index, test_runner::RngSeed};
use spirv_group::{Error, ErrorKind};

fn link(source: &str, emit: &str) -> Result<spirv_group::Linked, Error> {
    spirv_group::link_wgsl(source, "a.wgsl", &with(&[("emit", emit)]))
}

/// A shader with this statement on line 3.
fn main_with(statement: &str) -> String {
    format!(
        "var<private> x: u32; fn twice(a: f32) -> f32 {{ return 2 * a; }}\n@compute @workgroup_size(8) fn main() {{\n{statement}\n}}"
    )
}

#[test]
fn each_names_the_cause_and_quotes_the_line_as_it_was_typed() {
    for (source, phrase) in [
        (
            include_str!("../reports/missing-argument.wgsl").to_owned(),
            "workgroupRowAdd(x: T, length: u32) -> T",
        ),
        (include_str!("../reports/items-65.wgsl").to_owned(), "at most 64 items, not 65"),
        (include_str!("../reports/typo-in-argument.wgsl").to_owned(), "nothing is named `j`"),
        (main_with("x = workgroupAd(x);"), "nothing is named `workgroupAd`"),
        (main_with("x = workgroupReduce(x, twice, 0u);"), "fn combine(a: u32, b: u32) -> u32"),
        (
            main_with("x = workgroupReduce(x, max);"),
            "workgroupReduce(x: T, combine, identity: T) -> T",
        ),
        (
            main_with("var t: f32; x = workgroupInclusiveAdd(x, &t);"),
            "ptr<function, u32> for `total`",
        ),
        (main_with("x = workgroupRowAdd(x, 2.5);"), "u32 for `length`"),
        (main_with("workgroupSort(&x);"), "an array of a fixed length"),
        (main_with("_ = workgroupFlagHeads(vec2u(x));"), "where T is i32, u32, f32 or f16"),
        (
            main_with("_ = workgroupPrevious(array(x), array(x));"),
            "where T is bool, i32, u32, f32 or f16, or a vector of them",
        ),
        (main_with("_ = workgroupXor(1f);"), "i32 or u32, or a vector of them"),
        (main_with("x = twice(1.0);"), "expected u32, and found f32"),
        (main_with("x = x + 1f;"), "`+` does not take u32 and f32"),
        (main_with("x = (x;"), "expected `)`"),
        (main_with("x = 1; /* and"), "a comment that never ends"),
        (main_with(&format!("x = {}1;", "~".repeat(600))), "limit of 510"),
    ] {
        for (emit, line_end) in [("wgsl", "\n"), ("spv", "\r\n"), ("msl", "\r")] {
            let error = link(&source.replace('\n', line_end), emit).unwrap_err();
            let said = error.to_string();
            let line = source.lines().nth(2).unwrap().trim();
            assert_says(&said, &["a.wgsl:3", phrase, &line[..line.len().min(100)]]);
            assert!(
                error.kind() == ErrorKind::Input
                    && !said.contains("stub")
                    && !said.contains("marker"),
                "{said}"
            );
        }
    }
}

#[test]
fn a_misspelled_name_is_blamed_on_its_line_and_the_nearest_is_suggested() {
    for (statement, suggestion) in [
        ("x = workgroupExlusiveAdd(x);", Some("workgroupExclusiveAdd")),
        ("x = workGroupMax(x);", Some("workgroupMax")),
        ("let y = subgroupAd(x);\nx = workgroupAdd(y);", Some("subgroupAdd")),
        ("_ = twcie(1.0);", Some("twice")),
        ("let count = 1u; x = cuont;", Some("count")),
        ("x = countOnesBits(x);", Some("countOneBits")),
        ("{ let count = 1u; } x = cuont;", None),
        ("x = y;", None),
    ] {
        let error = link(&main_with(statement), "wgsl").unwrap_err();
        assert_says(error.message(), &["a.wgsl:3", "nothing is named"]);
        let expected = suggestion.map(|name| format!("did you mean `{name}`?"));
        assert_eq!(error.help(), expected.as_deref(), "{statement}");
    }
    // An unknown extension lets unknown names through, but not one so near to a collective's.
    let extended = |statement| link(&format!("enable newer; {}", main_with(statement)), "wgsl");
    extended("x = workgroupAdd(x) + subgroupOfTheFuture(x) + anythingElse();").unwrap();
    assert_says(&extended("x = workgroupAd(x);").unwrap_err().to_string(), &["`workgroupAdd`?"]);
}

#[test]
fn a_name_that_the_host_uses_is_never_changed_silently() {
    let source = |entry_point: &str, constant: &str| {
        format!(
            "override {constant} = 8u;
            @compute @workgroup_size({constant}) fn {entry_point}() {{ _ = workgroupMin(1.5); }}"
        )
    };
    for (entry_point, constant) in [("sg_1", "sg_0"), ("step", "length")] {
        let text = link(&source(entry_point, constant), "wgsl").unwrap().text.unwrap();
        assert_says(&text, &[&format!("fn {entry_point}("), &format!("override {constant} =")]);
    }
    let error = link(&source("main", "select"), "wgsl").unwrap_err();
    assert_says(&error.to_string(), &["a.wgsl:1", "declares `select`", "rename it"]);
    for emit in ["wgsl", "msl", "hlsl"] {
        let linked = link(&source("select", "size"), emit).unwrap();
        let [rename] = &linked.report.renames[..] else { panic!("{:?}", linked.report.renames) };
        assert_eq!([&rename.from, &rename.to], ["select", "own_select"]);
        assert_says(&linked.text.unwrap(), &["own_select("]);
        assert!(linked.report.notices.iter().any(|notice| notice.contains("`own_select`")));
    }
    // Any other output fixes the override, after which its name does not matter.
    link(&source("main", "select"), "msl").unwrap();
}

#[test]
fn what_only_a_translation_trips_on_is_the_translators_limit() {
    let source = include_str!("../reports/workgroup-pointer.wgsl");
    link(source, "wgsl").unwrap();
    for emit in ["spv", "hlsl"] {
        let error = link(source, emit).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Tool);
        assert_says(
            &error.to_string(),
            &["a.wgsl:3", "our translator", "fn load(p: ptr<workgroup", "emit WGSL"],
        );
    }
}

#[test]
fn an_override_must_fit_its_type_stated_or_not() {
    let source = "const two = 2u; override n = 4 * two; @compute @workgroup_size(n) fn main() { _ = workgroupAdd(1u); }";
    let link = |value| {
        spirv_group::link_wgsl(source, "a.wgsl", &with(&[("emit", "wgsl"), ("override", value)]))
    };
    assert_says(&link("n=16").unwrap().text.unwrap(), &["const n: u32 = 16;"]);
    assert_says(&link("n=-1").unwrap_err().to_string(), &["does not fit its type, u32"]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn shuffled_words_give_an_error_in_the_input_or_link(swaps in prop::collection::vec(any::<(Index, Index)>(), 1..4)) {
        let source = include_str!("../headers/extras.wgsl");
        let mut words: Vec<&str> = source.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_').collect();
        for (to, from) in swaps {
            *to.get_mut(&mut words) = *from.get(&words);
        }
        if let Err(error) = spirv_group::inspect_wgsl(&words.concat(), "a.wgsl", &Default::default()) {
            prop_assert!(error.kind() == ErrorKind::Input && error.message().starts_with("a.wgsl:"), "{}", error);
        }
    }
}
