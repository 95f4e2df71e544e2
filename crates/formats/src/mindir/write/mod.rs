//! Writing a traced program as a MindIR model.

mod nodes;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use prost::Message;
use rustspore_core::export::{Id, Nested, Program, Size};
use rustspore_core::ops::Recurrence;
use rustspore_core::{DType, Result, Tensor};

use super::proto::{self, Attribute, kind};
use crate::model_files::{ModelFiles, WeightFile, bytes_of, dims, dtype_code, signed};

/// The kinds of recurrent layer that MindSpore has a CPU op for.
pub const FUSED: &[Recurrence] = &[Recurrence::Lstm];

const GRAPH: &str = "main";
/// With more bytes of weights, they go into files of about this size.
const MAX_INLINE: usize = 1 << 30;
/// The primitives whose settings are attributes rather than inputs.
const OLD_STYLE: &str = "MakeTuple TupleGetItem Load UpdateState Depend TensorMove Conv2D Conv2DTranspose MaxPool PadV3 \
                         Sort TopK LSTM Invert BitwiseAnd BitwiseOr BitwiseXor";

fn of_kind(kind: i32) -> Attribute {
    Attribute { kind, ..Attribute::default() }
}

fn int(value: i64) -> Attribute {
    Attribute { int: Some(value), ..of_kind(kind::INT64) }
}

fn flag(value: bool) -> Attribute {
    Attribute { int: Some(value.into()), ..of_kind(kind::BOOL) }
}

fn float(value: f64) -> Attribute {
    Attribute { float: Some(value as f32), ..of_kind(kind::FLOAT) }
}

fn text(value: &str) -> Attribute {
    Attribute { text: Some(value.into()), ..of_kind(kind::STRING) }
}

fn tuple(items: impl IntoIterator<Item = Attribute>) -> Attribute {
    Attribute { items: items.into_iter().collect(), ..of_kind(kind::TUPLE) }
}

fn ints(values: &[i64]) -> Attribute {
    tuple(values.iter().map(|&value| Attribute { ints: vec![value], ..of_kind(kind::INT64) }))
}

fn tensor_type(dtype: DType, dims: Vec<i64>) -> Attribute {
    let tensor = proto::Tensor { dims, dtype: dtype_code(dtype), ..Default::default() };
    Attribute { tensors: vec![tensor], ..of_kind(kind::TENSORS) }
}

fn int_type() -> Attribute {
    Attribute { kind: kind::SCALAR, ..tensor_type(DType::I64, vec![0]) }
}

fn stored(name: &str, tensor: &Tensor) -> Result<proto::Tensor> {
    let (dims, dtype, bytes) = (signed(tensor.shape()), dtype_code(tensor.dtype()), Some(bytes_of(tensor)?));
    Ok(proto::Tensor { dims, dtype, name: name.into(), bytes, ..Default::default() })
}

/// A value of the graph.
#[derive(Clone, Default)]
struct Wire {
    name: String,
    /// MindSpore wants the type of every result.
    kind: Attribute,
}

/// An input of a node.
#[derive(Clone)]
enum Input {
    Wire(Wire),
    Constant(Attribute),
}

impl From<&Wire> for Input {
    fn from(wire: &Wire) -> Input {
        Input::Wire(wire.clone())
    }
}

impl From<Attribute> for Input {
    fn from(value: Attribute) -> Input {
        Input::Constant(value)
    }
}

macro_rules! inputs {
    ($($input:expr),*) => { vec![$($crate::mindir::write::Input::from($input)),*] };
}
use inputs;

struct Builder<'a> {
    program: &'a Program,
    graph: proto::Graph,
    primitives: Vec<proto::Primitive>,
    /// The name of each primitive, by its encoding without one.
    known: HashMap<Vec<u8>, String>,
    values: Vec<Wire>,
    sizes: HashMap<Size, Wire>,
}

