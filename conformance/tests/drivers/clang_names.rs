//! The symbol table against the names that clang mangles.

use crate::support::*;
use spirv_group_builtins::{Role, Type};
use spirv_group_mangling::{CType, Symbol};
use std::{collections::BTreeSet, fs};

const PRELUDE: &str = "
typedef unsigned char uchar; typedef unsigned short ushort; typedef unsigned int uint; typedef unsigned long ulong;
namespace __spv {
struct Scope { enum Flag : unsigned {}; }; enum class GroupOperation : unsigned {};
struct complex_half { short r, i; }; struct complex_float { float r, i; }; struct complex_double { double r, i; };
}
template <class T, int N> using vec = T __attribute__((ext_vector_type(N)));
";

fn spell(ty: &CType) -> String {
    match ty {
        CType::Number(primitive, 1) => primitive.name.to_owned(),
        CType::Number(primitive, size) => format!("vec<{}, {size}>", primitive.name),
        CType::Named(_) => ty.to_string(),
    }
}

fn with_vector_data(mut symbol: Symbol, size: u8) -> Option<Symbol> {
    for (role, parameter) in symbol.roles.iter().zip(&mut symbol.signature.parameters) {
        if let (Role::Data, CType::Number(_, components @ 1)) = (role, parameter) {
            *components = size;
        }
    }
    // OpenCL has no vectors of bool.
    spirv_group_mangling::lookup(&symbol.signature.to_string())
        .ok()
        .filter(|_| symbol.ty != Type::BOOL)
}

#[test]
fn clang_mangles_every_symbol_as_we_do() {
    if !has_tools(&["clang-22"]) {
        return;
    }
    let table = spirv_group_mangling::table();
    let vectors = [2, 3].into_iter().flat_map(|size| {
        table.iter().filter_map(move |symbol| with_vector_data(symbol.clone(), size))
    });
    let (mut ours, mut source) = (BTreeSet::new(), PRELUDE.to_owned());
    for symbol in
        table.iter().cloned().chain(vectors).filter(|symbol| ours.insert(symbol.mangled()))
    {
        let parameters: Vec<String> = symbol.signature.parameters.iter().map(spell).collect();
        source += &format!("void {}({}) {{}}\n", symbol.signature.name, parameters.join(", "));
    }
    let shop = Workshop::new();
    fs::write(
        shop.path("names.clcpp"),
        format!("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n{source}"),
    )
    .unwrap();
    let listing =
        shop.sh("clang-22 --target=spirv64 -cl-no-stdinc -w -S -emit-llvm names.clcpp -o -");
    let names = listing.lines().filter_map(|line| {
        Some(line.strip_prefix("define")?.split_once('@')?.1.split_once('(')?.0)
    });
    let theirs: BTreeSet<String> = names.map(str::to_owned).collect();
    assert_eq!(ours.symmetric_difference(&theirs).take(10).collect::<Vec<_>>(), [""; 0]);
}
