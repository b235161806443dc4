//! Chooses devices.

use super::{
    arguments::Selection,
    destination::{Result, say},
};
use spirv_group::Format;
use spirv_group_conform::{
    backend::{Backend, Device, DeviceInfo, simulator::Simulator, worker::Launcher},
    runner::Chosen,
};
use std::time::Duration;
use wildmatch::WildMatch;

/// How long a driver may take over a small module before it counts as hung.
pub const PROBE_TIMEOUT: Duration = Duration::from_secs(120);

impl Selection {
    pub fn say(&self, text: &str) {
        say(self.json.as_deref(), text);
    }

    /// The flags that reach the same device in the same way.
    pub fn route(&self) -> Vec<String> {
        let emit = self.emit.map(|language| format!("{language:?}").to_lowercase());
        let flags = [("--emit", &emit), ("--compiler", &self.compiler), ("--worker", &self.worker)];
        flags
            .into_iter()
            .filter_map(|(flag, value)| Some([flag.to_owned(), value.clone()?]))
            .flatten()
            .collect()
    }

    pub fn wants(&self, info: &DeviceInfo) -> bool {
        let described = format!("{} {}", info.name, info.driver).to_lowercase();
        self.device.as_ref().is_none_or(|name| described.contains(&name.to_lowercase()))
    }

    /// The error for a selection that none of the offered devices matches.
    pub fn no_device(&self, backend: Backend, offered: &[DeviceInfo]) -> String {
        let names: Vec<&str> = offered.iter().map(|info| &*info.name).collect();
        match self.device.as_ref().filter(|_| !names.is_empty()) {
            Some(name) => {
                format!("no {backend} device matches `{name}`; there is: {}", names.join(", "))
            }
            None => format!("there is no {backend} device"),
        }
    }

    /// The language to link to. Any but the back end's own needs a compiler, or the simulator.
    fn language(&self, backend: Backend) -> Result<Format> {
        let native = match backend {
            Backend::Webgpu => Format::Wgsl,
            Backend::Metal => Format::Msl,
            Backend::Vulkan | Backend::Opencl | Backend::Simulator => Format::Spv,
        };
        let language = self.emit.unwrap_or(native);
        let is_source = matches!(language, Format::Wgsl | Format::Msl | Format::Hlsl);
        let can_translate = backend == Backend::Simulator || self.compiler.is_some();
        if language == native || is_source && can_translate {
            return Ok(language);
        }
        Err(format!("the {backend} back end does not take {language:?}; pass --compiler COMMAND")
            .into())
    }

    /// The back end's devices that the flags allow. It is an error if there are none.
    pub fn choose(&self, backend: Backend, timeout: Duration) -> Result<Vec<Chosen>> {
        let mut launcher = Launcher::built_in(&std::env::current_exe()?, backend, timeout);
        if let Some(command) = &self.worker {
            launcher.command = shell_words::split(command)?.into_iter().map(Into::into).collect();
        }
        let compiler = self.compiler.as_deref().map(shell_words::split).transpose()?;
        let language = self.language(backend)?;
        let mut offered = match backend {
            Backend::Simulator => vec![Simulator.info()],
            _ => launcher
                .worker()
                .devices()
                .map_err(|fault| format!("there is no {backend} device: {fault}"))?,
        };
        number_twins(&mut offered);
        let wanted = offered.iter().enumerate().filter(|(_, info)| self.wants(info));
        let chosen: Vec<_> = wanted
            .map(|(index, info)| Chosen {
                launcher: launcher.clone(),
                index,
                info: info.clone(),
                language,
                compiler: compiler.clone(),
            })
            .collect();
        if chosen.is_empty() { Err(self.no_device(backend, &offered).into()) } else { Ok(chosen) }
    }
}

/// Devices of one name become `NAME #1.`, `NAME #2.` and so on. The dot keeps #1 from matching #10.
pub fn number_twins(all: &mut [DeviceInfo]) {
    let names: Vec<String> = all.iter().map(|info| info.name.clone()).collect();
    for (at, info) in all.iter_mut().enumerate() {
        let count = |among: &[String]| among.iter().filter(|name| **name == names[at]).count();
        if count(&names) > 1 {
            info.name += &format!(" #{}.", count(&names[..=at]));
        }
    }
}

pub fn title(info: &DeviceInfo) -> String {
    format!("{} ({}; {})", info.name, info.backend, info.driver)
}

/// Matches any text that contains a pattern, in any case.
pub fn containing(pattern: &str) -> WildMatch {
    WildMatch::new_case_insensitive(&format!("*{pattern}*"))
}
