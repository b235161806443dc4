//! What the calls on rows, reverse scans and windows cost, and what they refuse.

use crate::support::*;
use spirv_group::{Error, Linked};

const PROMISED: &[(&str, &str)] = &[("subgroup-size", "32"), ("assume-linear-layout", "true")];

fn link_call(call: &str, flags: &[(&str, &str)]) -> Result<Linked, Error> {
    let source = format!(
        "fn combine(a: u32, b: u32) -> u32 {{ return a ^ b; }}
         @compute @workgroup_size(256) fn main() {{ var t: u32; var a: array<u32, 4>; {call}; }}"
    );
    spirv_group::link_wgsl(&source, "a.wgsl", &with(flags))
}

fn barriers(call: &str, flags: &[(&str, &str)]) -> u32 {
    link_call(call, flags).unwrap().report.sites[0].barriers
}

#[test]
fn an_operator_that_commutes_reduces_a_row_with_less_code() {
    let words = |operator: &str| {
        let call = format!("workgroupRowReduce(1u, {operator}, 0, 16)");
        link_call(&call, PROMISED).unwrap().words.len()
    };
    assert!(words("commutative(combine)") < words("combine"));
}

#[test]
fn the_items_of_an_each_call_share_its_barriers() {
    let single = barriers("workgroupColumnAdd(1u, 8)", PROMISED);
    assert_eq!(barriers("workgroupColumnAddEach(&a, 8)", PROMISED), single);
}

#[test]
fn the_top_k_of_a_row_that_fits_a_subgroup_takes_no_barrier() {
    assert_eq!(barriers("workgroupRowTopKItems(a, 8, 32, &t)", PROMISED), 0);
}

#[test]
fn a_constant_k_must_fit_its_row() {
    let error = link_call("workgroupRowTopKItems(a, 9, 8, &t)", &[]).unwrap_err();
    assert_says(&error.to_string(), &["k is 9", "rows of only 8"]);
}

#[test]
fn a_constant_k_must_fit_a_subgroup() {
    let error = link_call("subgroupTopKItems(a, 200, &t)", &[]).unwrap_err();
    assert_says(&error.to_string(), &["subgroup top-k", "k is 200", "128 lanes"]);
}

#[test]
fn a_k_that_is_not_a_constant_is_reported_at_its_largest() {
    let of_constant = barriers("workgroupRowTopKItems(a, 64, 64, &t)", PROMISED);
    assert_eq!(barriers("workgroupRowTopKItems(a, a[0], 64, &t)", PROMISED), of_constant);
}

#[test]
fn a_reverse_scan_with_a_total_takes_the_barriers_of_a_forward_one() {
    assert_eq!(
        barriers("workgroupReverseExclusiveScan(1u, combine, 0, &t)", PROMISED),
        barriers("workgroupExclusiveScan(1u, combine, 0, &t)", PROMISED)
    );
}

#[test]
fn a_window_takes_two_barriers() {
    assert_eq!(barriers("workgroupRunLengthWindow(1u, 0, 0, &t)", &[]), 2);
}