impl Builder<'_> {
    fn type_of(&self, id: Id) -> Attribute {
        tensor_type(self.program.types[id].dtype, dims(&self.program.types[id]))
    }

    fn push(&mut self, op_type: String, inputs: Vec<String>, attribute: Attribute, label: &str) -> String {
        let name = format!("{label}_{}", self.graph.nodes.len());
        let (outputs, attributes, scope) = (vec![name.clone()], vec![attribute], format!("Default/{name}"));
        self.graph.nodes.push(proto::Node { inputs, outputs, name: name.clone(), op_type, attributes, scope });
        name
    }

    fn constant(&mut self, value: Attribute) -> String {
        self.push("Constant".into(), Vec::new(), Attribute { name: "value".into(), ..value }, "Constant")
    }

    fn tensor(&mut self, tensor: &Tensor) -> Result<Wire> {
        let name = self.constant(Attribute { tensors: vec![stored("value0", tensor)?], ..of_kind(kind::TENSORS) });
        Ok(Wire { name, kind: tensor_type(tensor.dtype(), signed(tensor.shape())) })
    }

    fn with(&mut self, op: &str, settings: Vec<(&str, Attribute)>, inputs: Vec<Input>, kind: Attribute) -> Wire {
        let primitive = proto::Primitive {
            name: String::new(),
            op_type: op.into(),
            attributes: settings.into_iter().map(|(name, value)| Attribute { name: name.into(), ..value }).collect(),
            style: if OLD_STYLE.split(' ').any(|old| old == op) { 1 } else { 2 },
        };
        let reference = self.known.entry(primitive.encode_to_vec()).or_insert_with(|| {
            let name = format!("{op}:{}", self.primitives.len());
            self.primitives.push(proto::Primitive { name: name.clone(), ..primitive });
            format!("REF::{name}")
        });
        let reference = reference.clone();
        let name_of = |input| match input {
            Input::Wire(wire) => wire.name,
            Input::Constant(value) => self.constant(value),
        };
        let inputs = inputs.into_iter().map(name_of).collect();
        Wire { name: self.push(reference, inputs, Attribute { name: "shape".into(), ..kind.clone() }, op), kind }
    }

    fn op(&mut self, op: &str, inputs: Vec<Input>, kind: Attribute) -> Wire {
        self.with(op, Vec::new(), inputs, kind)
    }

    fn pack(&mut self, items: &[Wire]) -> Wire {
        self.op("MakeTuple", items.iter().map(Input::from).collect(), tuple(items.iter().map(|item| item.kind.clone())))
    }

    fn item(&mut self, of: &Wire, position: usize) -> Wire {
        self.op("TupleGetItem", inputs![of, int(position as i64)], of.kind.items[position].clone())
    }

    fn size(&mut self, size: &Size) -> Input {
        if let Some(wire) = self.sizes.get(size) {
            return wire.into();
        }
        let mut combined = |op: &str, parts: &[Size; 2]| {
            let parts = parts.iter().map(|part| self.size(part)).collect();
            self.op(op, parts, int_type())
        };
        let wire = match size {
            Size::Sum(parts) => combined("ScalarAdd", parts),
            Size::Product(parts) => combined("ScalarMul", parts),
            Size::Quotient(parts) => combined("ScalarFloorDiv", parts),
            Size::Fixed(size) => return int(*size).into(),
            Size::Axis(id, axis) => {
                let kind = tuple(self.program.types[*id].shape.iter().map(|_| int_type()));
                let shape = self.op("Shape", inputs![&self.values[*id]], kind);
                self.item(&shape, *axis)
            }
        };
        self.sizes.insert(size.clone(), wire.clone());
        Input::Wire(wire)
    }

    /// Several sizes as one tuple.
    fn shape(&mut self, sizes: &[Size]) -> Input {
        if let Some(fixed) = sizes.iter().map(Size::fixed).collect::<Option<Vec<i64>>>() {
            return ints(&fixed).into();
        }
        let items = sizes.iter().map(|size| self.size(size)).collect();
        Input::Wire(self.op("MakeTuple", items, tuple(sizes.iter().map(|_| int_type()))))
    }

    fn output(&mut self, output: &Nested<Id>) -> Wire {
        match output {
            Nested::One(id) => self.values[*id].clone(),
            Nested::Tuple(items) => {
                let items = Vec::from_iter(items.iter().map(|item| self.output(item)));
                self.pack(&items)
            }
        }
    }

    /// `result`, once it and the new values of the weights are computed, and those are assigned.
    fn after_updates(&mut self, result: Wire, parameters: &HashMap<Id, Wire>) -> Wire {
        let (updates, state_type) = (&self.program.updates, || of_kind(kind::STATE));
        let needed = updates.iter().map(|(_, value)| self.values[*value].clone());
        let needed = self.pack(&Vec::from_iter(needed.chain([result.clone()])));
        let mut state = self.op("UpdateState", inputs![of_kind(kind::STATE), &needed], state_type());
        for (weight, value) in updates {
            let (parameter, effect) = (&parameters[weight], vec![("side_effect_mem", flag(true))]);
            let operands = inputs![parameter, &self.values[*value], &state];
            let assigned = self.with("Assign", effect, operands, parameter.kind.clone());
            state = self.op("UpdateState", inputs![&state, &assigned], state_type());
        }
        self.with("Depend", vec![("side_effect_propagate", int(1))], inputs![&result, &state], result.kind.clone())
    }
}

