//! Any text gives an error, or a symbol whose own name and signature mean the same.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(symbol) = spirv_group::lookup(text) {
        for name in [&symbol.symbol, &symbol.signature] {
            let again = spirv_group::lookup(name).map(|again| again.signature);
            assert_eq!(again.as_ref(), Ok(&symbol.signature));
        }
    }
});
