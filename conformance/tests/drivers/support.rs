//! Finds the drivers and tools that the tests need.
//!
//! When one is missing, its test prints `SKIPPED` and passes. If the variable `CI` is set, the test
//! fails instead.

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

/// The path of the `spirv-group-conform` command under test.
pub const CONFORM: &str = env!("CARGO_BIN_EXE_spirv-group-conform");

/// How long a driver may take over one job. It is generous, because CPU drivers compile slowly.
const DRIVER_TIMEOUT: Duration = Duration::from_secs(300);

/// The root folder of the repository.
pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The folder in which `scripts/install-test-tools` puts drivers and compilers.
pub fn cache() -> PathBuf {
    env::var_os("SPIRV_GROUP_CACHE")
        .map_or_else(|| env::home_dir().unwrap().join(".cache/spirv-group"), PathBuf::from)
}

/// Reports that the current test is skipped. This writes to standard error directly, because the test
/// harness hides what `eprintln!` prints in a test that passes.
pub fn say_skipped(why: &str) {
    let thread = std::thread::current();
    let test_name = thread.name().unwrap_or_default();
    _ = writeln!(std::io::stderr(), "SKIPPED {test_name}: {why}");
}

/// Returns `found` unchanged. If it is `None`, this reports the test as skipped, or fails it in CI.
pub fn required<T>(what: &str, found: Option<T>) -> Option<T> {
    if found.is_none() {
        assert!(env::var_os("CI").is_none(), "{what} is missing, and CI must have it");
        say_skipped(&format!("{what} is missing"));
    }
    found
}

/// Returns the path if it exists, and otherwise treats it as a missing requirement.
pub fn existing(what: &str, path: PathBuf) -> Option<PathBuf> {
    required(what, path.exists().then_some(path))
}

/// Builds the `spirv-group` command and the examples once, and returns the folder that holds them.
///
/// They belong to another package, so cargo does not build them for these tests by itself.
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
        // Cargo sets these variables for the running test. Build scripts watch them, so passing them
        // on would make those scripts run again.
        for (name, _) in env::vars() {
            let is_set_by_cargo = name.starts_with("CARGO_PKG")
                || name.starts_with("CARGO_MANIFEST")
                || name == "OUT_DIR";
            if is_set_by_cargo {
                cargo.env_remove(name);
            }
        }
        assert!(cargo.status().unwrap().success());
    });
    Path::new(CONFORM).parent().unwrap()
}

/// The `PATH` for test scripts: this build's commands, then the installed tools, then the system's.
pub fn search_path() -> Vec<PathBuf> {
    let ours = [built().to_owned(), cache().join("tools/bin")];
    ours.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap())).collect()
}

/// Whether all of these commands can be found. A missing one is treated as in `required`.
pub fn has_tools(names: &[&str]) -> bool {
    let find = |name: &str| search_path().into_iter().find(|folder| folder.join(name).exists());
    names.iter().all(|name| required(name, find(name)).is_some())
}

/// A temporary folder to run scripts in. It starts with links to the project's examples, headers and
/// test inputs, each under its last name: `tests/corpus` is `corpus`.
pub struct Workshop(tempfile::TempDir);

impl Workshop {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let linked_folders = [
            "bindings",
            "examples",
            "include",
            "tests/corpus",
            "tests/headers",
            "tests/reports",
            "tests/stored",
        ];
        for name in linked_folders {
            let original = checkout().join(name);
            let link = folder.path().join(original.file_name().unwrap());
            std::os::unix::fs::symlink(&original, link).unwrap();
        }
        Self(folder)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs a bash script in the folder, asserts that it succeeds, and returns its standard output.
    pub fn sh(&self, script: &str) -> String {
        self.sh_on(&[], script)
    }

    /// Like `sh`, with extra environment variables, such as those that select a driver.
    pub fn sh_on(&self, environment: &[(OsString, OsString)], script: &str) -> String {
        let output = Command::new("bash")
            .args(["-euo", "pipefail", "-c", script])
            .current_dir(&self.0)
            .envs(environment.iter().cloned())
            .env("PATH", env::join_paths(search_path()).unwrap())
            .output()
            .unwrap();
        let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{script}\n{stdout}\n{stderr}");
        stdout
    }

