//! Compares an output buffer with the results that each call must give.

use super::{
    expected::Check,
    group::{Member, Results},
    prefixes::Rounding,
    rules,
};
use crate::case::{
    number,
    program::{GUARD_WORDS, Header, INPUT_PREFIX_WORDS, MAX_LANES, POISON, Program},
    trial::{Pattern, Trial},
};
use spirv_group::Options;
use spirv_group_builtins::{Collective, Scalar, Scope};
use std::collections::BTreeMap;

/// Judges one run of a trial.
///
/// A driver may form subgroups as it likes, so the judge learns which invocations shared a subgroup from
/// the headers in the run's own output.
pub struct Judge<'a> {
    pub trial: &'a Trial,
    pub options: &'a Options,
    pub input: &'a [u32],
    pub output: &'a [u32],
}

/// Receives each check, with a function that says which result is being checked. Returning an error
/// ends the visit.
type Visitor<'a> = &'a mut dyn FnMut(Check, &dyn Fn() -> String) -> Result<(), String>;

/// One call on one input pattern, and where its words are in the buffers.
struct CallRun<'a> {
    call: &'a Collective,
    pattern: Pattern,
    /// The number of the pattern's first record.
    first_record: usize,
    input_record_words: usize,
    output_record_words: usize,
    /// The offsets of the call's words within a record.
    operands_offset: usize,
    results_offset: usize,
}

impl CallRun<'_> {
    /// Where an invocation's operands start in the input buffer.
    fn operands_start(&self, index: usize) -> usize {
        let record = self.first_record + index;
        INPUT_PREFIX_WORDS + record * self.input_record_words + self.operands_offset
    }

    /// Where an invocation's header starts in the output buffer.
    fn header_start(&self, index: usize) -> usize {
        GUARD_WORDS + (self.first_record + index) * self.output_record_words
    }

    /// Where an invocation's results start in the output buffer.
    fn results_start(&self, index: usize) -> usize {
        self.header_start(index) + self.results_offset
    }
}

/// A subgroup, or at workgroup scope the whole workgroup.
#[derive(Default)]
struct Group<'a> {
    /// The invocations that make the call.
    members: Vec<Member<'a>>,
    /// One more than the highest lane number, including lanes that do not make the call.
    lanes: u32,
}

impl<'a> Judge<'a> {
    /// For each call, a description of its first wrong result, if it has one.
    pub fn verdicts(&self) -> Vec<Option<String>> {
        (0..self.trial.program.calls.len()).map(|call_number| self.verdict(call_number)).collect()
    }

    /// Every check that can be made of the output, for storing with a saved case.
    pub fn checks(&self) -> Vec<Check> {
        let mut checks = Vec::new();
        for word in 0..GUARD_WORDS {
            checks.push(Check::untouched(word));
            checks.push(Check::untouched(self.output.len().saturating_sub(word + 1)));
        }
        if self.output.len() != self.trial.output_buffer_words() {
            return checks;
        }
        for call_number in 0..self.trial.program.calls.len() {
            // The visit fails only if the output's lane numbers make no sense. No more checks can be
            // derived for this call then, so the error is ignored.
            _ = self.visit_checks(call_number, &mut |check, _| {
                checks.push(check);
                Ok(())
            });
        }
        checks
    }

    fn verdict(&self, call_number: usize) -> Option<String> {
        if !self.guards_are_intact() {
            return Some("a guard word around the output was overwritten".to_owned());
        }
        let outcome = self.visit_checks(call_number, &mut |check, describe_result| match check
            .fault(self.output)
        {
            Some(fault) => Err(format!("{}: {fault}", describe_result())),
            None => Ok(()),
        });
        outcome.err()
    }

    fn guards_are_intact(&self) -> bool {
        let intact = [POISON; GUARD_WORDS];
        let records_end = self.trial.output_buffer_words() - GUARD_WORDS;
        self.output.starts_with(&intact) && self.output.get(records_end..) == Some(&intact[..])
    }

    /// Passes the visitor a check for every result of one call, on every input pattern.
    fn visit_checks(&self, call_number: usize, visitor: Visitor) -> Result<(), String> {
        let program = &self.trial.program;
        let (input_offsets, input_record_words) = program.input_offsets();
        let (output_offsets, output_record_words) = program.output_offsets();
        for (pattern_number, &pattern) in self.trial.patterns.iter().enumerate() {
            let run = CallRun {
                call: &program.calls[call_number],
                pattern,
                first_record: pattern_number * self.trial.invocations(),
                input_record_words,
                output_record_words,
                operands_offset: input_offsets[call_number],
                results_offset: output_offsets[call_number],
            };
            for (group_id, group) in self.form_groups(&run, visitor)? {
                self.visit_group(&run, group_id, &group.members, visitor)?;
            }
        }
        Ok(())
    }

