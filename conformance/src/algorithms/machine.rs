//! The simulator as an engine that follows a plan.

use crate::backend::Fault;
use spirv_group_algorithms::{self as algorithms, Access, Module, Plan, Step};
use spirv_group_simulator::{
    Buffer, Buffers, Launch, Pipeline, Program, Schedule, Slot, View, decode,
    model::{Dispatch, Model, Profile},
    run_together,
};
use std::collections::BTreeMap;

/// What buffers hold before anything is written to them.
const RUBBISH: u32 = 0xdead_beef;
/// The descriptor set of the bindings that a request's source declares.
const SOURCE_SET: u32 = 1;

/// A plan's modules and buffers, on the simulator.
pub struct Machine<'a> {
    plan: &'a Plan,
    buffers: Buffers,
    /// Each buffer's place in `buffers`, by name.
    places: BTreeMap<String, usize>,
    /// Each module's words and its decoded form, by name.
    modules: BTreeMap<&'a str, (&'a [u32], Program)>,
    width: u32,
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a algorithms::Program, width: u32) -> Result<Self, Fault> {
        let plan = &program.plan;
        let mut machine = Self {
            plan,
            buffers: Buffers::default(),
            places: BTreeMap::new(),
            modules: BTreeMap::new(),
            width,
        };
        for step in &plan.steps {
            let Some(Module::Words(module)) = program.modules.get(&step.module) else {
                return Err(Fault("the simulator takes only SPIR-V".to_owned()));
            };
            if !machine.modules.contains_key(&*step.module) {
                let entry_point = &step.entry_point;
                let width = width as usize;
                let pipeline = Pipeline { module, entry_point, specialisation: &[], width };
                let decoded = decode(&pipeline).map_err(Fault)?;
                machine.modules.insert(&step.module, (module, decoded));
            }
        }
        for buffer in &plan.buffers {
            machine.add_buffer(&buffer.name, buffer.bytes);
            machine.write(&buffer.name, &buffer.initial)?;
        }
        for resource in &plan.resources {
            machine.add_buffer(&resource.name, resource.bytes);
        }
        Ok(machine)
    }

    fn add_buffer(&mut self, name: &str, bytes: u64) {
        self.places.insert(name.to_owned(), self.buffers.all.len());
        let words = vec![RUBBISH; bytes.div_ceil(4) as usize];
        self.buffers.all.push(Buffer { name: format!("`{name}`"), words });
    }

    fn place(&self, name: &str) -> Result<usize, Fault> {
        let place = self.places.get(name).copied();
        place.ok_or_else(|| Fault(format!("the plan has no buffer `{name}`")))
    }

    /// Replaces a buffer's first words. The buffer grows if it is shorter than they are.
    pub fn write(&mut self, name: &str, words: &[u32]) -> Result<(), Fault> {
        let place = self.place(name)?;
        let contents = &mut self.buffers.all[place].words;
        contents.resize(contents.len().max(words.len()), RUBBISH);
        contents[..words.len()].copy_from_slice(words);
        Ok(())
    }

    pub fn read(&self, name: &str) -> Result<&[u32], Fault> {
        Ok(&self.buffers.all[self.place(name)?].words)
    }

    /// Runs every step. The seed picks the layouts and the schedule's random choices.
    pub fn run(&mut self, schedule: Schedule, seed: u64) -> Result<(), Fault> {
        let mut rng = fastrand::Rng::with_seed(seed);
        for step in &self.plan.steps {
            let launch = self.prepare(step)?;
            let (_, program) = &self.modules[&*step.module];
            run_together(program, launch, &mut self.buffers, schedule, &mut rng)
                .map_err(|fault| Fault(format!("{}: {fault}", step.module)))?;
        }
        Ok(())
    }

    /// Runs the plan in virtual time, and gives each step's profile.
    ///
    /// With `rounds_are_alike`, steps that share a module are taken to last equally long, as a radix
    /// sort's rounds do on random keys. The repeats that end the plan are then not run.
    pub fn model(
        &mut self,
        model: &mut Model,
        rounds_are_alike: bool,
    ) -> Result<Vec<Profile>, Fault> {
        let mut profiles: Vec<Profile> = Vec::new();
        let steps = &self.plan.steps;
        for (at, step) in steps.iter().enumerate() {
            let earlier = |module: &str| profiles.iter().find(|profile| profile.module == module);
            let repeats: Option<Vec<Profile>> =
                steps[at..].iter().map(|later| earlier(&later.module).cloned()).collect();
            if let Some(repeats) = repeats.filter(|_| rounds_are_alike) {
                profiles.extend(repeats);
                break;
            }
            let launch = self.prepare(step)?;
            let (module, program) = &self.modules[&*step.module];
            let dispatch = Dispatch { module, program, launch };
            let profile = model.time(&step.module, &dispatch, &mut self.buffers);
            profiles.push(profile.map_err(|fault| Fault(format!("{}: {fault}", step.module)))?);
        }
        Ok(profiles)
    }

    /// Binds a step's buffers, and reads its size if an earlier step has written that.
    fn prepare(&mut self, step: &Step) -> Result<Launch, Fault> {
        self.buffers.unbind_all();
        for binding in &step.bindings {
            let view = View {
                buffer: self.place(&binding.buffer)?,
                first_word: binding.offset as usize / 4,
                is_writable: binding.access != Some(Access::Read),
            };
            self.buffers.bind(Slot::new(0, binding.binding), view);
        }
        for resource in &self.plan.resources {
            if step.resources.contains(&resource.name) {
                let buffer = self.place(&resource.name)?;
                let is_writable = resource.access != Access::Read;
                let view = View { buffer, first_word: 0, is_writable };
                self.buffers.bind(Slot::new(SOURCE_SET, resource.binding), view);
            }
        }
        let workgroups = match &step.launch {
            algorithms::Launch::Workgroups(workgroups) => *workgroups,
            algorithms::Launch::Indirect(indirect) => {
                let words = self.read(&indirect.buffer)?.get(indirect.offset as usize / 4..);
                let size = words.and_then(|words| words.first_chunk());
                *size.ok_or_else(|| Fault("a dispatch's size is out of bounds".to_owned()))?
            }
        };
        if workgroups.iter().any(|extent| *extent > u16::MAX.into()) {
            let module = &step.module;
            return Err(Fault(format!("{module}: {workgroups:?} workgroups are past the limit")));
        }
        let (_, program) = &self.modules[&*step.module];
        let shape = program.shape.ok_or_else(|| Fault("a module has no size".to_owned()))?;
        Ok(Launch { shape, workgroups, width: self.width })
    }
}
