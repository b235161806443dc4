//! Writes a marked call, as a header would for a collective that has no instruction.

use super::writer::Writer;
use spirv_group_builtins::{
    Collective, Holds, MAGIC, Marker, Port, Scope, Type, Types, Uniform, UserFunction,
};

/// OpenCL's header passes flags as words.
fn kernel_type(call: &Collective, holds: Holds) -> Type {
    let is_flag = holds == Holds::Bool
        || holds == Holds::Data && call.kind.row().types == Types::Only(Type::BOOL);
    if is_flag { Type::WORD } else { holds.ty(call.ty) }
}

/// Composes the maps x -> ax + b that two pairs of words stand for.
const COMPOSE: &str = "@product = OpIMul %i32 @a0 @b0\n@scaled = OpIMul %i32 @a1 @b0\n@sum = OpIAdd %i32 @scaled @b1\n";

impl Writer<'_> {
    /// A Kernel sees any port as an array of scalars. A Shader's has its own type.
    fn shape_of(&self, call: &Collective, port: Port) -> Port {
        match self.program.is_kernel() {
            true => Port {
                ty: kernel_type(call, port.operand.holds).scalar.into(),
                count: port.count * u32::from(port.ty.components),
                ..port
            },
            false => port,
        }
    }

    fn port_type(&mut self, Port { ty, count, .. }: Port) -> String {
        let (element, len) = (self.ty(ty), self.word(count as usize));
        if count == 1 {
            element
        } else {
            self.global(format!("%array{count}_{ty}"), &format!("OpTypeArray {element} {len}"))
        }
    }

    fn local_pointer(&mut self, ty: &str) -> String {
        self.global(format!("{ty}_local"), &format!("OpTypePointer Function {ty}"))
    }

    /// A new variable, and its type.
    fn local(&mut self, port: Port) -> (String, String) {
        let ty = self.port_type(port);
        let (pointer, name) =
            (self.local_pointer(&ty), format!("%local{}", self.text.variables.len()));
        self.text.variables += &format!("{name} = OpVariable {pointer} Function\n");
        (name, pointer)
    }

    /// Calls the cases' own operator or comparator, which a Kernel gives three pointers. The comparator
    /// looks only at the first word of each pair.
    fn probe(&mut self, function: UserFunction, x: &str, pair: Port) -> String {
        let (pair, word, [zero, one]) =
            (self.port_type(pair), self.local_pointer("%i32"), [0, 1].map(|at| self.word(at)));
        let (pointer, flag, in_kernel) =
            (self.local_pointer(&pair), self.ty(Type::BOOL), self.program.is_kernel());
        let (name, gives, work, end) = match function {
            UserFunction::Operator => (
                "%compose",
                &pair,
                format!("{COMPOSE}@result = OpCompositeConstruct {pair} @product @sum"),
                "OpStore @out @result\nOpReturnValue @sum".to_owned(),
            ),
            UserFunction::Comparator => (
                "%less",
                &flag,
                "@result = OpULessThan %bool @a0 @b0".to_owned(),
                format!(
                    "@flag = OpSelect %i32 @result {one} {zero}\n@first = OpInBoundsAccessChain {word} @out {zero}\nOpStore @first @flag\nOpReturnValue @flag"
                ),
            ),
        };
        let (result, parameters) =
            if in_kernel { ("%i32", vec![&*pointer; 3]) } else { (&**gives, vec![&*pair; 2]) };
        let ty = self.global(
            format!("%type{}_{}", parameters.len(), &result[1..]),
            &format!("OpTypeFunction {result} {}", parameters.join(" ")),
        );
        let mut text = format!("{name} = OpFunction {result} None {ty}\n");
        text.extend(
            ["@a", "@b", "@out"]
                .iter()
                .zip(&parameters)
                .map(|(name, ty)| format!("{name} = OpFunctionParameter {ty}\n")),
        );
        text += "@start = OpLabel\n";
        for (name, at) in [("@a", 0), ("@a", 1), ("@b", 0), ("@b", 1)] {
            text += &match in_kernel {
                true => format!(
                    "{name}{at}p = OpInBoundsAccessChain {word} {name} {}\n{name}{at} = OpLoad %i32 {name}{at}p\n",
                    [&zero, &one][at]
                ),
                false => format!("{name}{at} = OpCompositeExtract %i32 {name} {at}\n"),
            };
        }
        text += &format!(
            "{work}\n{}\nOpFunctionEnd\n",
            if in_kernel { &end } else { "OpReturnValue @result" }
        );
        if self.text.declared.insert(name.to_owned()) {
            self.text.functions += &text.replace('@', &format!("{name}_"));
        }
        self.typed(
            "FunctionCall",
            result,
            &format!("{name} {}", vec![x; parameters.len()].join(" ")),
        )
    }

    /// A value of the user's type for `probe`, as the model passes it.
    fn sample(&mut self, call: &Collective) -> (String, Port) {
        let port = self.shape_of(call, Port { count: 1, ..call.inputs()[0] });
        let ty = self.port_type(port);
        let value = match self.program.is_kernel() {
            true => self.local(port).0,
            false => self.global(format!("%null_{}", call.ty), &format!("OpConstantNull {ty}")),
        };
        (value, port)
    }

    fn kernel_call(&mut self, call: &Collective, marker: String, operands: &[(String, String)]) {
        let data = kernel_type(call, Holds::Data);
        let ty = self.ty(data);
        let payload = call.inputs().into_iter().find(|port| port.operand.holds == Holds::Payload);
        let sizes = (call.items - 1) | payload.map_or(0, |port| port.ty.words() << 16);
        let word = |word: String| (word, "%i32".to_owned());
        let head = match call.kind.is_custom() {
            true => {
                [marker, self.word(call.ty.words() as usize), self.word(sizes as usize)].map(word)
            }
            false => {
                let sample = self.global(format!("%null_{data}"), &format!("OpConstantNull {ty}"));
                [word(marker), word(self.word(call.items as usize)), (sample, ty)]
            }
        };
        let (values, types): (Vec<String>, Vec<String>) =
            head.iter().chain(operands).cloned().unzip();
        let name = format!("_Z16spirv_group_call{}", types.concat().replace('%', "_"));
        if self.text.declared.insert(name.clone()) {
            self.need("Linkage");
            let signature = self.global(
                format!("%type{name}"),
                &format!("OpTypeFunction %void {}", types.join(" ")),
            );
            let parameters: String = types
                .iter()
                .enumerate()
                .map(|(at, ty)| format!("%{name}_{at} = OpFunctionParameter {ty}\n"))
                .collect();
            self.text.annotations +=
                &format!("OpDecorate %{name} LinkageAttributes \"{name}\" Import\n");
            self.text.imports += &format!(
                "%{name} = OpFunction %void None {signature}\n{parameters}OpFunctionEnd\n"
            );
        }
        self.typed("FunctionCall", "%void", &format!("%{name} {}", values.join(" ")));
    }

    fn shader_call(&mut self, marker: String, operands: &[(String, String)]) {
        self.text.sets.insert(("%ours", "NonSemantic.SpirvGroup"));
        self.text.extensions.insert("SPV_KHR_non_semantic_info");
        self.need("Groups");
        let values: Vec<&str> = operands.iter().map(|(value, _)| &**value).collect();
        self.typed("ExtInst", "%void", &format!("%ours 1 {marker} {}", values.join(" ")));
        let (scope, magic) = (self.word(Scope::Workgroup as usize), self.word(MAGIC as usize));
        self.text.extensions.insert("SPV_AMD_shader_ballot");
        self.op("GroupIAddNonUniformAMD", Type::WORD, &format!("{scope} Reduce {magic}"));
    }

    pub(super) fn extension(&mut self, call: &Collective, mut input: usize, mut output: usize) {
        let mut operands = Vec::new();
        if let Some(function) = call.kind.user_function() {
            let (value, port) = self.sample(call);
            operands.push((self.probe(function, &value, port), "%i32".to_owned()));
        }
        for port in call.inputs() {
            let port = self.shape_of(call, port);
            let (element, ty) = (self.ty(port.ty), self.port_type(port));
            let is_coordinate = port.operand.is_coordinate();
            let mut load = || match is_coordinate {
                true => self.load_coordinate(port.operand.uniform == Uniform::Always, &mut input),
                false => self.load_value(&mut input, port.ty, &element),
            };
            let items = (0..port.count).map(|_| load()).collect();
            let value = self.compose(&ty, items);
            operands.push(match self.program.constant_operand(call, port.operand) {
                Some(constant) => (self.word(constant as usize), ty),
                None if is_coordinate || !self.program.is_kernel() => (value, ty),
                None => {
                    let (variable, pointer) = self.local(port);
                    self.line(&format!("OpStore {variable} {value}"));
                    (variable, pointer)
                }
            });
        }
        let ports: Vec<Port> =
            call.outputs().into_iter().map(|port| self.shape_of(call, port)).collect();
        let results: Vec<(String, String)> = ports.iter().map(|port| self.local(*port)).collect();
        operands.extend(results.iter().cloned());
        let marker = self.word(
            Marker::of(call.kind, call.scope, call.operation).map_or(0, |marker| marker.0 as usize),
        );
        if self.program.is_kernel() {
            self.kernel_call(call, marker, &operands)
        } else {
            self.shader_call(marker, &operands)
        }
        for (port, (variable, _)) in ports.into_iter().zip(results) {
            let ty = self.port_type(port);
            let whole = self.typed("Load", &ty, &variable);
            for item in 0..port.count {
                let value = if port.count == 1 {
                    whole.clone()
                } else {
                    self.op("CompositeExtract", port.ty, &format!("{whole} {item}"))
                };
                self.store_value(&mut output, port.ty, &value);
            }
        }
    }
}
