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

/// Declares a struct, and a flag for each field before the `..`. A field's comment is its flag's help.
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
            fn own(options: &mut Options) -> &mut $name {
                &mut (*options)$(.$path)*
            }
            &[$(Flag {
                name: $flag,
                placeholder: $placeholder,
                help: concat!($($help),+),
                topic: Topic::$topic,
                takes: <$ty as Field>::TAKES,
                set: |options, text| own(options).$field.set(text),
            }),*]
        };
    };
}

table! {
    /// How to link. The default is right for any workgroup shape, subgroup width and lane layout.
    #[derive(Clone, Debug, Default)]
    Options in OF_OPTIONS, at {
        /// The output's language. The command's default follows OUT's extension.
        Output "emit" "FORMAT" emit: Format,
        /// Gives workgroup float sums and products the same bits on every driver.
        Output "deterministic" "" deterministic: bool,
        /// Makes a Vulkan driver keep infinities, NaNs and the sign of zero.
        Output "preserve-float-specials" "" preserve_float_specials: bool,
        /// Embeds WGSL source and its path in SPIR-V.
        Output "debug-info" "" debug_info: bool,
        /// Keeps only the entry point of this name.
        Selection "entry-point" "NAME" entry_point: Option<String>,
        /// Fixes specialisation constants, by their ids.
        Selection "specialize" "ID=VALUE" specializations: BTreeMap<u32, Constant>,
        /// Fixes WGSL overrides, by their names.
        Selection "override" "NAME=VALUE" overrides: BTreeMap<String, Constant>,
        /// Leaves bare instructions to the driver: workgroup, subgroup, or both.
        Selection "keep-native" "SCOPES" keep_native: KeepNative,
        /// Rebuilds the module's own subgroup operations where the target lacks them.
        Selection "polyfill" "" polyfill: bool,
        /// Rebuilds all of them, for subgroups of this many invocations that meet in shared memory.
        Selection "emulate-width" "N" emulate_width: Option<u32>,
        /// Keeps scratch in the workgroup array of this name. Its contents are then undefined after any collective.
        Selection "scratch-in" "NAME" scratch_in: Option<String>,
        /// Makes a warning an error.
        Selection "deny-warnings" "" deny_warnings: bool,
        /// The whole group reaches each call with the same operands, though the linker cannot prove it.
        Promise "assume-uniform" "" assume_uniform: bool,
        ..
        /// What the device has, and what you promise of it.
        pub target: Target,
        /// What checks the output.
        pub validation: Validation,
        /// The WGSL reads no workgroup memory before it writes it, so none is zeroed. naga would
        /// have one invocation do it all.
        #[cfg_attr(not(feature = "naga"), expect(dead_code))]
        pub(crate) skips_zeroing: bool,
    }
}

table! {
    /// A device's abilities, and promises about it. A false promise gives wrong results.
    #[derive(Clone, Debug, Default, PartialEq, Eq)]
    Target in OF_TARGET, at .target {
        /// The environment, as spirv-val names it, or webgpu. It lets the SPIR-V version rise for speed.
        Target "target-env" "ENV" env: Option<TargetEnv>,
        /// The device lacks `shaderSubgroupExtendedTypes`, even if the input uses it.
        Target "no-extended-types" "" no_extended_types: bool,
        /// The limit on scratch and the module's own shared memory together.
        Target "max-shared-memory" "BYTES" shared_memory_bytes: Option<u32>,
        /// The devices to be fastest on. The result is right on the others too.
        Target "tune" "VENDOR" tuning: Tuning,
        /// A full subgroup has exactly this many lanes, and all are full if that divides the
        /// workgroup's X extent.
        Promise "subgroup-size" "N" subgroup_size: Option<u32>,
        /// The same, where the specialisation constant with this id holds the number.
        Promise "subgroup-size-id" "ID" subgroup_size_id: Option<u32>,
        /// Subgroups are consecutive runs of invocations, in order, and only the last is short.
        Promise "assume-linear-layout" "" assume_linear_layout: bool,
        /// The module's own shared memory leaves this much for scratch, however it is specialised.
        Promise "max-scratch" "BYTES" max_scratch_bytes: Option<u32>,
        /// No workgroup has more invocations than this.
        Promise "max-workgroup-size" "N" max_workgroup_size: Option<u32>,
        ..
        /// The subgroup operations that bodies may use. `None` means the usual ones for the module.
        pub subgroup_ops: Option<SubgroupOps>,
        /// Beside `subgroup_ops`, the device has subgroup rotation.
        pub subgroup_rotate: bool,
        /// The application enables `shaderSubgroupExtendedTypes`, so bodies may use it.
        pub extended_types: bool,
        pub(super) device: Device,
    }
}

/// The options that are not just one field. A profile is first, so that the rest override it.
static OTHERS: &[Flag<Options>] = &[
    Flag {
        name: "profile-name",
        placeholder: "NAME",
        help: "Which profile to take, if the file has several.",
        topic: Topic::Target,
        takes: Takes::Text,
        set: |options, text| options.target.device.profile_name.set(text),
    },
    Flag {
        name: "device-profile",
        placeholder: "FILE",
        help: "Takes operations, features and limits from a Vulkan profile, as `vulkaninfo --json` writes.",
        topic: Topic::Target,
        takes: Takes::File,
        set: |Options { target, .. }, text| {
            Target::from_profiles(text, target.device.profile_name.as_deref())
                .map(|own| *target = own)
        },
    },
    Flag {
        name: "subgroup-ops",
        placeholder: "LIST",
        help: "none, or any of basic,vote,arithmetic,ballot,shuffle,shuffle-relative,clustered,quad,rotate.",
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
            target
                .extended_types
                .set(text)
                .map(|()| target.no_extended_types &= !target.extended_types)
        },
    },
    Flag {
        name: "spirv-val",
        placeholder: "PATH",
        help: "Validates with this program, in place of the embedded validator.",
        topic: Topic::Output,
        takes: Takes::Path,
        set: |options, text| {
            parse(text).map(|path| options.validation = Validation::External(path))
        },
    },
    Flag {
        name: "skip-validation",
        placeholder: "",
        help: "Does not validate.",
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