fn described(wire: &Wire) -> proto::ValueInfo {
    let (name, is_tuple) = (wire.name.clone(), wire.kind.kind == kind::TUPLE);
    let (denotation, other) = if is_tuple { ("Tuple", Some(wire.kind.clone())) } else { ("", None) };
    proto::ValueInfo { name, tensors: wire.kind.tensors.clone(), denotation: denotation.into(), other }
}

fn model(program: &Program) -> Result<(proto::Graph, Vec<proto::Primitive>)> {
    let mut builder = Builder {
        program,
        graph: proto::Graph { name: GRAPH.into(), ..Default::default() },
        primitives: Vec::new(),
        known: HashMap::new(),
        values: vec![Wire::default(); program.types.len()],
        sizes: HashMap::new(),
    };
    for (position, &id) in program.inputs.iter().enumerate() {
        builder.values[id] = Wire { name: format!("input{position}"), kind: builder.type_of(id) };
        builder.graph.inputs.push(described(&builder.values[id]));
    }
    let mut parameters = HashMap::new();
    for weight in &program.weights {
        let (name, kind) = (format!("{GRAPH}:{}", weight.name), builder.type_of(weight.id));
        builder.graph.parameters.push(proto::Tensor { ref_key: weight.name.clone(), ..stored(&name, &weight.tensor)? });
        let mut parameter = Wire { name, kind: kind.clone() };
        parameter.kind.tensors[0].ref_key = weight.name.clone();
        let mut value = builder.op("Load", inputs![&parameter, of_kind(kind::STATE)], kind.clone());
        // MindSpore's Load shares the parameter's memory.
        if program.updates.iter().any(|(id, _)| *id == weight.id) {
            value = builder.op("TensorMove", inputs![&value], kind);
        }
        builder.values[weight.id] = value;
        parameters.insert(weight.id, parameter);
    }
    for (id, tensor) in &program.constants {
        builder.values[*id] = builder.tensor(tensor)?;
    }
    for node in &program.nodes {
        for (&id, wire) in node.outputs.iter().zip(builder.node(node)?) {
            builder.values[id] = wire;
        }
    }
    let mut result = builder.output(&program.output);
    if !program.updates.is_empty() {
        result = builder.after_updates(result, &parameters);
    }
    builder.graph.outputs.push(described(&result));
    Ok((builder.graph, builder.primitives))
}

/// Moves the weights into files in `folder`, which lies beside `path`.
fn moved_out(parameters: &mut [proto::Tensor], path: &Path, folder: &str) -> Vec<(PathBuf, WeightFile)> {
    let mut files: Vec<(String, WeightFile)> = Vec::new();
    for parameter in parameters {
        let bytes = parameter.bytes.take().unwrap_or_default();
        if files.last().is_none_or(|(_, file)| file.len + bytes.len() > MAX_INLINE) {
            let mut file = WeightFile::default();
            // The header says that the numbers are little-endian.
            file.append(vec![1].into());
            files.push((format!("{folder}/data_{}", files.len()), file));
        }
        let (location, file) = files.last_mut().expect("there is a file");
        let (length, offset) = (bytes.len() as i64, file.append(bytes) as i64);
        parameter.external = Some(proto::External { location: location.clone(), offset, length });
    }
    files.into_iter().map(|(location, file)| (path.with_file_name(location), file)).collect()
}

/// The model for `program`, to be written to `path`. Past 1 GiB of weights, `net.mindir` becomes
/// `net_graph.mindir` and a folder `net_variables`, as in MindSpore.
pub fn encode(program: &Program, path: impl AsRef<Path>) -> Result<ModelFiles> {
    let ((mut graph, primitives), mut path, mut weight_files) = (model(program)?, path.as_ref().to_owned(), Vec::new());
    if graph.parameters.iter().flat_map(|tensor| &tensor.bytes).map(|bytes| bytes.len()).sum::<usize>() > MAX_INLINE {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        weight_files = moved_out(&mut graph.parameters, &path, &format!("{stem}_variables"));
        path.set_file_name(format!("{stem}_graph.mindir"));
    }
    let model = proto::Model {
        ir_version: "1.1".into(),
        producer_name: "rustspore".into(),
        model_version: "2.10.0".into(),
        graph: Some(graph),
        functions: Vec::new(),
        little_endian: Some(true),
        primitives,
        mind_ir_version: 3,
    };
    ModelFiles::new(path, &model, weight_files)
}
