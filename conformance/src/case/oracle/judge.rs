//! Compares an output buffer with what each call must give.

use super::{
    expected::{Check, Expected},
    group::{Member, Results},
    prefixes::Rounding,
    rules,
};
use crate::case::{
    number,
    program::{GUARD_WORDS, POISON, Program},
    trial::{Pattern, Trial},
};
use spirv_group::Options;
use spirv_group_builtins::{Collective, Scalar, Scope};
use std::collections::BTreeMap;

/// One run of a trial. Where the subgroups were comes from its own output.
pub struct Judge<'a> {
    pub trial: &'a Trial,
    pub options: &'a Options,
    pub input: &'a [u32],
    pub output: &'a [u32],
}

/// Takes a check, and a way to say whose it is.
type Visit<'a> = &'a mut dyn FnMut(Check, &dyn Fn() -> String) -> Result<(), String>;

impl Judge<'_> {
    fn expect(
        &self,
        call: &Collective,
        pattern: Pattern,
        members: &[Member],
    ) -> Result<Results, String> {
        let has_documented_order = rules::has_documented_order(call);
        let rounding = match pattern {
            _ if self.options.deterministic
                && call.scope == Scope::Workgroup
                && has_documented_order =>
            {
                Rounding::Ordered
            }
            Pattern::Inexact => Rounding::Bounded,
            _ => Rounding::Exact,
        };
        rules::expect(call, rounding, self.trial.shape, members)
    }

    fn visit_checks(&self, number: usize, visit: Visit) -> Result<(), String> {
        let (program, count) = (&self.trial.program, self.trial.invocations());
        let ((inputs, input_len), (outputs, output_len)) =
            (program.input_offsets(), program.output_offsets());
        let call = &program.calls[number];
        let scalars: Vec<Scalar> = call
            .outputs()
            .iter()
            .flat_map(|port| (0..port.count).flat_map(|_| port.ty.scalars()))
            .collect();
        for (group, &pattern) in self.trial.patterns.iter().enumerate() {
            let start = |index: usize| GUARD_WORDS + (group * count + index) * output_len;
            let (mut groups, mut lanes) =
                (BTreeMap::<u32, Vec<Member>>::new(), BTreeMap::<u32, u32>::new());
            for index in 0..count {
                let (header, input) = (
                    &self.output[start(index)..],
                    &self.input[1 + (group * count + index) * input_len + inputs[number]..],
                );
                let (id, lane) = if call.scope == Scope::Subgroup {
                    (header[0], header[1])
                } else {
                    (0, index as u32)
                };
                let emulated = self.options.emulate_width.filter(|_| call.scope == Scope::Subgroup);
                if call.scope == Scope::Subgroup && lane >= 128
                    || emulated
                        .is_some_and(|width| [lane, header[2]] != [index as u32 % width, width])
                {
                    return Err(format!(
                        "invocation {index} says that it is lane {lane:#x} of {}",
                        header[2]
                    ));
                }
                let width = self
                    .options
                    .target
                    .subgroup_size
                    .or(program.width_constant)
                    .unwrap_or(header[2]);
                lanes
                    .entry(id)
                    .and_modify(|most| *most = (lane + 1).max(*most))
                    .or_insert(lane + 1);
                if !program.diverges(call) || input[Program::input_words(call)] != 0 {
                    groups.entry(id).or_default().push(Member {
                        index,
                        lane,
                        width,
                        extent: width,
                        input,
                        output: &header[outputs[number]..],
                    });
                } else {
                    let untouched = Check {
                        word: start(index) + outputs[number],
                        scalar: Scalar::I32,
                        expected: Expected::Bits(POISON.into()),
                    };
                    visit(untouched, &|| {
                        format!("invocation {index} wrote a result without making the call")
                    })?;
                }
            }
            for (id, mut members) in groups {
                members.sort_by_key(|member| member.lane);
                members
                    .iter_mut()
                    .filter(|own| lanes[&id] > own.width)
                    .for_each(|own| own.extent = lanes[&id].next_power_of_two());
                for (member, expected) in members.iter().zip(self.expect(call, pattern, &members)?)
                {
                    let mut word = start(member.index) + outputs[number];
                    for (part, (&scalar, expected)) in scalars.iter().zip(expected).enumerate() {
                        let expected = if program.is_finite {
                            expected.with_no_infinity(scalar)
                        } else {
                            expected
                        };
                        visit(Check { word, scalar, expected }, &|| {
                            let lane = if call.scope == Scope::Subgroup {
                                format!(" (lane {} of subgroup {id})", member.lane)
                            } else {
                                String::new()
                            };
                            let part = if scalars.len() > 1 {
                                format!(", scalar {part}")
                            } else {
                                String::new()
                            };
                            format!(
                                "invocation {}{lane}{part}, input pattern {pattern:?}",
                                member.index
                            )
                        })?;
                        word += number::words(scalar);
                    }
                }
            }
        }
        Ok(())
    }

    fn has_guards(&self) -> bool {
        let end = GUARD_WORDS
            + self.trial.patterns.len()
                * self.trial.invocations()
                * self.trial.program.output_offsets().1;
        let guards = self.output.get(..GUARD_WORDS).zip(self.output.get(end..));
        guards.is_some_and(|(before, after)| [before, after].concat() == [POISON; 2 * GUARD_WORDS])
    }

    /// For each call, its first wrong result, if it has one.
    pub fn verdicts(&self) -> Vec<Option<String>> {
        let judge = |number| match self.has_guards() {
            true => self
                .visit_checks(number, &mut |check, whose| {
                    check
                        .fault(self.output)
                        .map_or(Ok(()), |wrong| Err(format!("{}: {wrong}", whose())))
                })
                .err(),
            false => Some("a guard word around the output was overwritten".to_owned()),
        };
        (0..self.trial.program.calls.len()).map(judge).collect()
    }

    /// Every check that can be made, for storing with a case.
    pub fn checks(&self) -> Vec<Check> {
        let guard =
            |word| Check { word, scalar: Scalar::I32, expected: Expected::Bits(POISON.into()) };
        let ends =
            (0..GUARD_WORDS).flat_map(|word| [word, self.output.len().saturating_sub(word + 1)]);
        let mut checks: Vec<Check> = ends.map(guard).collect();
        let is_whole = self.output.len()
            == 2 * GUARD_WORDS
                + self.trial.patterns.len()
                    * self.trial.invocations()
                    * self.trial.program.output_offsets().1;
        for number in (0..self.trial.program.calls.len()).filter(|_| is_whole) {
            // An output that makes no sense of its own lanes has no more to check.
            _ = self.visit_checks(number, &mut |check, _| {
                checks.push(check);
                Ok(())
            });
        }
        checks
    }
}

impl Program {
    /// Each invocation's header words in the first workgroup of an output.
    pub fn headers<'a>(
        &self,
        output: &'a [u32],
        invocations: usize,
    ) -> impl Iterator<Item = &'a [u32]> {
        output
            .get(GUARD_WORDS..)
            .unwrap_or_default()
            .chunks_exact(self.output_offsets().1)
            .take(invocations)
    }
}
