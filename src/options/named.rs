//! Options by the names of the command's flags, which is how the bindings set them.

use super::{
    flag::Takes,
    table::{Options, flags},
};
use crate::error::{Error, Result};

impl Options {
    /// From names and values as [`set`](Self::set) takes them, in any order.
    ///
    /// # Errors
    ///
    /// As `set`.
    pub fn from_pairs<'a>(
        pairs: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Self, Error> {
        let (mut options, mut pairs) = (Self::default(), pairs.into_iter().collect::<Vec<_>>());
        pairs.sort_by_key(|(name, _)| flags().position(|flag| flag.name == name.replace('_', "-")));
        pairs.into_iter().try_for_each(|(name, value)| options.set(name, value))?;
        Ok(options)
    }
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
        let flag = flags().find(|flag| flag.name == name.replace('_', "-"));
        let flag = flag.ok_or_else(|| Error::target(format!("no option is named `{name}`")))?;
        (flag.set)(self, value).map_err(|error| match flag.takes {
            Takes::File => error,
            _ => error.within(&format!("the option `{name}` cannot be `{value}`")),
        })
    }
}
