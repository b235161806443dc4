//! The real consumers of each output language, such as Dawn for WGSL and glslang for HLSL.
//!
//! A test links a shader for a consumer, runs it there, and compares the output buffer.

use crate::support::*;
use spirv_group::{Format, Linked, Options};
use spirv_group_conform::{
    backend::{Backend, Job, worker::Launcher},
    runner::Chosen,
};
use std::{collections::BTreeMap, fs, path::Path};

/// A compiler and a device that can run one of the linker's output languages. Each constructor returns
/// `None` if a tool that it needs is missing.
pub struct Consumer {
    pub name: &'static str,
    pub chosen: Chosen,
}

/// A dispatch of one workgroup. Its output buffer starts as zeros.
#[derive(Clone)]
pub struct Dispatch {
    pub entry_point: &'static str,
    pub shape: [u32; 3],
    pub input: Vec<u32>,
    pub output_words: usize,
    pub overrides: BTreeMap<String, f64>,
}

impl Dispatch {
    /// A dispatch of `main` with a one-dimensional workgroup.
    pub fn row(size: u32, input: &[u32], output_words: usize) -> Self {
        Self {
            entry_point: "main",
            shape: [size, 1, 1],
            input: input.to_vec(),
            output_words,
            overrides: BTreeMap::new(),
        }
    }
}

/// The path of a script in `conformance/workers`.
fn worker(name: &str) -> String {
    checkout().join("conformance/workers").join(name).display().to_string()
}

impl Consumer {
    fn new(name: &'static str, launcher: Launcher, language: Format) -> Self {
        let info = launcher.worker().devices().unwrap().remove(0);
        Self { name, chosen: Chosen { launcher, index: 0, info, language, compiler: None } }
    }

    /// A driver that takes SPIR-V directly.
    pub fn of(driver: Option<Driver>) -> Option<Self> {
        Some(Self::new("SPIR-V", driver?.launcher, Format::Spv))
    }

    pub fn wgpu() -> Option<Self> {
        let Launcher { environment, timeout, .. } = Driver::lavapipe(8)?.launcher;
        let launcher = Launcher::built_in(Path::new(CONFORM), Backend::Webgpu, timeout);
        Some(Self::new("wgpu", Launcher { environment, ..launcher }, Format::Wgsl))
    }

    pub fn dawn() -> Option<Self> {
        let packages = existing("npm's webgpu", cache().join("node/node_modules"))?;
        let mut launcher = Driver::lavapipe(8)?.with("NODE_PATH", packages).launcher;
        launcher.command = vec!["node".into(), worker("dawn.mjs").into()];
        Some(Self::new("Dawn", launcher, Format::Wgsl))
    }

    /// MSL, compiled as C++ over a shim. This is not Metal's own compiler.
    pub fn metal() -> Option<Self> {
        let mut launcher = Driver::lavapipe(8).filter(|_| has_tools(&["clang++-22"]))?.launcher;
        launcher.command = vec!["python3".into(), worker("metal.py").into()];
        Some(Self::new("the Metal shim", launcher, Format::Msl))
    }

    /// HLSL, compiled to SPIR-V by one of the scripts in `conformance/workers` and run on lavapipe.
    fn hlsl(name: &'static str, compiler: &str) -> Option<Self> {
        let mut consumer = Self::new(name, Driver::lavapipe(8)?.launcher, Format::Hlsl);
        let path = format!("PATH={}", std::env::join_paths(search_path()).unwrap().display());
        consumer.chosen.compiler = Some(vec!["env".into(), path, worker(compiler)]);
        Some(consumer)
    }

    pub fn glslang() -> Option<Self> {
        let mut consumer = Self::hlsl("glslang", "glslang-hlsl")
            .filter(|_| has_tools(&["glslang", "spirv-as"]))?;
        // glslang's HLSL lacks these types, so only DXC runs the cases that use them.
        consumer.chosen.info.features.remove("shaderFloat16");
        consumer.chosen.info.features.remove("shaderInt64");
        Some(consumer)
    }

