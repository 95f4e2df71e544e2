//! Writing a traced program as an ONNX model.

mod functions;
mod nodes;
mod proto;

use std::collections::HashMap;
use std::path::Path;

use rustspore_core::export::{Id, Program, Size};
use rustspore_core::ops::Recurrence;
use rustspore_core::{DType, Result, Tensor, ensure, fail};

use crate::model_files::{ModelFiles, Names, WeightFile, bytes_of, dtype_code, signed};
use proto::Attribute;

/// The kinds of recurrent layer that the format has an op for.
pub const FUSED: &[Recurrence] = &[Recurrence::Tanh, Recurrence::Relu, Recurrence::Gru, Recurrence::Lstm];

const IR_VERSION: i64 = 8;
const OPSET: i64 = 18;
/// With more bytes of tensors, the model would come near the 2 GiB that a message can hold.
const MAX_INLINE: usize = 2_000_000_000;
/// Smaller tensors always stay in the model, as runtimes read shapes and axes from them before they load the rest.
const SMALLEST_EXTERNAL: usize = 1024;

/// What the weights are in the graph.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Weights {
    #[default]
    Stored,
    /// Stored, and also inputs that may be given to replace them.
    Replaceable,
    /// Inputs that must be given.
    Inputs,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// For the first inputs. The others are called `input<position>`.
    pub input_names: Vec<String>,
    /// For the first outputs. The others are called `output<position>`.
    pub output_names: Vec<String>,
    /// Names for axes of outputs: the output's name, the axis and its name.
    pub output_axes: Vec<(String, isize, String)>,
    pub weights: Weights,
}

struct Builder<'a> {
    program: &'a Program,
    graph: proto::Graph,
    names: Names,
    /// The name of each of the program's values.
    values: Vec<String>,
    /// Each size so far, as a vector of one element.
    sizes: HashMap<Size, String>,
    vectors: HashMap<Vec<i64>, String>,
}

impl Builder<'_> {
    fn several(&mut self, op: &str, inputs: &[&str], attributes: Vec<Attribute>, count: usize) -> Vec<String> {
        let name = format!("{op}_{}", self.graph.nodes.len());
        let outputs = Vec::from_iter((0..count).map(|i| self.names.like(&format!("{name}_{i}"))));
        let inputs = inputs.iter().map(|&input| input.into()).collect();
        self.graph.nodes.push(proto::Node { inputs, outputs: outputs.clone(), name, op_type: op.into(), attributes });
        outputs
    }

    fn with(&mut self, op: &str, inputs: &[&str], attributes: Vec<Attribute>) -> String {
        self.several(op, inputs, attributes, 1).swap_remove(0)
    }

    fn op(&mut self, op: &str, inputs: &[&str]) -> String {
        self.with(op, inputs, Vec::new())
    }

    fn cast(&mut self, x: &str, dtype: DType) -> String {
        self.with("Cast", &[x], vec![proto::int("to", dtype_code(dtype) as usize)])
    }

    fn store(&mut self, name: &str, tensor: &Tensor) -> Result<String> {
        let (name, bytes) = (self.names.like(name), Some(bytes_of(tensor)?));
        let (dims, dtype) = (signed(tensor.shape()), dtype_code(tensor.dtype()));
        self.graph.initializers.push(proto::Tensor { dims, dtype, name: name.clone(), bytes, ..Default::default() });
        Ok(name)
    }

    fn constant(&mut self, tensor: &Tensor) -> Result<String> {
        self.store(&format!("constant_{}", self.graph.initializers.len()), tensor)
    }

    fn vector(&mut self, values: &[i64]) -> Result<String> {
        if let Some(name) = self.vectors.get(values) {
            return Ok(name.clone());
        }
        let name = self.constant(&Tensor::from_slice(values, &[values.len()])?)?;
        self.vectors.insert(values.to_vec(), name.clone());
        Ok(name)
    }

    fn size(&mut self, size: &Size) -> Result<String> {
        if let Some(name) = self.sizes.get(size) {
            return Ok(name.clone());
        }
        let mut combined = |op: &str, [a, b]: &[Size; 2]| -> Result<String> {
            let (a, b) = (self.size(a)?, self.size(b)?);
            Ok(self.op(op, &[&a, &b]))
        };
        let name = match size {
            Size::Sum(parts) => combined("Add", parts)?,
            Size::Product(parts) => combined("Mul", parts)?,
            Size::Quotient(parts) => combined("Div", parts)?,
            Size::Fixed(size) => self.vector(&[*size])?,
            Size::Axis(id, axis) => {
                let source = self.values[*id].clone();
                self.with("Shape", &[&source], vec![proto::int("start", *axis), proto::int("end", axis + 1)])
            }
        };
        self.sizes.insert(size.clone(), name.clone());
        Ok(name)
    }

    /// Several sizes as one vector.
    fn shape(&mut self, sizes: &[Size]) -> Result<String> {
        if let Some(fixed) = sizes.iter().map(Size::fixed).collect::<Option<Vec<i64>>>() {
            return self.vector(&fixed);
        }
        let parts = sizes.iter().map(|size| self.size(size)).collect::<Result<Vec<_>>>()?;
        Ok(self.with("Concat", &borrowed(&parts), vec![proto::int("axis", 0)]))
    }

    fn described(&self, name: &str, id: Id, axis_name: impl Fn(usize) -> Option<String>) -> proto::ValueInfo {
        let of = &self.program.types[id];
        let axis = |(axis, size): (usize, &Option<usize>)| proto::Axis {
            size: size.map(|size| size as i64),
            name: size.is_none().then(|| axis_name(axis).unwrap_or_else(|| format!("{name}_axis{axis}"))),
        };
        let shape = proto::Shape { axes: of.shape.iter().enumerate().map(axis).collect() };
        let tensor = proto::TensorType { dtype: dtype_code(of.dtype), shape };
        proto::ValueInfo { name: name.into(), kind: proto::Type { tensor } }
    }

    /// Takes `count` names: those given, and then numbered ones.
    fn reserve(&mut self, kind: &str, given: &[String], count: usize) -> Result<Vec<String>> {
        let len = given.len();
        ensure!(len <= count, Value, "'{kind}_names' has {len} names, but the network has {count} {kind}(s)");
        for name in given {
            let is_new = !name.is_empty() && self.names.like(name) == *name;
            ensure!(is_new, Value, "the names of inputs and outputs must be distinct and not empty, got '{name}'");
        }
        Ok(given.iter().cloned().chain((len..count).map(|i| self.names.like(&format!("{kind}{i}")))).collect())
    }
}

