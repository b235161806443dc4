// The buffer of `tile::state`. A look-back in a user's shader replaces this module, to use the user's buffer.

@coherent var<storage, read_write> state: array<atomic<u32>>;
