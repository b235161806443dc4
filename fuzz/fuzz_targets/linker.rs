//! Any module gives an error, or an output that reads back with nothing left to link.
#![no_main]

use spirv_group::{Options, SubgroupOps, Validation};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The header's generator word means nothing to the linker, so it chooses the target.
    let Some(&[ops, width, flags, room]) = bytes.get(8..12) else { return };
    let mut options = Options::default();
    options.validation = Validation::Skip;
    options.deterministic = flags & 1 != 0;
    let target = &mut options.target;
    target.subgroup_ops = SubgroupOps::from_bits(ops);
    target.subgroup_size = (width > 0).then_some(width.into());
    target.assume_linear_layout = flags & 2 != 0;
    target.no_extended_types = flags & 4 != 0;
    target.max_workgroup_size = (flags >= 8).then_some(u32::MAX >> (flags >> 3));
    target.shared_memory_bytes = (room > 0).then_some(u32::from(room) * 16);

    let Ok(words) = spirv_group::read(bytes, target) else { return };
    if let Ok(linked) = spirv_group::link(&words, &options) {
        assert_eq!(spirv_group::check(&linked.words), Ok(vec![]));
    }
});
