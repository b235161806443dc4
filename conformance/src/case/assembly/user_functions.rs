//! Writes the tests' custom operator and comparator.
//!
//! Both take two pairs of words. The operator treats a pair (a, b) as the map x -> ax + b, and composes
//! two such maps. The comparator compares only the first word of each pair.
//!
//! In a Shader, the function takes two values and returns its result. In a Kernel it takes two pointers,
//! and stores its result through a third, as the OpenCL C header's wrappers do.
//!
//! In the text of a function, `@` starts a local name. It is replaced by a prefix that makes it unique.

use super::writer::Writer;
use spirv_group_builtins::{Type, UserFunction};

/// The names of the parameters. A Shader's function has only the first two.
const PARAMETER_NAMES: [&str; 3] = ["@a", "@b", "@out"];

impl Writer<'_> {
    /// Calls the operator or the comparator on a dummy argument, and returns the call's id. A header
    /// tells the linker which function to use by passing such a call's result to the collective.
    pub(super) fn call_user_function(
        &mut self,
        function: UserFunction,
        dummy: &str,
        pair_type: &str,
    ) -> String {
        let word_pointer = self.local_pointer_type("%i32");
        let zero = self.constant(0);
        let one = self.constant(1);
        let pair_pointer = self.local_pointer_type(pair_type);
        let bool_type = self.ty(Type::BOOL);
        let is_kernel = self.program.is_kernel();

        let name = match function {
            UserFunction::Operator => "%compose",
            UserFunction::Comparator => "%less",
        };
        let result_type = match function {
            _ if is_kernel => "%i32",
            UserFunction::Operator => pair_type,
            UserFunction::Comparator => bool_type.as_str(),
        };
        let parameter_types =
            if is_kernel { vec![pair_pointer.as_str(); 3] } else { vec![pair_type; 2] };
        let function_type = self.global(
            format!("%type{}_{}", parameter_types.len(), result_type.trim_start_matches('%')),
            &format!("OpTypeFunction {result_type} {}", parameter_types.join(" ")),
        );

        if self.text.declared.insert(name.to_owned()) {
            let mut text = format!("{name} = OpFunction {result_type} None {function_type}\n");
            for (parameter, ty) in PARAMETER_NAMES.iter().zip(&parameter_types) {
                text += &format!("{parameter} = OpFunctionParameter {ty}\n");
            }
            text += "@start = OpLabel\n";
            let body = Body { function, is_kernel, pair_type, word_pointer, zero, one };
            text += &body.unpack_parameters();
            text += &body.compute_result();
            text += &body.return_result();
            text += "OpFunctionEnd\n";
            self.text.user_functions += &text.replace('@', &format!("{name}_"));
        }
        let arguments = vec![dummy; parameter_types.len()].join(" ");
        self.instruction("FunctionCall", result_type, &format!("{name} {arguments}"))
    }
}

/// The function to write, and the ids of the types and constants that its body uses.
struct Body<'a> {
    function: UserFunction,
    is_kernel: bool,
    pair_type: &'a str,
    word_pointer: String,
    zero: String,
    one: String,
}

impl Body<'_> {
    /// Defines `@a0`, `@a1`, `@b0` and `@b1` as the words of the two pairs.
    fn unpack_parameters(&self) -> String {
        let word_pointer = &self.word_pointer;
        let mut text = String::new();
        for pair in ["@a", "@b"] {
            for (number, index) in [&self.zero, &self.one].into_iter().enumerate() {
                let word = format!("{pair}{number}");
                if self.is_kernel {
                    text +=
                        &format!("{word}p = OpInBoundsAccessChain {word_pointer} {pair} {index}\n");
                    text += &format!("{word} = OpLoad %i32 {word}p\n");
                } else {
                    text += &format!("{word} = OpCompositeExtract %i32 {pair} {number}\n");
                }
            }
        }
        text
    }

    /// Defines `@result`.
    fn compute_result(&self) -> String {
        match self.function {
            UserFunction::Operator => format!(
                "@product = OpIMul %i32 @a0 @b0\n\
                 @scaled = OpIMul %i32 @a1 @b0\n\
                 @sum = OpIAdd %i32 @scaled @b1\n\
                 @result = OpCompositeConstruct {} @product @sum\n",
                self.pair_type
            ),
            UserFunction::Comparator => "@result = OpULessThan %bool @a0 @b0\n".to_owned(),
        }
    }

    fn return_result(&self) -> String {
        let Self { word_pointer, zero, one, .. } = self;
        match self.function {
            _ if !self.is_kernel => "OpReturnValue @result\n".to_owned(),
            UserFunction::Operator => "OpStore @out @result\nOpReturnValue @sum\n".to_owned(),
            UserFunction::Comparator => format!(
                "@flag = OpSelect %i32 @result {one} {zero}\n\
                 @first = OpInBoundsAccessChain {word_pointer} @out {zero}\n\
                 OpStore @first @flag\n\
                 OpReturnValue @flag\n"
            ),
        }
    }
}
