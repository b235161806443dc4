//! Linking any bytes gives an error, or a readable module with no collectives left in it.
#![no_main]

use spirv_group::{Options, SubgroupOps, Validation};

/// The generator word of a SPIR-V header. The linker ignores it, so here it chooses the options.
const GENERATOR_BYTES: std::ops::Range<usize> = 8..12;

fn options_from([subgroup_ops, subgroup_size, flags, shared_memory]: [u8; 4]) -> Options {
    let mut options = Options::default();
    options.validation = Validation::Skip;
    options.target.subgroup_ops = SubgroupOps::from_bits(subgroup_ops);
    if subgroup_size > 0 {
        options.target.subgroup_size = Some(subgroup_size.into());
    }
    if shared_memory > 0 {
        options.target.shared_memory_bytes = Some(u32::from(shared_memory) * 16);
    }

    // The low three bits of `flags` are switches, and the high five choose a workgroup size.
    options.deterministic = flags & 0b001 != 0;
    options.target.assume_linear_layout = flags & 0b010 != 0;
    options.target.no_extended_types = flags & 0b100 != 0;
    let size_shift = flags >> 3;
    if size_shift > 0 {
        options.target.max_workgroup_size = Some(u32::MAX >> size_shift);
    }
    options
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(Ok(generator)) = bytes.get(GENERATOR_BYTES).map(<[u8; 4]>::try_from) else { return };
    let options = options_from(generator);
    let Ok(words) = spirv_group::read(bytes, &options.target) else { return };
    if let Ok(linked) = spirv_group::link(&words, &options) {
        assert_eq!(spirv_group::check(&linked.words), Ok(vec![]));
    }
});
