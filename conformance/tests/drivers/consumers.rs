//! Each output language, in the program that really consumes it.

use crate::support::*;
use spirv_group::{Format, Linked, Options};
use spirv_group_conform::{
    backend::{Backend, Job, worker::Launcher},
    runner::Chosen,
};
use std::{collections::BTreeMap, fs, path::Path};

pub struct Consumer {
    pub name: &'static str,
    pub chosen: Chosen,
}

/// One workgroup, with an output buffer of zeros.
#[derive(Clone)]
pub struct Dispatch {
    pub entry_point: &'static str,
    pub shape: [u32; 3],
    pub input: Vec<u32>,
    pub output_words: usize,
    pub overrides: BTreeMap<String, f64>,
}

impl Dispatch {
    pub fn row(size: u32, input: &[u32], output_words: usize) -> Self {
        let (input, overrides) = (input.to_vec(), BTreeMap::new());
        Self { entry_point: "main", shape: [size, 1, 1], input, output_words, overrides }
    }
}

fn worker(name: &str) -> String {
    checkout().join("conformance/workers").join(name).display().to_string()
}

impl Consumer {
    fn new(name: &'static str, launcher: Launcher, language: Format) -> Self {
        let info = launcher.worker().devices().unwrap().remove(0);
        Self { name, chosen: Chosen { launcher, index: 0, info, language, compiler: None } }
    }

    pub fn of(driver: Option<Driver>) -> Option<Self> {
        Some(Self::new("SPIR-V", driver?.launcher, Format::Spv))
    }

    pub fn wgpu() -> Option<Self> {
        let Launcher { environment, timeout, .. } = Driver::lavapipe(8)?.launcher;
        let own = Launcher::own(Path::new(CONFORM), Backend::Webgpu, timeout);
        Some(Self::new("wgpu", Launcher { environment, ..own }, Format::Wgsl))
    }

    pub fn dawn() -> Option<Self> {
        let packages = existing("npm's webgpu", cache().join("node/node_modules"))?;
        let mut launcher = Driver::lavapipe(8)?.with("NODE_PATH", packages).launcher;
        launcher.command = vec!["node".into(), worker("dawn.mjs").into()];
        Some(Self::new("Dawn", launcher, Format::Wgsl))
    }

    pub fn metal() -> Option<Self> {
        let mut launcher = Driver::lavapipe(8).filter(|_| has_tools(&["clang++-22"]))?.launcher;
        launcher.command = vec!["python3".into(), worker("metal.py").into()];
        Some(Self::new("the Metal shim", launcher, Format::Msl))
    }

    fn hlsl(name: &'static str, compiler: &str) -> Option<Self> {
        let mut own = Self::new(name, Driver::lavapipe(8)?.launcher, Format::Hlsl);
        let path = format!("PATH={}", std::env::join_paths(search_path()).unwrap().display());
        own.chosen.compiler = Some(vec!["env".into(), path, worker(compiler)]);
        Some(own)
    }

    pub fn glslang() -> Option<Self> {
        let mut own = Self::hlsl("glslang", "glslang-hlsl")
            .filter(|_| has_tools(&["glslang", "spirv-as"]))?;
        // Its HLSL has no such types. DXC runs those cases.
        own.chosen
            .info
            .features
            .retain(|name| !["shaderFloat16", "shaderInt64"].contains(&&**name));
        Some(own)
    }

    pub fn dxc() -> Option<Self> {
        if std::env::var_os("SPIRV_GROUP_TEST_DXC").is_none() {
            say_skipped("DXC needs Wine: run scripts/test-dxc");
            return None;
        }
        existing("DXC", cache().join("dxc/slangpy/dxc.exe")).and(Self::hlsl("DXC", "dxc"))
    }

    pub fn all() -> Vec<Self> {
        let dxc = std::env::var_os("SPIRV_GROUP_TEST_DXC").and_then(|_| Self::dxc());
        let spirv = Self::of(Driver::lavapipe(8));
        [spirv, Self::wgpu(), Self::dawn(), Self::metal(), Self::glslang(), dxc]
            .into_iter()
            .flatten()
            .collect()
    }

    /// For Dawn: a line for each of a shell pattern's files that it refuses.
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

    /// The options for its language, with these flags.
    pub fn options(&self, flags: &[(&str, &str)]) -> Options {
        let mut options = self.chosen.info.options(self.language(), Options::default());
        options.deny_warnings = true;
        flags.iter().for_each(|(name, value)| options.set(name, value).unwrap());
        options
    }

    pub fn link(&self, path: &Path, flags: &[(&str, &str)]) -> Result<Linked, spirv_group::Error> {
        let name = path.file_name().unwrap().to_str().unwrap();
        spirv_group::link_bytes(&fs::read(path).unwrap(), name, &self.options(flags))
    }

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
        let entry = ["-E".to_owned(), job.entry_point.clone()];
        let compiler = self.chosen.compiler.as_ref().map(|command| [command, &entry[..]].concat());
        let outcome = Chosen { compiler, ..self.chosen.clone() }.connect()(&job);
        outcome.unwrap_or_else(|fault| {
            panic!("{}: {fault}\n{}", self.name, job.text.unwrap_or_default())
        })
    }

    /// Links a file with each set of flags, and holds the results to `expected`.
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

/// No flags, and subgroups.
pub const BOTH_WAYS: &[&[(&str, &str)]] =
    &[&[], &[("subgroup-ops", "vote,arithmetic,ballot,shuffle,shuffle-relative")]];
