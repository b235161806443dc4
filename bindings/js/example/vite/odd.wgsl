fn keep(x: u32) -> bool { return x % 2 == 1; }