    /// Like `sh`, with a `python` that can import slangpy. slangpy needs a Vulkan device, so this
    /// returns `None` if either it or lavapipe is missing.
    pub fn slang(&self, script: &str) -> Option<String> {
        let python_folder = existing("slangpy", cache().join("slang/bin"))?;
        let driver = Driver::lavapipe(8)?;
        let script = format!("PATH={}:$PATH\n{script}", python_folder.display());
        Some(self.sh_on(&driver.launcher.environment, &script))
    }

    /// Reads a SPIR-V module that a script wrote.
    pub fn module(&self, name: &str) -> Vec<u32> {
        spirv_group::read(&fs::read(self.path(name)).unwrap(), &Default::default()).unwrap()
    }
}

/// The commands of one recipe in docs/toolchains.md. The tests run the manual's own text, so that the
/// manual cannot go stale.
pub fn recipe(heading: &str) -> String {
    commands("docs/toolchains.md", heading)
}

/// The first block of commands under a page's heading.
pub fn commands(page: &str, heading: &str) -> String {
    let text = fs::read_to_string(checkout().join(page)).unwrap();
    let (_, after_heading) = text.split_once(&format!("\n## {heading}\n")).unwrap();
    let (_, after_fence) = after_heading.split_once("```sh\n").unwrap();
    let (block, _) = after_fence.split_once("```").unwrap();
    block.to_owned()
}

/// An installed driver, with the environment that selects it. Each constructor returns `None` if its
/// driver is missing.
pub struct Driver {
    pub backend: Backend,
    pub launcher: Launcher,
}

impl Driver {
    fn new(backend: Backend, environment: Vec<(&str, OsString)>) -> Self {
        let environment =
            environment.into_iter().map(|(name, value)| (name.into(), value)).collect();
        let launcher = Launcher::built_in(Path::new(CONFORM), backend, DRIVER_TIMEOUT);
        Self { backend, launcher: Launcher { environment, ..launcher } }
    }

    fn vulkan(what: &str, manifest: PathBuf) -> Option<Self> {
        let manifest = existing(what, manifest)?;
        Some(Self::new(Backend::Vulkan, vec![("VK_ICD_FILENAMES", manifest.into())]))
    }

    /// Adds an environment variable.
    pub fn with(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.launcher.environment.push((name.into(), value.into()));
        self
    }

    /// conda-forge's lavapipe, at a subgroup width. Asked for more than 16 lanes, it reports that
    /// width but still runs 16, which makes it a test of drivers that misreport their width.
    pub fn lavapipe(width: u32) -> Option<Self> {
        let manifest =
            cache().join(format!("lavapipe/share/vulkan/icd.d/lvp_icd.{}.json", env::consts::ARCH));
        let vector_bits = u32::BITS * width;
        let driver = Self::vulkan("conda-forge's lavapipe", manifest)?;
        Some(driver.with("LP_NATIVE_VECTOR_WIDTH", vector_bits.to_string()))
    }

    /// The system's lavapipe. Older releases have the architecture in the manifest's name.
    pub fn debian_lavapipe() -> Option<Self> {
        let folder = Path::new("/usr/share/vulkan/icd.d");
        let older = folder.join(format!("lvp_icd.{}.json", env::consts::ARCH));
        let manifest = if older.exists() { older } else { folder.join("lvp_icd.json") };
        Self::vulkan("Debian's lavapipe", manifest)
    }

    /// The system's lavapipe, limited to AVX. lavapipe compiles for the processor that it finds, and
    /// some of its bugs appear only without AVX-512.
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

    /// Mesa's OpenCL driver, on llvmpipe. It comes with a C library of its own, so the worker
    /// is started through a wrapper script.
    pub fn rusticl() -> Option<Self> {
        existing("Debian sid's Mesa", cache().join("vendors/.complete"))?;
        let mut driver = Self::new(Backend::Opencl, vec![]);
        let script = [checkout().join("scripts/vendors/run").into(), "rusticl".into()];
        driver.launcher.command.splice(0..0, script);
        Some(driver)
    }

    /// Every installed Vulkan driver, with conda-forge's lavapipe at four widths.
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
        // Linking again changes nothing, and its report lists the features that the module needs.
        let report = spirv_group::link(&module, &Default::default()).unwrap().report;
        assert_eq!(report.sites, [], "the module must already be linked");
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
