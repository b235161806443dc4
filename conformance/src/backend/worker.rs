//! Runs a driver in a child process, so that its crash or hang costs one job and not the run.
//!
//! Drivers and layers print whatever they like on standard output, so requests and replies go through
//! a JSON file instead. One exchange has these steps:
//!
//! 1. The parent writes a request to the file, and sends a newline to the child's standard input.
//! 2. The child runs the request, and overwrites the file with its reply.
//! 3. The child prints the line `DONE_MARKER`, and the parent reads the reply.

use super::{
    device::{Backend, DeviceInfo, Fault, Job, PlanJob},
    open::open,
};
use crate::interrupt;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::{
    ffi::OsString,
    fs,
    io::{self, BufRead, BufReader, Write},
    path::Path,
    process::{Child, Command, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    time::{Duration, Instant},
};

/// The line that a child prints when its reply is in the message file.
const DONE_MARKER: &str = "spirv-group-conform: done";
/// A line that contains one of these comes from Vulkan's validation layers. Not every such message
/// has a VUID.
const VALIDATION_MARKERS: [&str; 5] =
    ["VUID-", "Validation Error", "Validation Warning", "UNASSIGNED-", "SYNC-HAZARD"];
/// How long to wait for the child's next line before checking for an interrupt or a timeout.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// Roughly how many bytes of the child's output are quoted in a fault. A driver may print without end.
const MAX_QUOTED_BYTES: usize = 2000;

/// What the parent asks of the child. Each number is an index into the child's list of devices.
///
/// The jobs' types are parameters so that the parent can send references, and the child own its copy.
#[derive(Serialize, Deserialize)]
enum Request<J, P> {
    List,
    Run(usize, J),
    RunPlan(usize, P),
}

/// How to start workers.
#[derive(Clone, Debug)]
pub struct Launcher {
    /// The program and its arguments. The message file's path follows them.
    pub command: Vec<OsString>,
    pub environment: Vec<(OsString, OsString)>,
    /// How long one request may take before the driver counts as hung.
    pub timeout: Duration,
}

/// The parent's side of a worker. It starts a child when it needs one, and replaces it after a fault.
pub struct Worker {
    launcher: Launcher,
    process: Option<Process>,
}

struct Process {
    child: Child,
    /// The lines of the child's standard output and standard error, merged.
    lines: Receiver<String>,
    message_file: tempfile::TempPath,
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn write_message(message_file: &Path, message: &impl Serialize) -> io::Result<()> {
    fs::write(message_file, serde_json::to_vec(message)?)
}

fn read_message<T: DeserializeOwned>(message_file: &Path) -> io::Result<T> {
    Ok(serde_json::from_slice(&fs::read(message_file)?)?)
}

impl Launcher {
    /// Launches one of the built-in back ends. `program` is the `spirv-group-conform` executable.
    pub fn built_in(program: &Path, backend: Backend, timeout: Duration) -> Self {
        let command = vec![program.into(), "worker".into(), backend.to_string().into()];
        Self { command, environment: Vec::new(), timeout }
    }

    pub fn worker(&self) -> Worker {
        Worker { launcher: self.clone(), process: None }
    }

    fn start(&self) -> io::Result<Process> {
        let message_file = tempfile::NamedTempFile::new()?.into_temp_path();
        let (reader, writer) = io::pipe()?;
        let (program, arguments) =
            self.command.split_first().ok_or_else(|| io::Error::other("its command is empty"))?;
        let mut command = Command::new(program);
        // The child gets a process group of its own, so that Ctrl-C in the terminal reaches only the
        // runner. The runner then ends its workers itself.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let child = command
            .args(arguments)
            .arg(&message_file)
            .envs(self.environment.iter().cloned())
            .stdin(Stdio::piped())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()?;
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            let mut lines = BufReader::new(reader).split(b'\n').map_while(Result::ok);
            lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into_owned()))
        });
        Ok(Process { child, lines, message_file })
    }
}

impl Worker {
    pub fn devices(&mut self) -> Result<Vec<DeviceInfo>, Fault> {
        self.ask(&Request::List)
    }

    /// Runs a job, and returns its output buffer. `device` is an index into `devices()`.
    pub fn run(&mut self, device: usize, job: &Job) -> Result<Vec<u32>, Fault> {
        self.ask(&Request::Run(device, job))
    }

