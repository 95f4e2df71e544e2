//! Running the functions of a loaded model.

use std::collections::HashMap;
use std::sync::Arc;

use rustspore_core::{Element, Error, ErrorKind, Result, Tensor, ensure, fail};

use super::operators::{Call, Operator};
use super::value::{Declared, Value};

/// How deep calls may nest. A loop calls itself last, which does not count.
const MAX_FRAMES: usize = 10_000;

#[derive(Clone)]
pub(super) enum Source {
    /// An input of the function, or after those, the result of a step.
    Local(usize),
    Parameter(usize),
    Constant(Value),
}

/// An operator with the attributes that the file gives it.
pub(super) struct Primitive {
    pub(super) name: String,
    pub(super) operator: Operator,
    pub(super) attributes: HashMap<String, Value>,
}

pub(super) struct Step {
    /// Without one, the first input is called with the others.
    pub(super) primitive: Option<Arc<Primitive>>,
    pub(super) inputs: Vec<Source>,
    pub(super) result: Declared,
}

pub(super) struct Function {
    arity: usize,
    steps: Vec<Step>,
    output: Source,
    /// For each step, the locals that nothing needs after it. Only results that are dropped can be fused away.
    dying: Vec<Vec<usize>>,
}

impl Function {
    pub(super) fn new(arity: usize, steps: Vec<Step>, output: Source) -> Function {
        let mut is_needed = vec![false; arity + steps.len()];
        let mut last_uses = |sources: &[Source]| -> Vec<usize> {
            let locals =
                sources.iter().filter_map(|source| if let Source::Local(at) = source { Some(*at) } else { None });
            locals.filter(|&at| !std::mem::replace(&mut is_needed[at], true)).collect()
        };
        last_uses(std::slice::from_ref(&output));
        let mut dying = Vec::from_iter(steps.iter().rev().map(|step| last_uses(&step.inputs)));
        dying.reverse();
        Function { arity, steps, output, dying }
    }
}

struct Frame<'a> {
    function: &'a Function,
    locals: Vec<Value>,
}

impl<'a> Frame<'a> {
    fn new(function: &'a Function, locals: Vec<Value>) -> Result<Frame<'a>> {
        let (wanted, given) = (function.arity, locals.len());
        ensure!(wanted == given, Runtime, "a function of the model takes {wanted} arguments, got {given}");
        Ok(Frame { function, locals })
    }

    fn get(&self, source: &Source, parameters: &[Tensor]) -> Value {
        match source {
            Source::Local(at) => self.locals[*at].clone(),
            Source::Parameter(at) => Value::Tensor(parameters[*at].clone()),
            Source::Constant(value) => value.clone(),
        }
    }
}

fn apply(primitive: &Primitive, inputs: &[Value], result: &Declared) -> Result<Value> {
    let value = (primitive.operator)(&Call { inputs, attributes: &primitive.attributes, result });
    let name = &*primitive.name;
    if ["MakeTuple", "make_list", "Depend", "raise"].contains(&name) {
        return value;
    }
    // The engine gives views where MindSpore's graphs give new tensors.
    let is_shared =
        name.ends_with("View") || ["Assign", "Inplace", "TupleGetItem"].iter().any(|start| name.starts_with(start));
    value.and_then(|value| result.conformed(if is_shared { value } else { value.copied()? })).map_err(|error| {
        let kind = if error.kind() == ErrorKind::Unsupported { error.kind() } else { ErrorKind::Runtime };
        Error::new(kind, format!("the model's {name} failed: {error}"))
    })
}

pub(super) fn truth(value: &Value) -> Result<bool> {
    value.scalar().map(bool::from_scalar)
}

/// Runs the first of `functions`.
pub(super) fn main(
    functions: &[Function],
    parameters: &[Tensor],
    arguments: Vec<Value>,
    poll: &mut dyn FnMut() -> Result<()>,
) -> Result<Value> {
    let (mut frame, mut callers) = (Frame::new(&functions[0], arguments)?, Vec::<Frame>::new());
    loop {
        let (function, at) = (frame.function, frame.locals.len() - frame.function.arity);
        let Some(step) = function.steps.get(at) else {
            let result = frame.get(&function.output, parameters);
            let Some(caller) = callers.pop() else { return result.copied() };
            frame = caller;
            frame.locals.push(result);
            continue;
        };
        let inputs = Vec::from_iter(step.inputs.iter().map(|source| frame.get(source, parameters)));
        function.dying[at].iter().for_each(|&local| frame.locals[local] = Value::None);
        if let Some(primitive) = &step.primitive {
            frame.locals.push(apply(primitive, &inputs, &step.result)?);
            continue;
        }
        let [Value::Closure(callee, bound), rest @ ..] = &inputs[..] else {
            fail!(Runtime, "the model calls something that is no function");
        };
        poll()?;
        let is_last = at + 1 == function.steps.len()
            && matches!(function.output, Source::Local(output) if output == frame.locals.len());
        let caller = std::mem::replace(&mut frame, Frame::new(&functions[*callee], [&bound[..], rest].concat())?);
        if !is_last {
            ensure!(callers.len() < MAX_FRAMES, Runtime, "the model's calls nest more than {MAX_FRAMES} deep");
            callers.push(caller);
        }
    }
}