    pub fn dxc() -> Option<Self> {
        if std::env::var_os("SPIRV_GROUP_TEST_DXC").is_none() {
            say_skipped("DXC needs Wine: run scripts/test-dxc");
            return None;
        }
        existing("DXC", cache().join("dxc/slangpy/dxc.exe")).and(Self::hlsl("DXC", "dxc"))
    }

    /// Every consumer that is installed. DXC is included only under `scripts/test-dxc`.
    pub fn all() -> Vec<Self> {
        let dxc = std::env::var_os("SPIRV_GROUP_TEST_DXC").and_then(|_| Self::dxc());
        let spirv = Self::of(Driver::lavapipe(8));
        [spirv, Self::wgpu(), Self::dawn(), Self::metal(), Self::glslang(), dxc]
            .into_iter()
            .flatten()
            .collect()
    }

    /// Compiles the WGSL files that match a shell pattern, and returns a line for each one that is refused.
    /// This works only for Dawn.
    pub fn refusals(&self, shop: &Workshop, pattern: &str) -> String {
        let script = checkout().join("conformance/tests/drivers/compile.mjs");
        shop.sh_on(
            &self.chosen.launcher.environment,
            &format!("node {} {pattern}", script.display()),
        )
    }

    pub fn language(&self) -> Format {
        self.chosen.language
    }

    /// The link options for this consumer, with extra flags given as names and values. Warnings are errors.
    pub fn options(&self, flags: &[(&str, &str)]) -> Options {
        let mut options = self.chosen.info.options(self.language(), Options::default());
        options.deny_warnings = true;
        for (name, value) in flags {
            options.set(name, value).unwrap();
        }
        options
    }

    pub fn link(&self, path: &Path, flags: &[(&str, &str)]) -> Result<Linked, spirv_group::Error> {
        let name = path.file_name().unwrap().to_str().unwrap();
        spirv_group::link_bytes(&fs::read(path).unwrap(), name, &self.options(flags))
    }

    /// Runs a linked module, and returns its output buffer.
    pub fn run(&self, linked: &Linked, dispatch: &Dispatch) -> Vec<u32> {
        let job = Job {
            module: linked.words.clone(),
            text: linked.text.clone(),
            uses_subgroups: !linked.report.subgroup_operations.is_empty(),
            features: linked.report.device_features.clone(),
            overrides: dispatch.overrides.clone(),
            entry_point: dispatch.entry_point.to_owned(),
            shape: dispatch.shape,
            groups: 1,
            input: dispatch.input.clone(),
            output: vec![0; dispatch.output_words],
            ..Job::default()
        };
        let mut device = self.chosen.clone();
        if let Some(compiler) = &mut device.compiler {
            compiler.extend(["-E".to_owned(), job.entry_point.clone()]);
        }
        let outcome = device.connect()(&job);
        outcome.unwrap_or_else(|fault| {
            panic!("{}: {fault}\n{}", self.name, job.text.unwrap_or_default())
        })
    }

    /// Links and runs a file once with each set of flags, and asserts that each output is `expected`.
    #[track_caller]
    pub fn check(
        &self,
        path: &Path,
        flag_sets: &[&[(&str, &str)]],
        dispatch: &Dispatch,
        expected: &[u32],
    ) {
        for flags in flag_sets {
            let what = format!("{} in {} with {flags:?}", path.display(), self.name);
            let linked = self.link(path, flags).unwrap_or_else(|error| panic!("{what}: {error}"));
            assert_eq!(self.run(&linked, dispatch), expected, "{what}");
        }
    }
}

/// Two sets of flags for `Consumer::check`: no flags, and flags that allow subgroup operations.
pub const BOTH_WAYS: &[&[(&str, &str)]] =
    &[&[], &[("subgroup-ops", "vote,arithmetic,ballot,shuffle,shuffle-relative")]];
