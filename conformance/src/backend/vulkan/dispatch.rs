//! A job's two buffers, and each module that runs on them.

use super::{
    buffer::Buffer,
    commands::Commands,
    handles::Context,
    pipeline::{Pipeline, Stage},
};
use crate::backend::device::{Fault, Job, Loaded};
use std::time::Duration;

pub struct Dispatch<'a> {
    context: Context<'a>,
    buffers: [Buffer<'a>; 2],
    pipelines: Vec<Pipeline<'a>>,
    groups: u32,
    width: Option<u32>,
}

impl<'a> Dispatch<'a> {
    pub(super) fn new(context: Context<'a>, job: &Job, width: Option<u32>) -> Result<Self, Fault> {
        let buffers =
            [Buffer::new(&context, job.input.len())?, Buffer::new(&context, job.output.len())?];
        buffers[0].write(&job.input)?;
        let mut this = Self { context, buffers, pipelines: Vec::new(), groups: job.groups, width };
        this.add(job)?;
        Ok(this)
    }
}

impl Loaded for Dispatch<'_> {
    fn dispatch(&mut self) -> Result<Duration, Fault> {
        self.repeat(0, 1)
    }

    fn output(&mut self) -> Result<Vec<u32>, Fault> {
        self.buffers[1].read()
    }

    fn add(&mut self, job: &Job) -> Result<usize, Fault> {
        let stage = Stage {
            module: &job.module,
            entry_point: &job.entry_point,
            constants: &job.shape,
            width: self.width,
        };
        let bindings =
            (0..).zip(&self.buffers).map(|(number, buffer)| (number, buffer, 0)).collect();
        self.pipelines.push(Pipeline::new(&self.context, &stage, &[bindings])?);
        self.buffers[1].write(&job.output)?;
        Ok(self.pipelines.len() - 1)
    }

    fn repeat(&mut self, module: usize, times: u32) -> Result<Duration, Fault> {
        let commands = Commands::begin(&self.context)?;
        self.pipelines[module].select(&commands, 0);
        for _ in 0..times {
            // SAFETY: the command buffer is recording, with a pipeline and its buffers bound.
            unsafe { self.context.device().cmd_dispatch(commands.raw, self.groups, 1, 1) };
            commands.barrier();
        }
        commands.run()
    }
}
