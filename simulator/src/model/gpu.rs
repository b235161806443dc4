//! The modelled GPUs.

/// The lanes of a subgroup, on every modelled GPU.
pub const WIDTH: u32 = 32;

/// One of Mesa's compilers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compiler {
    Apple,
    Ampere,
    Hopper,
    Rdna2,
}

#[derive(Clone, Copy, Debug)]
pub struct Gpu {
    pub name: &'static str,
    pub compiler: Compiler,
    /// NVIDIA's multiprocessors, AMD's compute units, or Apple's cores.
    pub cores: u32,
    pub gigahertz: f64,
    /// The instructions that a core issues in a cycle, each for a whole subgroup.
    pub issue_width: f64,
    /// The shared memory that a core divides among its workgroups.
    pub shared_bytes: u32,
    /// Memory's bandwidth.
    pub bytes_per_ns: f64,
    /// A round trip to the cache that all cores share, which is where atomics run.
    pub cache_ns: f64,
    /// A round trip to idle memory.
    pub memory_ns: f64,
}

/// Bandwidths, cores and clocks are the makers' figures. Latencies are round numbers near published
/// pointer-chasing results. Apple's latencies and shared memory are guesses.
pub const GPUS: [Gpu; 5] = [
    Gpu {
        name: "M1",
        compiler: Compiler::Apple,
        cores: 8,
        gigahertz: 1.28,
        issue_width: 4.0,
        shared_bytes: 64 << 10,
        bytes_per_ns: 68.0,
        cache_ns: 200.0,
        memory_ns: 350.0,
    },
    Gpu {
        name: "RTX 3060",
        compiler: Compiler::Ampere,
        cores: 28,
        gigahertz: 1.78,
        issue_width: 4.0,
        shared_bytes: 100 << 10,
        bytes_per_ns: 360.0,
        cache_ns: 120.0,
        memory_ns: 270.0,
    },
    Gpu {
        name: "RX 6800",
        compiler: Compiler::Rdna2,
        cores: 60,
        gigahertz: 2.1,
        issue_width: 2.0,
        shared_bytes: 64 << 10,
        bytes_per_ns: 512.0,
        cache_ns: 90.0,
        memory_ns: 250.0,
    },
    Gpu {
        name: "RTX 4090",
        // Ada's cores have the same registers and limits as Ampere's.
        compiler: Compiler::Ampere,
        cores: 128,
        gigahertz: 2.52,
        issue_width: 4.0,
        shared_bytes: 100 << 10,
        bytes_per_ns: 1008.0,
        cache_ns: 110.0,
        memory_ns: 250.0,
    },
    Gpu {
        name: "H100",
        compiler: Compiler::Hopper,
        cores: 132,
        gigahertz: 1.98,
        issue_width: 4.0,
        shared_bytes: 228 << 10,
        bytes_per_ns: 3000.0,
        cache_ns: 150.0,
        memory_ns: 320.0,
    },
];

impl Gpu {
    /// A part of this GPU, with its share of the bandwidth. It is cheaper to model, and each core
    /// is as busy as in the whole. But its look-back has fewer tiles to cross, which flatters that.
    pub fn slice(self, most_cores: u32) -> Self {
        let cores = self.cores.min(most_cores);
        let share = f64::from(cores) / f64::from(self.cores);
        Self { cores, bytes_per_ns: self.bytes_per_ns * share, ..self }
    }
}
