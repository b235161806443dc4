//! Checks our mangling of every symbol against clang's.

use crate::support::*;
use spirv_group_builtins::{Role, Type};
use spirv_group_mangling::{CType, Symbol};
use std::{collections::BTreeSet, fs};

/// Declares, in C++ for OpenCL, the types that appear in the symbols' signatures.
const PRELUDE: &str = "
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef unsigned char uchar; typedef unsigned short ushort; typedef unsigned int uint; typedef unsigned long ulong;
namespace __spv {
struct Scope { enum Flag : unsigned {}; }; enum class GroupOperation : unsigned {};
struct complex_half { short r, i; }; struct complex_float { float r, i; }; struct complex_double { double r, i; };
}
template <class T, int N> using vec = T __attribute__((ext_vector_type(N)));
";

/// A type as it is written in C++.
fn spell(ty: &CType) -> String {
    match ty {
        CType::Number(primitive, 1) => primitive.name.to_owned(),
        CType::Number(primitive, size) => format!("vec<{}, {size}>", primitive.name),
        CType::Named(_) => ty.to_string(),
    }
}

/// The overload of a symbol that takes vectors of this size, if there is one.
fn with_vector_data(mut symbol: Symbol, size: u8) -> Option<Symbol> {
    for (role, parameter) in symbol.roles.iter().zip(&mut symbol.signature.parameters) {
        if let (Role::Data, CType::Number(_, components @ 1)) = (role, parameter) {
            *components = size;
        }
    }
    // OpenCL has no vectors of bool.
    if symbol.ty == Type::BOOL {
        return None;
    }
    spirv_group_mangling::lookup(&symbol.signature.to_string()).ok()
}

/// The name of the function that a line of LLVM IR defines, if it defines one.
fn defined_function(line: &str) -> Option<String> {
    let (_, from_name) = line.strip_prefix("define")?.split_once('@')?;
    let (name, _) = from_name.split_once('(')?;
    Some(name.to_owned())
}

#[test]
fn clang_mangles_every_symbol_as_we_do() {
    if !has_tools(&["clang-22"]) {
        return;
    }
    let scalar_overloads = spirv_group_mangling::table();
    let mut symbols = scalar_overloads.clone();
    for size in [2, 3] {
        symbols.extend(
            scalar_overloads.iter().filter_map(|symbol| with_vector_data(symbol.clone(), size)),
        );
    }

    let mut our_names = BTreeSet::new();
    let mut source = PRELUDE.to_owned();
    for symbol in symbols {
        if our_names.insert(symbol.mangled()) {
            let parameters: Vec<String> = symbol.signature.parameters.iter().map(spell).collect();
            source += &format!("void {}({}) {{}}\n", symbol.signature.name, parameters.join(", "));
        }
    }
    let shop = Workshop::new();
    fs::write(shop.path("names.clcpp"), source).unwrap();
    let llvm_ir =
        shop.sh("clang-22 --target=spirv64 -cl-no-stdinc -w -S -emit-llvm names.clcpp -o -");

    let clang_names: BTreeSet<String> = llvm_ir.lines().filter_map(defined_function).collect();
    let first_differences: Vec<_> = our_names.symmetric_difference(&clang_names).take(10).collect();
    assert!(first_differences.is_empty(), "{first_differences:?}");
}
