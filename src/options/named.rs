//! Options by the names of the command's flags, which is how the bindings set them.

use super::{
    choices::{Constant, Validation},
    settings::Options,
    target::Target,
};
use crate::error::{Error, Result};
use std::{fmt::Display, str::FromStr};

fn parse<T: FromStr<Err: Display>>(name: &str, value: &str) -> Result<T> {
    value
        .parse()
        .map_err(|why| Error::target(format!("the option `{name}` cannot be `{value}`: {why}")))
}

fn pair<K: FromStr<Err: Display>, V: FromStr<Err: Display>>(
    name: &str,
    text: &str,
) -> Result<(K, V)> {
    let halves = text.split_once('=');
    let (key, value) = halves.ok_or_else(|| {
        Error::target(format!("the option `{name}` takes KEY=VALUE, not `{text}`"))
    })?;
    Ok((parse(name, key.trim())?, parse(name, value.trim())?))
}

impl Options {
    /// Sets what a flag of `spirv-group link` sets. The name has no dashes in front, and may have
    /// `_` for `-`. A switch takes `true` or `false`.
    ///
    /// `device-profile` takes the profile's text. It replaces the target, so set it first.
    ///
    /// ```
    /// let mut options = spirv_group::Options::default();
    /// options.set("subgroup-size", "32")?;
    /// options.set("specialize", "0=256")?;
    /// assert_eq!(options.target.subgroup_size, Some(32));
    /// # Ok::<(), spirv_group::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there is no such option, or it cannot take the value.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), Error> {
        let target = &mut self.target;
        match &*name.replace('_', "-") {
            "device-profile" => {
                *target = Target::from_profiles(value, target.device.profile_name.as_deref())?
            }
            "profile-name" => target.device.profile_name = Some(value.to_owned()),
            "target-env" => target.env = Some(value.parse()?),
            "subgroup-ops" => target.set_subgroup_ops(value)?,
            "no-extended-types" => target.no_extended_types = parse(name, value)?,
            "extended-types" => target.extended_types = parse(name, value)?,
            "max-scratch" => target.max_scratch_bytes = Some(parse(name, value)?),
            "assume-uniform" => self.assume_uniform = parse(name, value)?,
            "max-shared-memory" => target.shared_memory_bytes = Some(parse(name, value)?),
            "subgroup-size" => target.subgroup_size = Some(parse(name, value)?),
            "assume-linear-layout" => target.assume_linear_layout = parse(name, value)?,
            "max-workgroup-size" => target.max_workgroup_size = Some(parse(name, value)?),
            "emit" => self.emit = value.parse()?,
            "deterministic" => self.deterministic = parse(name, value)?,
            "preserve-float-specials" => self.preserve_float_specials = parse(name, value)?,
            "debug-info" => self.debug_info = parse(name, value)?,
            "keep-native" => self.keep_native = value.parse()?,
            "polyfill" => self.polyfill = parse(name, value)?,
            "emulate-width" => self.emulate_width = Some(parse(name, value)?),
            "deny-warnings" => self.deny_warnings = parse(name, value)?,
            "specialize" => self.specializations.extend([pair::<u32, Constant>(name, value)?]),
            "override" => self.overrides.extend([pair::<String, Constant>(name, value)?]),
            "entry-point" => self.entry_point = Some(value.to_owned()),
            "spirv-val" => self.validation = Validation::External(value.into()),
            "skip-validation" if parse(name, value)? => self.validation = Validation::Skip,
            "skip-validation" => {}
            _ => return Err(Error::target(format!("no option is named `{name}`"))),
        }
        Ok(())
    }
}
