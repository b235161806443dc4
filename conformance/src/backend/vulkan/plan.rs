//! Follows a plan.

use super::{
    buffer::Buffer,
    commands::Commands,
    handles::Context,
    pipeline::{Pipeline, Stage},
};
use crate::backend::device::{Fault, PlanJob};
use spirv_group_algorithms::{Launch, Module, Program, Step};
use std::collections::BTreeMap;

pub fn run(context: &Context, job: &PlanJob, width: Option<u32>) -> Result<Vec<f64>, Fault> {
    let (Program { plan, modules }, mut buffers, mut pipelines) =
        (&job.program, BTreeMap::new(), BTreeMap::new());
    for own in &plan.buffers {
        buffers
            .entry(&*own.name)
            .or_insert(Buffer::new(context, own.bytes as usize / 4)?)
            .write(&own.initial)?;
    }
    for (name, module) in modules {
        let Module::Words(module) = module else {
            return Err(Fault("Vulkan takes only SPIR-V".to_owned()));
        };
        let steps: Vec<&Step> = plan.steps.iter().filter(|step| step.module == *name).collect();
        let set = |step: &&Step| {
            step.bindings
                .iter()
                .map(|own| (own.binding, &buffers[&*own.buffer], own.offset))
                .collect()
        };
        let stage = Stage { module, entry_point: &steps[0].entry_point, constants: &[], width };
        pipelines.insert(
            name,
            Pipeline::new(context, &stage, &steps.iter().map(set).collect::<Vec<_>>())?,
        );
    }
    let run = || {
        let (commands, device) = (Commands::begin(context)?, context.device());
        for (at, step) in plan.steps.iter().enumerate() {
            pipelines[&step.module].select(
                &commands,
                plan.steps[..at].iter().filter(|own| own.module == step.module).count(),
            );
            // SAFETY: the command buffer is recording, with a pipeline and its buffers bound.
            unsafe {
                match &step.launch {
                    Launch::Workgroups([x, y, z]) => device.cmd_dispatch(commands.raw, *x, *y, *z),
                    Launch::Indirect(own) => device.cmd_dispatch_indirect(
                        commands.raw,
                        buffers[&*own.buffer].raw,
                        own.offset,
                    ),
                }
            }
            commands.barrier();
        }
        commands.run()
    };
    job.each_run(|name, words| buffers[name].write(words), run, |name| buffers[name].read())
}
