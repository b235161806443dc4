//! `spirv-group-conform report`. A whole report takes minutes, so these tests read stored ones or
//! make the device fail early.

use crate::support::*;
use spirv_group_conform::report::Report;
use std::fs;

const STORED: &str = include_str!("../stored/report-v1.json");

#[test]
fn a_stored_report_opens_whole() {
    let report: Report = serde_json::from_str(STORED).unwrap();
    let stored: serde_json::Value = serde_json::from_str(STORED).unwrap();
    assert_eq!(serde_json::to_value(report).unwrap(), stored);
}

#[test]
fn the_table_sets_each_time_beside_the_model_and_the_rivals() {
    let shop = Workshop::new();
    fs::write(shop.path("saved.json"), format!("\u{feff}{STORED}")).unwrap();
    let page = shop.sh(&format!("{CONFORM} report --from saved.json --markdown -"));
    let rows = [
        "| scan | 16777216 | 0.500 ms | 0.420 ms (RTX 3060) | 1.25 | 0.80 | CUB 0.400 ms (0.80) |",
        "| workgroup scan, tuned | 256 | | | | | hand-written (1.25) |",
        "- Algorithms: 90 passed, 1 failed, 0 skipped",
    ];
    for row in rows {
        assert!(page.contains(row), "{page}");
    }
}

#[test]
fn a_device_that_fails_still_gets_its_report() {
    let shop = Workshop::new();
    // A worker that lists the stored report's device, and refuses every job.
    let worker = r#"
import json, sys
device = json.load(open("saved.json"))["devices"][0]["device"]
for _ in sys.stdin:
    is_list = json.load(open(sys.argv[1])) == "List"
    with open(sys.argv[1], "w") as reply:
        json.dump({"Ok": [device]} if is_list else {"Err": "out of order"}, reply)
    print("spirv-group-conform: done", flush=True)
"#;
    fs::write(shop.path("saved.json"), STORED).unwrap();
    fs::write(shop.path("worker.py"), worker).unwrap();
    let said =
        shop.sh(&format!("! {CONFORM} report --backend vulkan --worker 'python3 worker.py' 2>&1"));
    assert!(said.contains("something failed on this device"), "{said}");
    let json = fs::read_to_string(shop.path("report.json")).unwrap();
    let report: Report = serde_json::from_str(&json).unwrap();
    assert!(report.devices[0].algorithms.failed > 0 && report.devices[0].rates.is_empty());
    let page = fs::read_to_string(shop.path("report.md")).unwrap();
    assert!(page.contains("- Error: timing the algorithms: out of order"), "{page}");
}
