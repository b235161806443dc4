//! Sets options by the names of the command's flags. The bindings use this.

use super::{
    flag::Takes,
    table::{Options, flags},
};
use crate::error::{Error, Result};

impl Options {
    /// Builds options from pairs of a name and a value, as [`set`](Self::set) takes them. The pairs
    /// may be in any order.
    ///
    /// # Errors
    ///
    /// If a name is not an option, or an option cannot take its value.
    pub fn from_pairs<'a>(
        pairs: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Self, Error> {
        // Options are applied in the table's order, so that others override a device profile.
        let mut pairs: Vec<_> = pairs.into_iter().collect();
        pairs.sort_by_key(|(name, _)| flags().position(|flag| flag.name == name.replace('_', "-")));
        let mut options = Self::default();
        for (name, value) in pairs {
            options.set(name, value)?;
        }
        Ok(options)
    }

    /// Sets the option that a flag of `spirv-group link` sets. Write the name without its leading
    /// dashes, and with either `_` or `-` between its words. A switch takes `true` or `false`.
    ///
    /// `device-profile` takes the profile's text. It replaces the whole target, so set it first.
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
            // The value is a whole file, which is too long to quote.
            Takes::File => error,
            _ => error.within(&format!("the option `{name}` cannot be `{value}`")),
        })
    }
}