    /// Runs a whole-buffer plan, and returns how many seconds each run took.
    pub fn run_plan(&mut self, device: usize, job: &PlanJob) -> Result<Vec<f64>, Fault> {
        self.ask(&Request::RunPlan(device, job))
    }

    /// Sends one request and waits for its reply.
    ///
    /// The child is reused only if it answers without a fault, because a lost device stays lost.
    fn ask<T: DeserializeOwned>(&mut self, request: &Request<&Job, &PlanJob>) -> Result<T, Fault> {
        let mut process = match self.process.take() {
            Some(process) => process,
            None => self.launcher.start()?,
        };
        write_message(&process.message_file, request)?;
        if let Some(stdin) = &mut process.child.stdin {
            // The write fails if the child has died, and `wait_until_done` then reports how it died.
            _ = stdin.write_all(b"\n");
        }
        process.wait_until_done(self.launcher.timeout)?;
        let reply: Result<T, Fault> = read_message(&process.message_file)?;
        if reply.is_ok() {
            self.process = Some(process);
        }
        reply
    }
}

impl Process {
    /// Waits for the child to finish a request. An interrupt, a hang, a crash and a message from the
    /// validation layers are all faults.
    fn wait_until_done(&mut self, timeout: Duration) -> Result<(), Fault> {
        let start = Instant::now();
        let mut log = DriverLog::default();
        loop {
            let received = self.lines.recv_timeout(POLL_INTERVAL);
            if interrupt::has_come() {
                return Err(Fault("interrupted".to_owned()));
            }
            if received.as_deref() == Ok(DONE_MARKER) {
                break;
            }
            if start.elapsed() > timeout {
                let text = log.text;
                return Err(Fault(format!("the driver hung: no answer in {timeout:?}{text}")));
            }
            match received {
                Ok(line) => log.record(&line),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    let status = self.child.wait()?;
                    return Err(Fault(format!("the driver crashed: {status}{}", log.text)));
                }
            }
        }
        if log.has_validation_message {
            return Err(Fault(format!("the validation layers object:{}", log.text)));
        }
        Ok(())
    }
}

/// What the child printed during one request.
#[derive(Default)]
struct DriverLog {
    /// The lines to quote in a fault, each preceded by a newline.
    text: String,
    has_validation_message: bool,
}

impl DriverLog {
    /// Keeps a line if there is room for it. The first validation message is always kept.
    fn record(&mut self, line: &str) {
        let is_validation_message = VALIDATION_MARKERS.iter().any(|marker| line.contains(marker));
        let is_first_validation_message = is_validation_message && !self.has_validation_message;
        let has_room = self.text.len() < MAX_QUOTED_BYTES;
        if is_first_validation_message || (has_room && !line.is_empty()) {
            self.text.push('\n');
            self.text.push_str(line);
        }
        self.has_validation_message |= is_validation_message;
    }
}

/// The child's side of a worker. It answers requests until the parent closes its standard input.
pub fn serve(backend: Backend, message_file: &Path) -> io::Result<()> {
    // A driver that fails to open is reported in the reply to each request.
    let opened = open(backend);
    let all_devices = || opened.as_ref().map_err(Fault::clone);
    let device_at = |index: usize| {
        all_devices()?.get(index).ok_or_else(|| Fault("the device has gone".to_owned()))
    };
    for line in io::stdin().lines() {
        line?;
        match read_message::<Request<Job, PlanJob>>(message_file)? {
            Request::List => {
                let reply: Result<Vec<DeviceInfo>, Fault> = all_devices()
                    .map(|devices| devices.iter().map(|device| device.info()).collect());
                write_message(message_file, &reply)?;
            }
            Request::Run(index, job) => {
                let reply = device_at(index).and_then(|device| device.run(&job));
                write_message(message_file, &reply)?;
            }
            Request::RunPlan(index, job) => {
                let reply = device_at(index).and_then(|device| device.run_plan(&job));
                write_message(message_file, &reply)?;
            }
        }
        // The leading newline ends any line that the driver left unfinished.
        writeln!(io::stdout(), "\n{DONE_MARKER}")?;
    }
    Ok(())
}