fn borrowed(names: &[String]) -> Vec<&str> {
    names.iter().map(String::as_str).collect()
}

fn graph(program: &Program, options: &Options) -> Result<proto::Graph> {
    if let Some(weight) = program.weights.iter().find(|weight| program.updates.iter().any(|(id, _)| *id == weight.id)) {
        let hint = "for batch normalisation, call set_train(False) first";
        fail!(Unsupported, "the network writes to '{}', and ONNX has no state; {hint}", weight.name);
    }
    let mut builder = Builder {
        program,
        graph: proto::Graph { name: "main".into(), ..Default::default() },
        names: Names::default(),
        values: vec![String::new(); program.types.len()],
        sizes: HashMap::new(),
        vectors: HashMap::new(),
    };
    let results = program.output.leaves();
    let inputs = builder.reserve("input", &options.input_names, program.inputs.len())?;
    let outputs = builder.reserve("output", &options.output_names, results.len())?;
    if let Some((name, ..)) = options.output_axes.iter().find(|(name, ..)| !outputs.contains(name)) {
        fail!(Value, "'dynamic_axes' names '{name}', but the inputs are {inputs:?} and the outputs {outputs:?}");
    }
    for (&id, name) in program.inputs.iter().zip(inputs) {
        let named = |axis| program.axis_names.iter().find(|known| (known.0, known.1) == (id, axis));
        builder.graph.inputs.push(builder.described(&name, id, |axis| named(axis).map(|known| known.2.clone())));
        builder.values[id] = name;
    }
    for weight in &program.weights {
        let name = match options.weights {
            Weights::Inputs => builder.names.like(&weight.name),
            _ => builder.store(&weight.name, &weight.tensor)?,
        };
        if options.weights != Weights::Stored {
            builder.graph.inputs.push(builder.described(&name, weight.id, |_| None));
        }
        builder.values[weight.id] = name;
    }
    for (id, tensor) in &program.constants {
        builder.values[*id] = builder.constant(tensor)?;
    }
    for node in &program.nodes {
        for (&id, name) in node.outputs.iter().zip(builder.node(node)?) {
            builder.values[id] = name;
        }
    }
    for (&id, name) in results.into_iter().zip(outputs) {
        let rank = program.types[id].shape.len() as isize;
        let named = |axis: usize| {
            let is_meant = |given: isize| given == axis as isize || given + rank == axis as isize;
            options.output_axes.iter().find(|known| known.0 == name && is_meant(known.1)).map(|known| known.2.clone())
        };
        builder.graph.outputs.push(builder.described(&name, id, named));
        let source = builder.values[id].clone();
        builder.op("Identity", &[&source]);
        builder.graph.nodes.last_mut().expect("a node was just added").outputs = vec![name];
    }
    Ok(builder.graph)
}

/// The model for `program`, to be written to `path`. Past 2 GB, its tensors go into `<path>.data`.
pub fn encode(program: &Program, path: impl AsRef<Path>, options: &Options) -> Result<ModelFiles> {
    let (path, mut graph, mut weight_files) = (path.as_ref(), graph(program, options)?, Vec::new());
    if graph.initializers.iter().flat_map(|tensor| &tensor.bytes).map(|bytes| bytes.len()).sum::<usize>() > MAX_INLINE {
        let mut file = WeightFile::default();
        let location = format!("{}.data", path.file_name().unwrap_or_default().to_string_lossy());
        for tensor in &mut graph.initializers {
            let Some(bytes) = tensor.bytes.take_if(|bytes| bytes.len() >= SMALLEST_EXTERNAL) else { continue };
            let (length, offset) = (bytes.len().to_string(), file.append(bytes).to_string());
            let place = [("location", location.clone()), ("offset", offset), ("length", length)];
            tensor.external_data = place.map(|(key, value)| proto::Pair { key: key.into(), value }).into();
            tensor.is_external = true;
        }
        weight_files.push((path.with_file_name(location), file));
    }
    let model = proto::Model {
        ir_version: IR_VERSION,
        producer_name: "rustspore".into(),
        producer_version: env!("CARGO_PKG_VERSION").into(),
        graph,
        opset: proto::Opset { version: OPSET },
    };
    ModelFiles::new(path.into(), &model, weight_files)
}
