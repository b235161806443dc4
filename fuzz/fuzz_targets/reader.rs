//! Any bytes give a list of sites or an error.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = spirv_group::read(bytes, &Default::default()).and_then(|words| spirv_group::check(&words));
});
