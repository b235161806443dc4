//! Finds drivers and tools. A missing one skips its test aloud, or under CI fails it.

use spirv_group_conform::{
    backend::{Backend, Job, worker::Launcher},
    case::POISON,
};
use std::{
    env,
    ffi::OsString,
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::Command,
    sync::Once,
    time::Duration,
};

pub const CONFORM: &str = env!("CARGO_BIN_EXE_spirv-group-conform");

pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub fn cache() -> PathBuf {
    env::var_os("SPIRV_GROUP_CACHE")
        .map_or_else(|| env::home_dir().unwrap().join(".cache/spirv-group"), PathBuf::from)
}

/// Writes past the test harness, which would hide the message of a test that passes.
pub fn say_skipped(why: &str) {
    _ = writeln!(
        std::io::stderr(),
        "SKIPPED {}: {why}",
        std::thread::current().name().unwrap_or_default()
    );
}

pub fn required<T>(what: &str, found: Option<T>) -> Option<T> {
    if found.is_none() {
        assert!(env::var_os("CI").is_none(), "{what} is missing, and CI must have it");
        say_skipped(&format!("{what} is missing"));
    }
    found
}

pub fn existing(what: &str, path: PathBuf) -> Option<PathBuf> {
    required(what, path.exists().then_some(path))
}

/// The folder with the `spirv-group` command and the examples. They belong to another package, which
/// cargo does not build for these tests, so this does.
pub fn built() -> &'static Path {
    static BUILD: Once = Once::new();
    BUILD.call_once(|| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args([
            "build",
            "--quiet",
            "--locked",
            "--workspace",
            "--bin",
            "spirv-group",
            "--examples",
        ]);
        cargo.args((!cfg!(debug_assertions)).then_some("--release")).current_dir(checkout());
        // Build scripts watch these, and would run again.
        let is_cargos = |name: &str| {
            name.starts_with("CARGO_PKG") || name.starts_with("CARGO_MANIFEST") || name == "OUT_DIR"
        };
        env::vars()
            .filter(|(name, _)| is_cargos(name))
            .for_each(|(name, _)| _ = cargo.env_remove(name));
        assert!(cargo.status().unwrap().success());
    });
    Path::new(CONFORM).parent().unwrap()
}

/// This build's commands, then the installed tools, then the system's.
pub fn search_path() -> Vec<PathBuf> {
    let ours = [built().to_owned(), cache().join("tools/bin")];
    ours.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap())).collect()
}

pub fn has_tools(names: &[&str]) -> bool {
    let find = |name: &str| search_path().into_iter().find(|folder| folder.join(name).exists());
    names.iter().all(|name| required(name, find(name)).is_some())
}

/// An empty folder with links to the project's examples, headers and test inputs.
pub struct Workshop(tempfile::TempDir);

impl Workshop {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        for shared in [
            "bindings",
            "examples",
            "include",
            "tests/corpus",
            "tests/headers",
            "tests/reports",
            "tests/stored",
        ]
        .map(|name| checkout().join(name))
        {
            std::os::unix::fs::symlink(&shared, folder.path().join(shared.file_name().unwrap()))
                .unwrap();
        }
        Self(folder)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn sh(&self, script: &str) -> String {
        self.sh_on(&[], script)
    }

    pub fn sh_on(&self, environment: &[(OsString, OsString)], script: &str) -> String {
        let mut shell = Command::new("bash");
        shell
            .args(["-euo", "pipefail", "-c", script])
            .current_dir(&self.0)
            .envs(environment.iter().cloned());
        let output = shell.env("PATH", env::join_paths(search_path()).unwrap()).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(output.status.success(), "{script}\n{stdout}\n{stderr}");
        stdout
    }

    /// Runs a script whose `python` has Slang, which needs a Vulkan device.
    pub fn slang(&self, script: &str) -> Option<String> {
        let (tools, driver) =
            (existing("slangpy", cache().join("slang/bin"))?, Driver::lavapipe(8)?);
        Some(self.sh_on(
            &driver.launcher.environment,
            &format!("PATH={}:$PATH\n{script}", tools.display()),
        ))
    }

    pub fn module(&self, name: &str) -> Vec<u32> {
        spirv_group::read(&fs::read(self.path(name)).unwrap(), &Default::default()).unwrap()
    }
}

/// The shell commands under a heading of the manual's recipes, so that the tests run the manual.
pub fn recipe(heading: &str) -> String {
    commands("docs/toolchains.md", heading)
}

