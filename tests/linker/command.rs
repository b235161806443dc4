//! Files, streams and exit codes.

use crate::support::*;
use pretty_assertions::assert_eq;
use std::{
    fs,
    process::{Command, Stdio},
};

#[test]
fn linking_in_place_under_an_awkward_name() {
    let folder = tempfile::tempdir().unwrap();
    let [module, report] = ["résumé 1.spv", "report.json"]
        .map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    fs::write(&module, bytes(&assemble(&shader(SUM).replace("\"main\"", r#""a\"<b>""#)))).unwrap();

    let before = run(&["check", &module], "");
    assert_eq!(before.code, Some(1));
    assert_says(
        &before.text(),
        &["résumé 1.spv: `tile` (blur.comp:41): OpGroupIAdd workgroup reduce i32"],
    );
    assert_eq!(run(&["link", &module, "-o", &module, "--report", &report], "").code, Some(0));
    assert_eq!(run(&["check", &module], "").code, Some(0));
    let report: serde_json::Value = serde_json::from_slice(&fs::read(report).unwrap()).unwrap();
    assert_eq!(
        (&report["entry_points"][0]["name"], &report["entry_points"][0]["scratch_bytes"]),
        (&"a\"<b>".into(), &12.into())
    );
}

#[test]
fn check_reads_wgsl_too() {
    let ran = run(&["check", "examples/compact.wgsl"], "");
    assert_eq!((ran.code, ran.text().lines().count()), (Some(1), 2));
}

#[test]
fn assembly_may_have_crlf_and_a_byte_order_mark() {
    let plain = run(&["link", "-", "-o", "-"], shader(SUM));
    let windows =
        run(&["link", "-", "-o", "-"], format!("\u{feff}{}", shader(SUM).replace('\n', "\r\n")));
    assert!(plain.code == Some(0) && plain.stdout == windows.stdout);
}

#[test]
fn a_failure_leaves_the_old_output() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out.spv");
    fs::write(&out, "old").unwrap();
    let link = ["link", "-", "-o", out.to_str().unwrap()];
    assert_eq!(run(&link, fragment(SUM)).code, Some(1));
    for report in ["/no/such/folder/report.json", link[3]] {
        assert_eq!(run(&[&link[..], &["--report", report]].concat(), shader(SUM)).code, Some(1));
    }
    assert_eq!(
        (fs::read(&out).unwrap(), fs::read_dir(&folder).unwrap().count()),
        (b"old".to_vec(), 1)
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_leaves_the_old_output() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out.spv");
    fs::write(&out, "old").unwrap();
    let script =
        "trap '' XFSZ; ulimit -f 1; exec \"$0\" link tests/corpus/spv/opencl.clang22.spv -o \"$1\"";
    let output = Command::new("sh").args(["-c", script, COMMAND]).arg(&out).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(
        (fs::read(&out).unwrap(), fs::read_dir(&folder).unwrap().count()),
        (b"old".to_vec(), 1)
    );
    assert_says(
        &run(&["link", "-", "-o", "/dev/full"], shader(SUM)).stderr,
        &["cannot write /dev/full"],
    );
}

#[cfg(target_os = "linux")]
#[test]
fn the_limits_hold_under_a_cap_on_memory() {
    let capped = |arguments: &str| {
        let output = Command::new("sh")
            .args(["-c", &format!("ulimit -v 1500000; exec \"$0\" {arguments}"), COMMAND])
            .output()
            .unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    };
    let (code, said) = capped("check /dev/zero");
    assert_eq!(code, Some(1));
    assert_says(&said, &["over the limit of 256 MiB"]);

    let (file, mut words) = (tempfile::NamedTempFile::new().unwrap(), assemble(&shader(SUM)));
    words[3] = 0x3f_0000;
    fs::write(&file, bytes(&words)).unwrap();
    assert_eq!(
        capped(&format!("link {} -o /dev/null", file.path().display())),
        (Some(0), String::new())
    );
}

#[cfg(unix)]
#[test]
fn a_link_and_its_permissions_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [real, alias] = ["real.spv", "alias.spv"].map(|name| folder.path().join(name));
    fs::write(&real, "old").unwrap();
    fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&real, &alias).unwrap();
    run(&["link", "-", "-o", alias.to_str().unwrap()], shader(SUM));
    let written = fs::metadata(&real).unwrap();
    assert!(
        alias.is_symlink() && written.len() > 100 && written.permissions().mode() & 0o777 == 0o640
    );
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Command::new(COMMAND)
        .arg("symbols")
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

#[test]
fn help_version_and_completions() {
    assert_says(&run(&["link", "--help"], "").text(), &["Examples:", "--assume-linear-layout"]);
    assert_says(&run(&["--version"], "").text(), &[env!("CARGO_PKG_VERSION")]);
    assert_says(&run(&["completions", "bash"], "").text(), &["--subgroup-ops"]);
}

#[cfg(target_os = "linux")]
#[test]
fn no_output_destroys_an_input_or_earlier_data() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy("tests/stored/swiftshader-profile.json", folder.path().join("device.json")).unwrap();
    fs::copy("examples/compact.wgsl", folder.path().join("a.wgsl")).unwrap();
    let script = "echo earlier >log; ln -s device.json alias.json; before=$(cat device.json a.wgsl)
        \"$0\" link a.wgsl -o a.spv --report /dev/stdout >>log; head -n 2 log
        \"$0\" link a.wgsl -o a.spv --device-profile device.json --report alias.json
        \"$0\" link a.wgsl -o device.json --device-profile device.json
        \"$0\" link a.wgsl -o a.spv --report ./a.wgsl
        \"$0\" link a.wgsl -o a.wgsl --emit msl
        test \"$before\" = \"$(cat device.json a.wgsl)\"";
    let output =
        Command::new("sh").args(["-c", script, COMMAND]).current_dir(&folder).output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(0), &b"earlier\n{\n"[..]));
    assert_eq!(String::from_utf8_lossy(&output.stderr).matches("would overwrite").count(), 4);
}

#[test]
fn cr_line_ends_and_a_tiny_library_are_not_truncated() {
    let link = ["link", "-", "-o", "-"];
    assert!(run(&link, shader(SUM).replace('\n', "\r")).stdout == run(&link, shader(SUM)).stdout);
    let tiny = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n%uint = OpTypeInt 32 0";
    assert_says(&run(&["link", "-", "-o", "-", "--verbose"], tiny).stderr, &["nothing to link"]);
}
