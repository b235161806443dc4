//! Names that real compilers emit, and round trips through the mangler. The driver tests also check
//! the table against clang.

use proptest::{prelude::*, test_runner::RngSeed};
use spirv_group_builtins::{Role, Type};
use spirv_group_mangling::{CType, MAX_NESTING, lookup, recognise, table};
use std::collections::BTreeSet;

#[test]
fn every_symbol_is_distinct_and_reads_back() {
    let mut seen = BTreeSet::new();
    for symbol in table() {
        assert_eq!(lookup(&symbol.mangled()).as_ref(), Ok(&symbol));
        assert_eq!(lookup(&symbol.signature.to_string()).as_ref(), Ok(&symbol));
        assert!(seen.insert(symbol.mangled()), "{} is listed twice", symbol.mangled());
    }
}

#[test]
fn each_spelling_resolves_to_its_instruction_and_type() {
    for (text, instruction, ty) in [
        ("_Z17__spirv_GroupFAddiiDh", "GroupFAdd", "f16"),
        ("_Z17__spirv_GroupFAddjjDF16_", "GroupFAdd", "f16"),
        ("_Z17__spirv_GroupIAddiih", "GroupIAdd", "u8"),
        ("_Z17__spirv_GroupSMinN5__spv5Scope4FlagENS_14GroupOperationEa", "GroupSMin", "i8"),
        ("_Z21work_group_reduce_minj", "GroupUMin", "u32"),
        ("_Z22__spirv_GroupBroadcastiDv3_mS_", "GroupBroadcast", "u64x3"),
        ("_Z28__spirv_SubgroupShuffleINTELIiET_S0_j", "SubgroupShuffleINTEL", "i32"),
        ("_Z30__spirv_SubgroupShuffleUpINTELIDv2_fET_S1_S1_j", "SubgroupShuffleUpINTEL", "f32x2"),
        ("__Z14work_group_anyi", "GroupAny", "bool"),
        ("                 U _Z20sub_group_reduce_maxl\r", "GroupSMax", "i64"),
        ("unsigned int work_group_broadcast(unsigned int x, size_t id);", "GroupBroadcast", "u32"),
    ] {
        let symbol = lookup(text).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(symbol.kind.name(), instruction, "{text}");
        assert_eq!(symbol.type_name(), ty, "{text}");
    }
}

#[test]
fn a_bad_symbol_is_refused_with_its_cause() {
    let nested = format!("_Z17__spirv_GroupFAddN{}E", "1a".repeat(MAX_NESTING + 1));
    let long = format!("_Z17__spirv_GroupFAdd{}", "Dv2_".repeat(100_000));
    for (text, cause) in [
        ("_Z17__spirv_GroupFAddjjh", "`h` is uchar"),
        ("_Z17__spirv_GroupBroadcastjfj", "which is 22"),
        ("_Z17__spirv_GroupSMinjjj", "there is no __spirv_GroupSMin(uint, uint, uint)"),
        ("_Z17__spirv_GroupFAddiiS9_", "does not start with a type"),
        ("_Z99999999999999999999999a", "no collective is named"),
        ("work_group_reduce_add", "needs its parameter types"),
        (&nested, "nested more than"),
        (&long, "longer than"),
    ] {
        let reason = lookup(text).unwrap_err().reason;
        assert!(reason.contains(cause), "{reason}");
    }
}

#[test]
fn other_functions_are_not_recognised() {
    for name in [
        "_Z13user_functionf",
        "printf",
        "_Z22__spirv_GroupAsyncCopyj",
        "_Z23work_group_reduce_add_2i",
    ] {
        assert_eq!(recognise(name), None, "{name}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn vectors_round_trip(
        mut symbol in prop::sample::select(table()),
        size in prop::sample::select(&Type::VECTOR_SIZES[..]),
    ) {
        let ty = Type::vector(symbol.ty.scalar, size);
        let has_scalar_data = symbol.data.ty() == Some(symbol.ty) && symbol.ty.components == 1;
        prop_assume!(has_scalar_data && symbol.kind.accepts(ty));
        for (role, parameter) in symbol.roles.iter().zip(&mut symbol.signature.parameters) {
            if let (Role::Data, CType::Number(_, components)) = (role, parameter) {
                *components = size;
            }
        }
        for text in [symbol.mangled(), symbol.signature.to_string()] {
            let found = lookup(&text).unwrap();
            prop_assert_eq!(found.kind, symbol.kind);
            prop_assert_eq!(found.ty, ty);
            prop_assert_eq!(&found.signature, &symbol.signature);
        }
    }
}
