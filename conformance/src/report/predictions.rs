//! The model's figures, stored so that a report needs no compiler and no time for them.

use crate::algorithms::Rate;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What `model --predictions` writes.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Predictions {
    /// Each modelled GPU's bandwidth, in gigabytes a second.
    pub gpus: BTreeMap<String, f64>,
    /// By workload and GPU, the fraction of the speed that the least traffic allows.
    pub fractions: BTreeMap<String, BTreeMap<String, f64>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Prediction {
    /// The modelled GPU that stands for the device.
    pub gpu: String,
    pub fraction: f64,
    /// The time that this fraction would mean at the speed of the device's own copy.
    pub milliseconds: f64,
}

impl Predictions {
    pub fn stored() -> serde_json::Result<Self> {
        serde_json::from_str(include_str!("../algorithms/predictions.json"))
    }

    /// The model's figure on the GPU whose bandwidth is nearest, as a ratio, to the device's.
    pub fn for_rate(&self, rate: &Rate) -> Option<Prediction> {
        /// A copy reads and writes one word for each element.
        const BYTES_PER_ELEMENT: f64 = 8.0;
        let copy_milliseconds = rate.milliseconds / rate.copies;
        let bandwidth = BYTES_PER_ELEMENT * f64::from(rate.count) / copy_milliseconds / 1e6;
        let distance = |modelled: f64| (modelled / bandwidth).ln().abs();
        let (gpu, _) =
            self.gpus.iter().min_by(|(_, a), (_, b)| distance(**a).total_cmp(&distance(**b)))?;
        let fraction = *self.fractions.get(&rate.workload)?.get(gpu)?;
        let milliseconds = rate.milliseconds * rate.fraction / fraction;
        Some(Prediction { gpu: gpu.clone(), fraction, milliseconds })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_gpu_predicts_from_the_devices_own_copy() {
        let predictions: Predictions = serde_json::from_value(serde_json::json!({
            "gpus": { "slow": 100, "fast": 1000 },
            "fractions": { "sort": { "slow": 0.9, "fast": 0.5 } },
        }))
        .unwrap();
        // The copy took 2 ms, at 400 GB/s. Nine words an element would then take 9 ms.
        let rate = Rate {
            workload: "sort".to_owned(),
            algorithm: "sort".to_owned(),
            count: 100_000_000,
            milliseconds: 36.0,
            keys_per_second: 0.0,
            copies: 18.0,
            fraction: 0.25,
        };
        let prediction = predictions.for_rate(&rate).unwrap();
        assert_eq!((prediction.gpu.as_str(), prediction.milliseconds), ("fast", 18.0));
    }
}
