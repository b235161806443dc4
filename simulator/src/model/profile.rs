//! Where a modelled dispatch spent its time.

use super::{
    clock::{Clock, Timing},
    compilers::Compiled,
    gpu::WIDTH,
    trace::SECTOR_BYTES,
};
use serde::Serialize;
use std::fmt;

/// The functions that a profile shows, at most.
const FUNCTIONS_SHOWN: usize = 12;
/// A function with fewer instructions than this for each 32 elements is not shown.
const LEAST_SHOWN: f64 = 0.1;

/// One dispatch. Counts of instructions and passes are for each 32 elements, which is one for each
/// lane of a subgroup. Counts of words are for each element.
#[derive(Clone, Debug, Serialize)]
pub struct Profile {
    pub module: String,
    pub microseconds: f64,
    pub workgroups: u32,
    pub workgroups_per_core: u32,
    pub subgroups_per_core: u32,
    pub shared_bytes: u32,
    pub compiled: Compiled,
    /// Machine instructions for each unit of a step's weight.
    pub scale: f64,
    /// The share of the time for which memory, the cores' issue slots and their load/store units
    /// were busy. If none is near 1, latency is what bounds the dispatch.
    pub memory_busy: f64,
    pub issue_busy: f64,
    pub load_store_busy: f64,
    pub words_read: f64,
    pub words_written: f64,
    pub words_of_atomics: f64,
    /// A workgroup's mean life, and the times in it that a subgroup waited for a buffer. Waits
    /// for loads that were in flight together count apart, so this bounds the dependent round trips.
    pub workgroup_microseconds: f64,
    pub round_trips: f64,
    pub functions: Vec<Function>,
}

/// What one function cost, without the functions that it calls.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Function {
    pub name: String,
    pub instructions: f64,
    pub passes: f64,
    /// Those of `passes` that bank conflicts caused.
    pub conflicts: f64,
    /// The words in the sectors that it touched.
    pub words: f64,
    /// The share of its life that the average subgroup spent here waiting for a buffer.
    pub waiting: f64,
}

impl Profile {
    pub(super) fn new(
        module: &str,
        clock: &Clock,
        compiled: Compiled,
        timing: &Timing,
        elements: u32,
    ) -> Self {
        let per_element = |total: u64| total as f64 / f64::from(elements.max(1));
        let per_row = |total: u64| per_element(total) * f64::from(WIDTH);
        let words = |sectors: u64| per_element(sectors * SECTOR_BYTES / 4);
        let workgroups = clock.launch.workgroup_count();
        let subgroups = clock.launch.invocations().div_ceil(WIDTH);
        // A dispatch of no workgroups takes no time, and all its shares are zero.
        let share = |busy_ns: f64| busy_ns / timing.total_ns.max(1.0);
        let subgroup_lives_ns = (timing.lifetimes_ns * f64::from(subgroups)).max(1.0);

        let named =
            |(_, name): &(usize, String)| Function { name: name.clone(), ..Function::default() };
        let mut functions: Vec<Function> = clock.program.functions.iter().map(named).collect();
        for (position, tally) in timing.tally.steps.iter().enumerate() {
            let function = &mut functions[clock.program.function_of(position)];
            function.instructions += per_row(tally.weight) * clock.scale;
            function.passes += per_row(tally.passes);
            function.conflicts += tally.conflicts as f64 * per_row(1);
            function.words += words(tally.sectors);
            function.waiting += tally.waited_ns / subgroup_lives_ns;
        }

        // A hundredth of a subgroup's life is ranked with one instruction for each element.
        let cost = |function: &Function| {
            function.instructions + function.passes + 100.0 * function.waiting
        };
        functions.sort_by(|a, b| cost(b).total_cmp(&cost(a)));

        Self {
            module: module.to_owned(),
            microseconds: timing.total_ns / 1e3,
            workgroups,
            workgroups_per_core: clock.workgroups_per_core,
            subgroups_per_core: clock.workgroups_per_core * subgroups,
            shared_bytes: 4 * clock.program.shared_scalars() as u32,
            compiled,
            scale: clock.scale,
            memory_busy: share(timing.memory_busy_ns),
            issue_busy: share(timing.issue_busy_ns),
            load_store_busy: share(timing.load_store_busy_ns),
            words_read: words(timing.read_sectors),
            words_written: words(timing.written_sectors),
            words_of_atomics: words(timing.atomic_sectors),
            workgroup_microseconds: timing.lifetimes_ns / 1e3 / f64::from(workgroups.max(1)),
            round_trips: timing.round_trips as f64 / f64::from(workgroups.max(1)),
            functions,
        }
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Compiled { instructions, registers, spills, .. } = self.compiled;
        writeln!(
            f,
            "  {}: {:.1} us; {} workgroups, each {:.2} us with {:.1} round trips",
            self.module,
            self.microseconds,
            self.workgroups,
            self.workgroup_microseconds,
            self.round_trips
        )?;
        writeln!(
            f,
            "    code: {instructions} instructions (scale {:.2}), {registers} registers{}, \
             {} shared bytes; a core holds {} workgroups, or {} subgroups",
            self.scale,
            if spills { " and SPILLS" } else { "" },
            self.shared_bytes,
            self.workgroups_per_core,
            self.subgroups_per_core
        )?;
        writeln!(
            f,
            "    busy: memory {:.0}%, issue {:.0}%, load/store {:.0}%; \
             words an element: {:.2} read, {:.2} written, {:.2} by atomics",
            100.0 * self.memory_busy,
            100.0 * self.issue_busy,
            100.0 * self.load_store_busy,
            self.words_read,
            self.words_written,
            self.words_of_atomics
        )?;
        writeln!(f, "    instructions  passes  conflicts  words  waiting")?;
        let row = |f: &mut fmt::Formatter<'_>, function: &Function| {
            let Function { name, instructions, passes, conflicts, words, waiting } = function;
            let percent = 100.0 * waiting;
            writeln!(
                f,
                "    {instructions:12.1} {passes:7.1} {conflicts:10.1} {words:6.2} {percent:7.0}%  {name}"
            )
        };
        let sum = |field: fn(&Function) -> f64| self.functions.iter().map(field).sum();
        let whole = Function {
            name: "(all)".to_owned(),
            instructions: sum(|function| function.instructions),
            passes: sum(|function| function.passes),
            conflicts: sum(|function| function.conflicts),
            words: sum(|function| function.words),
            waiting: sum(|function| function.waiting),
        };
        row(f, &whole)?;
        let shown = self.functions.iter().filter(|function| function.instructions >= LEAST_SHOWN);
        shown.take(FUNCTIONS_SHOWN).try_for_each(|function| row(f, function))
    }
}