    /// Divides the invocations into groups, by subgroup id. For an invocation that does not make the
    /// call, the visitor gets a check that it wrote no result.
    fn form_groups(
        &self,
        run: &CallRun,
        visitor: Visitor,
    ) -> Result<BTreeMap<u32, Group<'a>>, String> {
        let program = &self.trial.program;
        let promised_width = self.options.target.subgroup_size.or(program.width_constant);
        let mut groups = BTreeMap::<u32, Group>::new();
        for index in 0..self.trial.invocations() {
            let header = self.position_in_group(run, index)?;
            let group = groups.entry(header.subgroup_id).or_default();
            group.lanes = group.lanes.max(header.lane + 1);

            let input = &self.input[run.operands_start(index)..];
            let skips_call =
                program.diverges(run.call) && input[Program::input_words(run.call)] == 0;
            if skips_call {
                let describe =
                    || format!("invocation {index} wrote a result without making the call");
                visitor(Check::untouched(run.results_start(index)), &describe)?;
                continue;
            }
            let width = promised_width.unwrap_or(header.reported_width);
            let output = &self.output[run.results_start(index)..];
            let lane = header.lane;
            group.members.push(Member { index, lane, width, true_width: width, input, output });
        }

        groups.retain(|_, group| !group.members.is_empty());
        for group in groups.values_mut() {
            group.members.sort_by_key(|member| member.lane);
            for member in &mut group.members {
                if group.lanes > member.width {
                    member.true_width = group.lanes.next_power_of_two();
                }
            }
        }
        Ok(groups)
    }

    /// Reads an invocation's header, and checks that its lane number is possible. At workgroup scope
    /// the whole workgroup is treated as subgroup 0, with each invocation's index as its lane.
    fn position_in_group(&self, run: &CallRun, index: usize) -> Result<Header, String> {
        let header = Header::of_record(&self.output[run.header_start(index)..]);
        if run.call.scope != Scope::Subgroup {
            return Ok(Header { subgroup_id: 0, lane: index as u32, ..header });
        }
        let Header { lane, reported_width, .. } = header;
        let contradicts_emulation = self
            .options
            .emulate_width
            .is_some_and(|width| lane != index as u32 % width || reported_width != width);
        if lane >= MAX_LANES || contradicts_emulation {
            return Err(format!(
                "invocation {index} says that it is lane {lane:#x} of {reported_width}"
            ));
        }
        Ok(header)
    }

    /// Passes the visitor a check for every scalar that one group's members receive.
    fn visit_group(
        &self,
        run: &CallRun,
        group_id: u32,
        members: &[Member],
        visitor: Visitor,
    ) -> Result<(), String> {
        let scalars = result_scalars(run.call);
        let describe = |member: &Member, scalar_number: usize| {
            let mut text = format!("invocation {}", member.index);
            if run.call.scope == Scope::Subgroup {
                text += &format!(" (lane {} of subgroup {group_id})", member.lane);
            }
            if scalars.len() > 1 {
                text += &format!(", scalar {scalar_number}");
            }
            format!("{text}, input pattern {:?}", run.pattern)
        };
        for (member, results) in members.iter().zip(self.expected_results(run, members)?) {
            let mut word = run.results_start(member.index);
            for (scalar_number, (&scalar, mut expected)) in scalars.iter().zip(results).enumerate()
            {
                if self.trial.program.is_finite {
                    expected = expected.with_no_infinity(scalar);
                }
                visitor(Check { word, scalar, expected }, &|| describe(member, scalar_number))?;
                word += number::words(scalar);
            }
        }
        Ok(())
    }

    fn expected_results(&self, run: &CallRun, members: &[Member]) -> Result<Results, String> {
        let order_is_fixed = self.options.deterministic
            && run.call.scope == Scope::Workgroup
            && rules::has_documented_order(run.call);
        let rounding = if order_is_fixed {
            Rounding::Ordered
        } else if run.pattern == Pattern::Inexact {
            Rounding::Bounded
        } else {
            Rounding::Exact
        };
        rules::expect(run.call, rounding, self.trial.shape, members)
    }
}

/// The type of each scalar that an invocation receives from a call, in order.
fn result_scalars(call: &Collective) -> Vec<Scalar> {
    let mut scalars = Vec::new();
    for port in call.outputs() {
        for _ in 0..port.count {
            scalars.extend(port.ty.scalars());
        }
    }
    scalars
}
