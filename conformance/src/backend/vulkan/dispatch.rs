//! A job's two buffers, and each module that runs on them.

use super::{buffer::Buffer, commands::Commands, handles::Context, pipeline::Pipeline};
use crate::backend::device::{Fault, Job, Loaded};
use std::time::Duration;

pub struct Dispatch<'a> {
    context: Context<'a>,
    input: Buffer<'a>,
    output: Buffer<'a>,
    pipelines: Vec<Pipeline<'a>>,
    groups: u32,
}

impl<'a> Dispatch<'a> {
    pub fn new(context: Context<'a>, job: &Job) -> Result<Self, Fault> {
        let input = Buffer::new(&context, job.input.len())?;
        let output = Buffer::new(&context, job.output.len())?;
        input.write(&job.input)?;
        let mut dispatch =
            Self { context, input, output, pipelines: Vec::new(), groups: job.groups };
        dispatch.add(job)?;
        Ok(dispatch)
    }
}

impl Loaded for Dispatch<'_> {
    fn dispatch(&mut self) -> Result<Duration, Fault> {
        self.repeat(0, 1)
    }

    fn output(&mut self) -> Result<Vec<u32>, Fault> {
        self.output.read()
    }

    fn add(&mut self, job: &Job) -> Result<usize, Fault> {
        self.pipelines.push(Pipeline::new(&self.context, job, &[&self.input, &self.output])?);
        self.output.write(&job.output)?;
        Ok(self.pipelines.len() - 1)
    }

    fn repeat(&mut self, module: usize, times: u32) -> Result<Duration, Fault> {
        let commands = Commands::begin(&self.context)?;
        self.pipelines[module].select(&commands);
        for _ in 0..times {
            // SAFETY: the command buffer is recording, with a pipeline and its buffers bound.
            unsafe { self.context.device().cmd_dispatch(commands.raw, self.groups, 1, 1) };
            commands.barrier();
        }
        commands.run()
    }
}
