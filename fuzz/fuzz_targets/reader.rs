//! Reading any bytes gives a list of sites or an error, and never a panic.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(words) = spirv_group::read(bytes, &Default::default()) {
        _ = spirv_group::check(&words);
    }
});
