//! What the user has promised about how a workgroup is divided into subgroups.

/// The most lanes that a subgroup can have.
pub const MAX_WIDTH: u32 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    /// Nothing is promised.
    Any,
    /// A full subgroup has this many lanes.
    Width(u32),
    /// Subgroups are consecutive runs of invocations, and only the last is short.
    Linear,
    /// The layout is linear, and a full subgroup has this many lanes.
    LinearWidth(u32),
    /// Runs of this many invocations act as subgroups. The device's subgroups are not used.
    Emulated(u32),
}

impl Layout {
    pub fn promised(width: Option<u32>, is_linear: bool) -> Self {
        match (width, is_linear) {
            (None, false) => Self::Any,
            (Some(width), false) => Self::Width(width),
            (None, true) => Self::Linear,
            (Some(width), true) => Self::LinearWidth(width),
        }
    }

    pub(crate) fn width(self) -> Option<u32> {
        match self {
            Self::Any | Self::Linear => None,
            Self::Width(width) | Self::LinearWidth(width) | Self::Emulated(width) => Some(width),
        }
    }

    pub(crate) fn is_linear(self) -> bool {
        !matches!(self, Self::Any | Self::Width(_))
    }

    pub(crate) fn linear_width(self) -> Option<u32> {
        self.width().filter(|_| self.is_linear())
    }
}
