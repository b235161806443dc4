//! What to plan. The command's flags and the bindings' fields both come from `Request`.

use crate::{
    choices::{Algorithm, Element, Operator, Side},
    error::{Error, refuse},
};
use serde::{Deserialize, Serialize};

/// One algorithm, on up to some number of elements.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Request {
    /// What to do.
    pub algorithm: Algorithm,
    /// The type of the keys, or of the input.
    #[cfg_attr(feature = "clap", arg(long = "type", value_name = "TYPE"))]
    #[serde(rename = "type")]
    pub element: Element,
    /// The most elements. A larger count is clamped to this.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub max_count: u32,
    /// Works on each row of this many consecutive elements. The last row may be short.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub row_length: Option<u32>,
    /// Works on each of up to this many segments, which `offsets` and `segment_count` give.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub max_segments: Option<u32>,
    /// For a sort, a merge or runs: the type of the value that goes with each key.
    #[cfg_attr(feature = "clap", arg(long, value_name = "TYPE"))]
    pub values: Option<Element>,
    /// For a sort, a merge or a search: the greatest key comes first.
    #[cfg_attr(feature = "clap", arg(long))]
    #[serde(default)]
    pub descending: bool,
    /// For a sort: the lowest bit of each key that counts.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub first_bit: Option<u32>,
    /// For a sort: how many bits count.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub bits: Option<u32>,
    /// For a scan: each result leaves out its own element.
    #[cfg_attr(feature = "clap", arg(long))]
    #[serde(default)]
    pub exclusive: bool,
    /// For a scan: each result folds the later elements, and not the earlier ones.
    #[cfg_attr(feature = "clap", arg(long))]
    #[serde(default)]
    pub reverse: bool,
    /// For a scan: `total` gets the fold of all the elements.
    #[cfg_attr(feature = "clap", arg(long))]
    #[serde(default)]
    pub total: bool,
    /// For a scan: the results replace `input`, and there is no `output`.
    #[cfg_attr(feature = "clap", arg(long))]
    #[serde(default)]
    pub in_place: bool,
    /// For compaction: `output` gets the positions of the kept elements.
    #[cfg_attr(feature = "clap", arg(long))]
    #[serde(default)]
    pub indices: bool,
    /// For compaction: `dropped` gets the other elements, in order.
    #[cfg_attr(feature = "clap", arg(long))]
    #[serde(default)]
    pub partition: bool,
    /// For a sort: the results go to `sorted_keys` and `sorted_values`.
    #[cfg_attr(feature = "clap", arg(long))]
    #[serde(default)]
    pub keep_input: bool,
    /// For top-k: how many keys to take from each row.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub k: Option<u32>,
    /// For top-k: takes the least keys, and puts the least first.
    #[cfg_attr(feature = "clap", arg(long))]
    #[serde(default)]
    pub ascending: bool,
    /// For a histogram: the number of bins.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub bins: Option<u32>,
    /// For a histogram: where the first bin starts.
    #[cfg_attr(feature = "clap", arg(long, value_name = "X", allow_hyphen_values = true))]
    pub lower: Option<f64>,
    /// For a histogram: where the last bin ends. This value is itself left out.
    #[cfg_attr(feature = "clap", arg(long, value_name = "X", allow_hyphen_values = true))]
    pub upper: Option<f64>,
    /// For expand: the most slots.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub max_output: Option<u32>,
    /// For a search: the side of any equal keys, if not `left`.
    #[cfg_attr(feature = "clap", arg(long))]
    pub side: Option<Side>,
    /// For a search: the most queries, if not --max-count.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub max_queries: Option<u32>,
    /// For a merge: the most keys in `second`, if not --max-count.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub max_second: Option<u32>,
    /// For a scan, a reduction or runs: the operator, if not `add`.
    #[cfg_attr(feature = "clap", arg(long))]
    pub operator: Option<Operator>,
    /// WGSL with your own `combine` and `identity`, `keep`, `less`, `load` or types.
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub source: Option<String>,
    /// The largest storage buffer that the device binds, if not 128 MiB.
    #[cfg_attr(feature = "clap", arg(long, value_name = "BYTES"))]
    pub max_buffer_bytes: Option<u64>,
    /// The most storage buffers that the device binds to one shader.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub max_storage_buffers: Option<u32>,
}

impl Request {
    /// With every other choice at its default.
    pub fn new(algorithm: Algorithm, element: Element, max_count: u32) -> Self {
        Self {
            algorithm,
            element,
            max_count,
            row_length: None,
            max_segments: None,
            values: None,
            descending: false,
            first_bit: None,
            bits: None,
            exclusive: false,
            reverse: false,
            total: false,
            in_place: false,
            indices: false,
            partition: false,
            keep_input: false,
            k: None,
            ascending: false,
            bins: None,
            lower: None,
            upper: None,
            max_output: None,
            side: None,
            max_queries: None,
            max_second: None,
            operator: None,
            source: None,
            max_buffer_bytes: None,
            max_storage_buffers: None,
        }
    }

    /// Refuses any option that is given and is not among those that the algorithm takes.
    pub(crate) fn take_only(&self, taken: &[&str]) -> Result<(), Error> {
        let options = [
            ("row-length", self.row_length.is_some()),
            ("max-segments", self.max_segments.is_some()),
            ("values", self.values.is_some()),
            ("descending", self.descending),
            ("first-bit", self.first_bit.is_some()),
            ("bits", self.bits.is_some()),
            ("exclusive", self.exclusive),
            ("reverse", self.reverse),
            ("total", self.total),
            ("in-place", self.in_place),
            ("indices", self.indices),
            ("partition", self.partition),
            ("keep-input", self.keep_input),
            ("k", self.k.is_some()),
            ("ascending", self.ascending),
            ("bins", self.bins.is_some()),
            ("lower", self.lower.is_some()),
            ("upper", self.upper.is_some()),
            ("max-output", self.max_output.is_some()),
            ("side", self.side.is_some()),
            ("max-queries", self.max_queries.is_some()),
            ("max-second", self.max_second.is_some()),
            ("operator", self.operator.is_some()),
            ("source", self.source.is_some()),
        ];
        match options.into_iter().find(|(flag, is_given)| *is_given && !taken.contains(flag)) {
            Some((flag, _)) => refuse(format!("{} takes no --{flag}", self.algorithm.name())),
            None => Ok(()),
        }
    }
}
