//! Looking up any text gives an error or a symbol. Looking up that symbol's mangled name, or its
//! signature, gives the same symbol again.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(symbol) = spirv_group::lookup(text) {
        for name in [&symbol.symbol, &symbol.signature] {
            let signature = spirv_group::lookup(name).map(|found| found.signature);
            assert_eq!(signature.as_ref(), Ok(&symbol.signature));
        }
    }
});
