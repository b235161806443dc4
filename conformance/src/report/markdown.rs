//! A report as a page for people, to paste into an issue.

use super::findings::{Findings, Report, Tests, Timing};

/// The page lists this many of each kind of failure. The JSON has them all.
const FAILURES_SHOWN: usize = 10;

/// Text from a driver or a file, made safe for a line or a table's cell.
fn escaped(text: &str) -> String {
    let mut safe = String::new();
    for character in text.chars() {
        if "\\`*_[]<>|#&".contains(character) {
            safe.push('\\');
        }
        safe.push(if character.is_control() { ' ' } else { character });
    }
    safe
}

fn tests(what: &str, tests: &Tests) -> String {
    let Tests { passed, failed, skipped, not_run, failures } = tests;
    let mut text = format!("- {what}: {passed} passed, {failed} failed, {skipped} skipped");
    if *not_run > 0 {
        text += &format!(", {not_run} not run");
    }
    for case in failures.iter().take(FAILURES_SHOWN) {
        let reason = case.reason.as_deref().unwrap_or_default();
        text += &format!("\n  - {}: {}", escaped(&case.id), escaped(reason));
    }
    text + "\n"
}

fn timing_row(Timing { rate, model, rivals }: &Timing) -> String {
    let model = model.as_ref().map_or(String::new(), |model| {
        format!("{:.3} ms ({})", model.milliseconds, escaped(&model.gpu))
    });
    let rivals: Vec<String> = rivals
        .iter()
        .map(|rival| {
            let ratio = rival.milliseconds / rate.milliseconds;
            format!("{} {:.3} ms ({ratio:.2})", escaped(&rival.name), rival.milliseconds)
        })
        .collect();
    format!(
        "| {} | {} | {:.3} ms | {model} | {:.2} | {:.2} | {} |\n",
        escaped(&rate.workload),
        rate.count,
        rate.milliseconds,
        rate.copies,
        rate.fraction,
        rivals.join(", ")
    )
}

/// A row for each operation and set of flags, in the table of the whole-buffer workloads.
fn collective_rows(times: &serde_json::Value) -> String {
    let headlines = times["headlines"].as_array().into_iter().flatten();
    let row = |headline: &serde_json::Value| {
        let operation = escaped(headline["operation"].as_str()?);
        let flags = escaped(headline["flags"].as_str()?);
        let ratio = headline["ratio"].as_f64()?;
        Some(format!(
            "| workgroup {operation}, {flags} | 256 | | | | | hand-written ({ratio:.2}) |\n"
        ))
    };
    headlines.filter_map(row).collect()
}

fn device(findings: &Findings) -> String {
    let info = &findings.device;
    let mut text = format!("## {}\n\n", escaped(&info.name));
    text += &format!("- Driver: {}, through {}\n", escaped(&info.driver), info.backend);
    text += &tests("Collectives", &findings.collectives);
    text += &tests("Algorithms", &findings.algorithms);
    let faults = findings.probes.iter().filter_map(|probe| probe["faults"].as_array()).flatten();
    for fault in faults.filter_map(|fault| fault.as_str()).take(FAILURES_SHOWN) {
        text += &format!("- Driver bug: {}\n", escaped(fault));
    }
    for error in &findings.errors {
        text += &format!("- Error: {}\n", escaped(error));
    }
    text += "\n| Workload | Elements | Time | Model | Copies | Fraction | Rivals |\n";
    text += "|---|---|---|---|---|---|---|\n";
    text.extend(findings.rates.iter().map(timing_row));
    text.extend(findings.collective_times.iter().map(collective_rows));
    text
}

pub fn markdown(report: &Report) -> String {
    let mut text = format!("# Report of {}\n\n", escaped(&report.tool));
    if report.partial {
        text += "**This report is partial:** it was interrupted, or ran out of time.\n\n";
    }
    for findings in &report.devices {
        text += &device(findings);
        text += "\n";
    }
    text + "\"Model\" is a prediction and not a measurement. It is for the modelled GPU that is \
        nearest in bandwidth, and a CPU has none. \"Copies\" is the time over a copy's. \"Fraction\" \
        is the speed over what the least traffic allows at the copy's bandwidth. In brackets is a \
        rival's time over ours, so above 1 ours is faster."
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_drivers_text_stays_text() {
        assert_eq!(super::escaped("a|b\n<c> [d](e)"), r"a\|b \<c\> \[d\](e)");
    }
}
