//! Runs a driver in a child process, so that its crash or hang costs one job and not the run.
//!
//! Drivers and layers print what they like, so requests and replies go through a JSON file. A line on
//! standard input starts the child, and a marker line on standard output says that it is done.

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

const DONE: &str = "spirv-group-conform: done";
/// How the validation layers' messages can be told. Not all have a VUID.
const OBJECTIONS: [&str; 5] =
    ["VUID-", "Validation Error", "Validation Warning", "UNASSIGNED-", "SYNC-HAZARD"];
/// How long to wait for a line before looking for an interrupt.
const PATIENCE: Duration = Duration::from_millis(100);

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
    pub timeout: Duration,
}

pub struct Worker {
    launcher: Launcher,
    process: Option<Process>,
}

struct Process {
    child: Child,
    lines: Receiver<String>,
    message_file: tempfile::TempPath,
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn post(message_file: &Path, message: &impl Serialize) -> io::Result<()> {
    fs::write(message_file, serde_json::to_vec(message)?)
}

fn collect<T: DeserializeOwned>(message_file: &Path) -> io::Result<T> {
    Ok(serde_json::from_slice(&fs::read(message_file)?)?)
}

impl Launcher {
    /// For one of this command's own back ends.
    pub fn own(program: &Path, backend: Backend, timeout: Duration) -> Self {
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
        // An interrupt from the terminal is for the runner, which then ends its workers.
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

    /// Runs a job on the device with this place in `devices`.
    pub fn run(&mut self, device: usize, job: &Job) -> Result<Vec<u32>, Fault> {
        self.ask(&Request::Run(device, job))
    }

    pub fn run_plan(&mut self, device: usize, job: &PlanJob) -> Result<Vec<f64>, Fault> {
        self.ask(&Request::RunPlan(device, job))
    }

    /// The process is kept only if it answers without a fault, since a lost device stays lost.
    fn ask<T: DeserializeOwned>(&mut self, request: &Request<&Job, &PlanJob>) -> Result<T, Fault> {
        let mut process = self.process.take().map_or_else(|| self.launcher.start(), Ok)?;
        post(&process.message_file, request)?;
        // If the child has died, the loop below says how.
        _ = process.child.stdin.as_mut().map(|stdin| stdin.write_all(b"\n"));
        let (timeout, start, mut said) = (self.launcher.timeout, Instant::now(), String::new());
        let mut has_objection = false;
        loop {
            match process.lines.recv_timeout(PATIENCE) {
                _ if interrupt::has_come() => return Err(Fault("interrupted".to_owned())),
                Ok(line) if line == DONE => break,
                _ if start.elapsed() > timeout => {
                    return Err(Fault(format!("the driver hung: no answer in {timeout:?}{said}")));
                }
                Ok(line) => {
                    let objects = OBJECTIONS.iter().any(|sign| line.contains(sign));
                    if said.len() < 2000 && !line.is_empty() || objects && !has_objection {
                        said += &format!("\n{line}");
                    }
                    has_objection |= objects;
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Fault(format!(
                        "the driver crashed: {}{said}",
                        process.child.wait()?
                    )));
                }
            }
        }
        if has_objection {
            return Err(Fault(format!("the validation layers object:{said}")));
        }
        let reply = collect::<Result<T, Fault>>(&process.message_file)??;
        self.process = Some(process);
        Ok(reply)
    }
}

/// The child's side. It ends when its parent does.
pub fn serve(backend: Backend, message_file: &Path) -> io::Result<()> {
    let devices = open(backend);
    let devices = || devices.as_ref().map_err(Fault::clone);
    let device =
        |index: usize| devices()?.get(index).ok_or_else(|| Fault("the device has gone".to_owned()));
    for line in io::stdin().lines() {
        line?;
        match collect::<Request<Job, PlanJob>>(message_file)? {
            Request::List => {
                let infos = devices().map(|all| all.iter().map(|d| d.info()).collect::<Vec<_>>());
                post(message_file, &infos)?;
            }
            Request::Run(index, job) => {
                post(message_file, &device(index).and_then(|own| own.run(&job)))?
            }
            Request::RunPlan(index, job) => {
                post(message_file, &device(index).and_then(|own| own.run_plan(&job)))?
            }
        }
        writeln!(io::stdout(), "\n{DONE}")?;
    }
    Ok(())
}
