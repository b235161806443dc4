//! How the command handles files, streams and exit codes.

use crate::support::*;
use pretty_assertions::assert_eq;
use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
};

/// Asserts that a file still says "old", and that no temporary file was left beside it.
#[track_caller]
fn assert_untouched(path: &Path) {
    assert_eq!(fs::read(path).unwrap(), b"old");
    assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn a_module_links_in_place_when_its_names_need_escaping() {
    let folder = tempfile::tempdir().unwrap();
    let path_of = |name| folder.path().join(name).to_str().unwrap().to_owned();
    let module = path_of("résumé 1.spv");
    let report = path_of("report.json");
    let assembly = shader(SUM).replace("\"main\"", r#""a\"<b>""#);
    fs::write(&module, bytes(&assemble(&assembly))).unwrap();

    let before = run(&["check", &module], "");
    assert_eq!(before.code, Some(1));
    assert_says(
        &before.text(),
        &["résumé 1.spv: `tile` (blur.comp:41): OpGroupIAdd workgroup reduce i32"],
    );
    assert_eq!(run(&["link", &module, "-o", &module, "--report", &report], "").code, Some(0));
    assert_eq!(run(&["check", &module], "").code, Some(0));
    let report: serde_json::Value = serde_json::from_slice(&fs::read(report).unwrap()).unwrap();
    let entry_point = &report["entry_points"][0];
    assert_eq!(entry_point["name"], "a\"<b>");
    assert_eq!(entry_point["scratch_bytes"], 12);
}

#[test]
fn check_reads_wgsl_too() {
    let ran = run(&["check", "examples/compact.wgsl"], "");
    assert_eq!(ran.code, Some(1));
    assert_eq!(ran.text().lines().count(), 2);
}

#[test]
fn assembly_may_have_crlf_and_a_byte_order_mark() {
    let plain = run(&["link", "-", "-o", "-"], shader(SUM));
    let windows =
        run(&["link", "-", "-o", "-"], format!("\u{feff}{}", shader(SUM).replace('\n', "\r\n")));
    assert_eq!(plain.code, Some(0));
    assert!(plain.stdout == windows.stdout);
}

#[test]
fn a_failure_leaves_the_old_output() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out.spv");
    fs::write(&out, "old").unwrap();
    let out_name = out.to_str().unwrap();
    assert_eq!(run(&["link", "-", "-o", out_name], fragment(SUM)).code, Some(1));
    for bad_report in ["/no/such/folder/report.json", out_name] {
        let ran = run(&["link", "-", "-o", out_name, "--report", bad_report], shader(SUM));
        assert_eq!(ran.code, Some(1));
    }
    assert_untouched(&out);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_leaves_the_old_output() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out.spv");
    fs::write(&out, "old").unwrap();
    // A limit on the size of files makes the write fail part of the way through.
    let script =
        "trap '' XFSZ; ulimit -f 1; exec \"$0\" link tests/corpus/spv/opencl.clang22.spv -o \"$1\"";
    let output = Command::new("sh").args(["-c", script, COMMAND]).arg(&out).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_untouched(&out);
    assert_says(
        &run(&["link", "-", "-o", "/dev/full"], shader(SUM)).stderr,
        &["cannot write /dev/full"],
    );
}

#[cfg(target_os = "linux")]
#[test]
fn the_largest_inputs_fit_in_limited_memory() {
    let run_in_limited_memory = |arguments: &str| {
        let script = format!("ulimit -v 1500000; exec \"$0\" {arguments}");
        let output = Command::new("sh").args(["-c", &script, COMMAND]).output().unwrap();
        Ran {
            code: output.status.code(),
            stdout: output.stdout,
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    };
    let endless = run_in_limited_memory("check /dev/zero");
    assert_eq!(endless.code, Some(1));
    assert_says(&endless.stderr, &["over the limit of 256 MiB"]);

    // Word 3 is the id bound. This one is close to the largest that SPIR-V allows.
    let mut words = assemble(&shader(SUM));
    words[3] = 0x3f_0000;
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes(&words)).unwrap();
    let many_ids = run_in_limited_memory(&format!("link {} -o /dev/null", file.path().display()));
    assert_eq!(many_ids.code, Some(0));
    assert_eq!(many_ids.stderr, "");
}

#[cfg(unix)]
#[test]
fn writing_through_a_symlink_keeps_the_link_and_the_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let real = folder.path().join("real.spv");
    let alias = folder.path().join("alias.spv");
    fs::write(&real, "old").unwrap();
    fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&real, &alias).unwrap();
    run(&["link", "-", "-o", alias.to_str().unwrap()], shader(SUM));
    let written = fs::metadata(&real).unwrap();
    assert!(alias.is_symlink());
    assert!(written.len() > 100);
    assert_eq!(written.permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Command::new(COMMAND)
        .arg("symbols")
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(0));
    assert_eq!(output.stderr, b"");
}

#[test]
fn the_command_prints_help_its_version_and_completions() {
    assert_says(&run(&["link", "--help"], "").text(), &["Examples:", "--assume-linear-layout"]);
    assert_says(&run(&["--version"], "").text(), &[env!("CARGO_PKG_VERSION")]);
    assert_says(&run(&["completions", "bash"], "").text(), &["--subgroup-ops"]);
}

#[cfg(target_os = "linux")]
#[test]
fn outputs_never_overwrite_an_input_or_truncate_an_appended_log() {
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
    assert_eq!(output.status.code(), Some(0));
    assert_eq!(output.stdout, b"earlier\n{\n");
    assert_eq!(String::from_utf8_lossy(&output.stderr).matches("would overwrite").count(), 4);
}

#[test]
fn cr_line_ends_and_a_tiny_library_are_not_mistaken_for_truncation() {
    let link = ["link", "-", "-o", "-"];
    assert!(run(&link, shader(SUM).replace('\n', "\r")).stdout == run(&link, shader(SUM)).stdout);
    let tiny = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n%uint = OpTypeInt 32 0";
    assert_says(&run(&["link", "-", "-o", "-", "--verbose"], tiny).stderr, &["nothing to link"]);
}