/// The first block of commands under a page's heading.
pub fn commands(page: &str, heading: &str) -> String {
    let page = fs::read_to_string(checkout().join(page)).unwrap();
    let section = page.split_once(&format!("\n## {heading}\n")).unwrap().1;
    section.split_once("```sh\n").unwrap().1.split_once("```").unwrap().0.to_owned()
}

pub struct Driver {
    pub backend: Backend,
    pub launcher: Launcher,
}

impl Driver {
    fn new(backend: Backend, environment: Vec<(&str, OsString)>) -> Self {
        let environment =
            environment.into_iter().map(|(name, value)| (name.into(), value)).collect();
        let own = Launcher::own(Path::new(CONFORM), backend, Duration::from_secs(300));
        Self { backend, launcher: Launcher { environment, ..own } }
    }

    fn vulkan(what: &str, manifest: PathBuf) -> Option<Self> {
        Some(Self::new(
            Backend::Vulkan,
            vec![("VK_ICD_FILENAMES", existing(what, manifest)?.into())],
        ))
    }

    pub fn with(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.launcher.environment.push((name.into(), value.into()));
        self
    }

    /// conda-forge's lavapipe. Past 16 lanes it reports the width and still runs 16.
    pub fn lavapipe(width: u32) -> Option<Self> {
        let manifest =
            cache().join(format!("lavapipe/share/vulkan/icd.d/lvp_icd.{}.json", env::consts::ARCH));
        Some(
            Self::vulkan("conda-forge's lavapipe", manifest)?
                .with("LP_NATIVE_VECTOR_WIDTH", (32 * width).to_string()),
        )
    }

    pub fn debian_lavapipe() -> Option<Self> {
        let names = [format!("lvp_icd.{}.json", env::consts::ARCH), "lvp_icd.json".to_owned()];
        let [old, new] = names.map(|name| Path::new("/usr/share/vulkan/icd.d").join(name));
        Self::vulkan("Debian's lavapipe", if old.exists() { old } else { new })
    }

    /// It compiles for the processor that it finds, and some of its faults need one without AVX-512.
    pub fn debian_lavapipe_on_avx() -> Option<Self> {
        Some(Self::debian_lavapipe()?.with("GALLIUM_OVERRIDE_CPU_CAPS", "avx"))
    }

    pub fn swiftshader() -> Option<Self> {
        Self::vulkan("SwiftShader", "/usr/lib/chromium/vk_swiftshader_icd.json".into())
    }

    pub fn intel() -> Option<Self> {
        let vendors = existing("Intel's OpenCL runtime", cache().join("intel/etc/OpenCL/vendors"))?;
        let environment = vec![
            ("OCL_ICD_VENDORS", vendors.into()),
            ("LD_LIBRARY_PATH", cache().join("intel/lib").into()),
        ];
        Some(Self::new(Backend::Opencl, environment))
    }

    pub fn pocl() -> Option<Self> {
        let vendors = existing("PoCL", cache().join("pocl/etc/OpenCL/vendors"))?;
        Some(Self::new(Backend::Opencl, vec![("OCL_ICD_VENDORS", vendors.into())]))
    }

    /// Mesa's OpenCL, on llvmpipe. It has a C library of its own, so a script starts it.
    pub fn rusticl() -> Option<Self> {
        existing("Debian sid's Mesa", cache().join("vendors/.complete"))?;
        let mut driver = Self::new(Backend::Opencl, vec![]);
        let script = [checkout().join("scripts/vendors/run").into(), "rusticl".into()];
        driver.launcher.command.splice(0..0, script);
        Some(driver)
    }

    pub fn every_vulkan() -> impl Iterator<Item = Self> {
        [4, 8, 16, 64]
            .map(Self::lavapipe)
            .into_iter()
            .chain([Self::debian_lavapipe(), Self::swiftshader()])
            .flatten()
    }

    /// Runs a linked module on an input buffer, and gives an output buffer of the same length.
    pub fn run(
        &self,
        module: Vec<u32>,
        entry_point: &str,
        shape: [u32; 3],
        input: &[u32],
    ) -> Vec<u32> {
        let report = spirv_group::link(&module, &Default::default()).unwrap().report;
        assert_eq!(report.sites, []);
        let job = Job {
            module,
            entry_point: entry_point.to_owned(),
            features: report.device_features,
            shape,
            groups: input.len() as u32 / shape.iter().product::<u32>(),
            input: input.to_vec(),
            output: vec![POISON; input.len()],
            ..Job::default()
        };
        self.launcher.worker().run(0, &job).unwrap()
    }
}
