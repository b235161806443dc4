//! Every option, declared once. The structs, the command's flags, `Options::set` and the bindings'
//! types all come from these rows.

use super::{
    choices::{Constant, Format, KeepNative, Validation},
    device::Device,
    env::TargetEnv,
    flag::{Field, Flag, Takes, Topic, parse},
};
use spirv_group_builtins::{SubgroupOps, Tuning};
use std::collections::BTreeMap;

/// Declares a struct of options, and a static list with a flag for each field before the `..`.
///
/// A row gives the flag's `Topic`, its name and its placeholder, and then the field. The field's
/// doc comment is the flag's help. `at` gives the path from `Options` to the struct.
macro_rules! table {
    (
        $(#[$attribute:meta])*
        $name:ident in $flags:ident, at $(.$path:ident)* {
            $($(#[doc = $help:literal])+ $topic:ident $flag:literal $placeholder:literal $field:ident: $ty:ty,)*
            .. $($others:tt)*
        }
    ) => {
        $(#[$attribute])*
        #[non_exhaustive]
        pub struct $name {
            $($(#[doc = $help])+ pub $field: $ty,)*
            $($others)*
        }

        static $flags: &[Flag<Options>] = {
            fn struct_in(options: &mut Options) -> &mut $name {
                &mut (*options)$(.$path)*
            }
            &[$(Flag {
                name: $flag,
                placeholder: $placeholder,
                help: concat!($($help),+),
                topic: Topic::$topic,
                takes: <$ty as Field>::TAKES,
                set: |options, text| struct_in(options).$field.set(text),
            }),*]
        };
    };
}

table! {
    /// The options of a link. The defaults are correct for any workgroup shape, subgroup width and
    /// lane layout.
    #[derive(Clone, Debug, Default)]
    Options in OF_OPTIONS, at {
        /// The output language. By default the command chooses it from OUT's extension.
        Output "emit" "FORMAT" emit: Format,
        /// Makes workgroup sums and products of floats bit-identical on every driver.
        Output "deterministic" "" deterministic: bool,
        /// Makes a Vulkan driver keep infinities, NaNs and the sign of zero.
        Output "preserve-float-specials" "" preserve_float_specials: bool,
        /// Embeds the WGSL source and its path in the SPIR-V output.
        Output "debug-info" "" debug_info: bool,
        /// Keeps only the entry point with this name.
        Selection "entry-point" "NAME" entry_point: Option<String>,
        /// Sets the value of a specialisation constant, by its id.
        Selection "specialize" "ID=VALUE" specializations: BTreeMap<u32, Constant>,
        /// Sets the value of a WGSL override, by its name.
        Selection "override" "NAME=VALUE" overrides: BTreeMap<String, Constant>,
        /// Leaves the `OpGroup*` instructions of these scopes to the driver: workgroup, subgroup, or both.
        Selection "keep-native" "SCOPES" keep_native: KeepNative,
        /// Replaces the module's subgroup operations that the target lacks with equivalent code.
        Selection "polyfill" "" polyfill: bool,
        /// Emulates all subgroup operations in shared memory, with subgroups of this many invocations.
        Selection "emulate-width" "N" emulate_width: Option<u32>,
        /// Uses the workgroup array with this name as scratch. Its contents are then undefined after any collective.
        Selection "scratch-in" "NAME" scratch_in: Option<String>,
        /// Treats warnings as errors.
        Selection "deny-warnings" "" deny_warnings: bool,
        /// Promises that the whole group reaches each call and agrees on its uniform operands, where the linker cannot prove it.
        Promise "assume-uniform" "" assume_uniform: bool,
        ..
        /// The device's features, and your promises about it.
        pub target: Target,
        /// Which validator checks the output.
        pub validation: Validation,
        /// Whether to skip zeroing workgroup memory, because the WGSL writes it before reading it.
        /// naga's zeroing is slow: one invocation does all of it.
        #[cfg_attr(not(feature = "naga"), expect(dead_code))]
        pub(crate) skips_zeroing: bool,
        /// `deterministic` fixes the order of operations but declares no rounding mode, so results
        /// repeat on one device and need no feature.
        pub(crate) leaves_rounding: bool,
        /// No index into a workgroup or local array can be out of bounds, so SPIR-V from WGSL need
        /// not clamp them. Each clamp costs a GPU a register. Indices into buffers are still clamped.
        #[cfg_attr(not(feature = "naga"), expect(dead_code))]
        pub(crate) trusts_local_indices: bool,
    }
}

table! {
    /// A device's features, and promises about it. A false promise gives wrong results.
    #[derive(Clone, Debug, Default, PartialEq, Eq)]
    Target in OF_TARGET, at .target {
        /// The target environment, as spirv-val names it, or webgpu. The linker may raise the SPIR-V version as far as it allows, for speed.
        Target "target-env" "ENV" env: Option<TargetEnv>,
        /// The device lacks `shaderSubgroupExtendedTypes`, even if the input uses it.
        Target "no-extended-types" "" no_extended_types: bool,
        /// The most shared memory that scratch and the module's variables may use together.
        Target "max-shared-memory" "BYTES" shared_memory_bytes: Option<u32>,
        /// The vendor whose devices to optimise for. The result is still correct on all others.
        Target "tune" "VENDOR" tuning: Tuning,
        /// Promises that a full subgroup has exactly this many lanes, and that every subgroup is
        /// full if this number divides the workgroup's X extent.
        Promise "subgroup-size" "N" subgroup_size: Option<u32>,
        /// Makes the same promise as the subgroup size, for the number in the specialisation constant with this id.
        Promise "subgroup-size-id" "ID" subgroup_size_id: Option<u32>,
        /// Promises that subgroups are consecutive runs of invocations, in order, and that only the last may be partial.
        Promise "assume-linear-layout" "" assume_linear_layout: bool,
        /// Promises that this much shared memory is free for scratch, however the module is specialised.
        Promise "max-scratch" "BYTES" max_scratch_bytes: Option<u32>,
        /// Promises that no workgroup has more invocations than this.
        Promise "max-workgroup-size" "N" max_workgroup_size: Option<u32>,
        ..
        /// The subgroup operations that generated code may use. With `None`, the linker infers them
        /// from the module and the other options.
        pub subgroup_ops: Option<SubgroupOps>,
        /// Whether the device has subgroup rotation. It is read only if `subgroup_ops` is set.
        pub subgroup_rotate: bool,
        /// Whether the application enables `shaderSubgroupExtendedTypes`, so that generated code may
        /// use it.
        pub extended_types: bool,
        pub(super) device: Device,
    }
}

/// The options that do more than set one field. The device profile comes first, so that the others
/// override it.
static OTHERS: &[Flag<Options>] = &[
    Flag {
        name: "profile-name",
        placeholder: "NAME",
        help: "The name of the profile to use, if the device profile's file contains several.",
        topic: Topic::Target,
        takes: Takes::Text,
        set: |options, text| options.target.device.profile_name.set(text),
    },
    Flag {
        name: "device-profile",
        placeholder: "FILE",
        help: "Reads operations, features and limits from a Vulkan profile, such as `vulkaninfo --json` writes.",
        topic: Topic::Target,
        takes: Takes::File,
        set: |Options { target, .. }, text| {
            *target = Target::from_profiles(text, target.device.profile_name.as_deref())?;
            Ok(())
        },
    },
    Flag {
        name: "subgroup-ops",
        placeholder: "LIST",
        help: "The device's subgroup operations: none, or any of basic,vote,arithmetic,ballot,shuffle,shuffle-relative,clustered,quad,rotate.",
        topic: Topic::Target,
        takes: Takes::List,
        set: |options, text| options.target.set_subgroup_ops(text),
    },
    Flag {
        name: "extended-types",
        placeholder: "",
        help: "The application enables `shaderSubgroupExtendedTypes`.",
        topic: Topic::Target,
        takes: Takes::Switch,
        set: |Options { target, .. }, text| {
            target.extended_types.set(text)?;
            // This overrides a profile that lacks the feature.
            if target.extended_types {
                target.no_extended_types = false;
            }
            Ok(())
        },
    },
    Flag {
        name: "spirv-val",
        placeholder: "PATH",
        help: "Validates with this program instead of the embedded validator.",
        topic: Topic::Output,
        takes: Takes::Path,
        set: |options, text| {
            options.validation = Validation::External(parse(text)?);
            Ok(())
        },
    },
    Flag {
        name: "skip-validation",
        placeholder: "",
        help: "Does not validate the output.",
        topic: Topic::Output,
        takes: Takes::Switch,
        set: |options, text| {
            if parse(text)? {
                options.validation = Validation::Skip;
            }
            Ok(())
        },
    },
];

/// Every option, in the order in which they take effect.
pub fn flags() -> impl Iterator<Item = &'static Flag<Options>> {
    OTHERS.iter().chain(OF_OPTIONS).chain(OF_TARGET)
}
