//! Memory for the arguments of a JavaScript caller, which has no allocator of its own.

/// `size` bytes of zeros, aligned for a pointer.
#[unsafe(no_mangle)]
pub extern "C" fn spirv_group_allocate(size: usize) -> *mut u32 {
    Box::into_raw(vec![0u32; size.div_ceil(4)].into_boxed_slice()).cast()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_group_release(memory: *mut u32, size: usize) {
    // SAFETY: the package's own script gives back what it was given, with the same size.
    drop(unsafe { Box::from_raw(std::ptr::slice_from_raw_parts_mut(memory, size.div_ceil(4))) });
}
