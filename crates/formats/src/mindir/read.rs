//! Checking a decoded file, and resolving its names.

use std::collections::{BTreeSet, HashMap};
use std::path::{Component, Path};
use std::sync::Arc;

use prost::bytes::Bytes;
use rustspore_core::check::Tuple as Shown;
use rustspore_core::{DType, Scalar, Tensor, ensure};

use super::proto::{self, Attribute, kind};
use super::run::{Function, Primitive, Source, Step};
use super::value::{Declared, IntoValue, Tuple, Value};
use super::{Model, Opener, operators};
use crate::checkpoint::read_tensor;
use crate::files::{Fault, require};
use crate::model_files::dtype_code;

fn dtype_of(code: i32) -> Option<DType> {
    const SECOND_F64: i32 = 17;
    DType::ALL.into_iter().find(|&dtype| dtype_code(dtype) == code).or((code == SECOND_F64).then_some(DType::F64))
}

fn tensor(stored: &proto::Tensor, bytes: &[u8]) -> Result<Tensor, Fault> {
    let proto::Tensor { name, dims, .. } = stored;
    let dtype = dtype_of(stored.dtype).ok_or_else(|| Fault::Corrupt(format!("'{name}' has an unknown dtype")))?;
    require!(stored.compression == 0, "'{name}' is compressed");
    let shape = Vec::from_iter(dims.iter().map(|&dim| usize::try_from(dim).unwrap_or(usize::MAX)));
    let (full, len) = (shape.iter().fold(dtype.size(), |len, &dim| len.saturating_mul(dim)), bytes.len());
    require!(full == len, "'{name}' has {len} bytes, but {dtype} of shape {} needs {full}", Shown(dims));
    read_tensor(dtype, &shape, |out| {
        out.copy_from_slice(bytes);
        Ok(())
    })
}

/// The value of a constant or a setting, if it is of a kind that an operator can use.
fn value(attribute: &Attribute) -> Result<Option<Value>, Fault> {
    let int = attribute.int.or(attribute.ints.first().copied());
    let number = |scalar: Option<Scalar>| scalar.map(Value::Number);
    Ok(match (attribute.kind, attribute.tensors.first()) {
        (kind::FLOAT, _) => number(attribute.float.or(attribute.floats.first().copied()).map(Scalar::from)),
        (kind::DOUBLE, _) => number(attribute.double.or(attribute.doubles.first().copied()).map(Scalar::from)),
        (kind::BOOL, _) => number(int.map(|int| Scalar::Bool(int != 0))),
        (kind::STRING, _) => {
            let text = attribute.text.as_ref().or(attribute.texts.first());
            text.map(|text| Value::Text(String::from_utf8_lossy(text).into()))
        }
        (..kind::TENSOR, _) => number(int.map(Scalar::Int)),
        (kind::TENSOR | kind::TENSORS, Some(stored)) => match &stored.bytes {
            Some(bytes) => Some(Value::Tensor(tensor(stored, bytes)?)),
            // A tensor without data stands for its dtype.
            None => number(dtype_of(stored.dtype).map(|dtype| super::type_id(dtype).into())),
        },
        (kind::TUPLE | kind::LIST, _) => {
            let items = attribute.items.iter().map(value).collect::<Result<Option<Vec<Value>>, Fault>>()?;
            items.map(IntoValue::into_value).transpose()?
        }
        (kind::STATE | kind::IO_STATE, _) => Some(Value::State),
        (kind::NONE, _) => Some(Value::None),
        _ => None,
    })
}

fn tensor_type(tensors: &[proto::Tensor]) -> Option<Declared> {
    let [tensor] = tensors else { return None };
    Some(Declared::Tensor(dtype_of(tensor.dtype)?, tensor.dims.clone()))
}

fn declared(attribute: &Attribute) -> Declared {
    match attribute.kind {
        kind::TENSORS => tensor_type(&attribute.tensors).unwrap_or(Declared::Other),
        kind::TUPLE | kind::LIST => Declared::Tuple(attribute.items.iter().map(declared).collect()),
        kind::SCALAR => Declared::Number,
        kind::STATE | kind::IO_STATE => Declared::State,
        _ => Declared::Other,
    }
}

/// The files beside a large model, which hold its weights.
struct WeightFiles<'a, 'b> {
    model: &'a Path,
    open: Opener<'b>,
    /// The last one that was read. Weights are listed file by file, so none is needed again.
    current: (String, Bytes),
    opened: BTreeSet<std::path::PathBuf>,
    /// How many bytes of that file no weight has claimed.
    unclaimed: usize,
}

impl WeightFiles<'_, '_> {
    fn bytes(&mut self, name: &str, place: &proto::External) -> Result<&[u8], Fault> {
        let location = Path::new(&place.location);
        if self.opened.is_empty() || self.current.0 != place.location {
            let is_within = location.components().all(|part| matches!(part, Component::Normal(_)));
            require!(is_within, "'{name}' lies in '{}', outside the model's folder", place.location);
            require!(
                self.opened.insert(location.into()),
                "the weights in '{}' are not listed together",
                place.location
            );
            self.current = Default::default();
            self.current = (place.location.clone(), (self.open)(&self.model.with_file_name(location))?.into());
            self.unclaimed = self.current.1.len();
        }
        let [offset, len] = [place.offset, place.length].map(|number| usize::try_from(number).unwrap_or(usize::MAX));
        let bytes = self.current.1.get(offset..offset.saturating_add(len)).filter(|_| len <= self.unclaimed);
        let bytes = bytes.ok_or_else(|| Fault::Corrupt(format!("'{}' is too short for '{name}'", place.location)))?;
        self.unclaimed -= len;
        Ok(bytes)
    }
}

fn is_constant(node: &proto::Node) -> bool {
    node.op_type == "Constant"
}

/// What every function can refer to.
struct Scope<'a> {
    globals: HashMap<&'a str, Source>,
    primitives: HashMap<&'a str, Arc<Primitive>>,
}

impl Scope<'_> {
    fn function(&self, graph: &proto::Graph) -> Result<Function, Fault> {
        let inputs = graph.inputs.iter().enumerate();
        let mut locals: HashMap<&str, Source> = inputs.map(|(at, input)| (&*input.name, Source::Local(at))).collect();
        let find = |locals: &HashMap<&str, Source>, name: &str| {
            let name = name.strip_prefix("REF::").unwrap_or(name);
            let source = locals.get(name).or_else(|| self.globals.get(name)).cloned();
            source.ok_or_else(|| Fault::Corrupt(format!("'{name}' is used in '{}' but not defined there", graph.name)))
        };
        let mut steps = Vec::new();
        for node in graph.nodes.iter().filter(|node| !is_constant(node)) {
            let Some(output) = node.outputs.first() else {
                return Err(Fault::Corrupt(format!("the node '{}' has no output", node.name)));
            };
            let primitive = node.op_type.strip_prefix("REF::").and_then(|name| self.primitives.get(name)).cloned();
            let names = primitive.is_none().then_some(&node.op_type).into_iter().chain(&node.inputs);
            let inputs = names.map(|name| find(&locals, name)).collect::<Result<_, _>>()?;
            let result = node.attributes.iter().find(|known| known.name == "shape").map_or(Declared::Other, declared);
            locals.insert(output, Source::Local(graph.inputs.len() + steps.len()));
            steps.push(Step { primitive, inputs, result });
        }
        require!(graph.outputs.len() == 1, "the graph '{}' has {} outputs", graph.name, graph.outputs.len());
        Ok(Function::new(graph.inputs.len(), steps, find(&locals, &graph.outputs[0].name)?))
    }
}

fn primitives<'a>(listed: &'a [proto::Primitive], path: &Path) -> Result<HashMap<&'a str, Arc<Primitive>>, Fault> {
    let (mut primitives, mut missing) = (HashMap::new(), BTreeSet::new());
    for primitive in listed {
        let Some(operator) = operators::find(&primitive.op_type) else {
            missing.insert(&*primitive.op_type);
            continue;
        };
        let mut attributes = HashMap::new();
        for attribute in &primitive.attributes {
            attributes.extend(value(attribute)?.map(|value| (attribute.name.clone(), value)));
        }
        primitives
            .insert(&*primitive.name, Arc::new(Primitive { name: primitive.op_type.clone(), operator, attributes }));
    }
    let names = Vec::from_iter(missing).join(", ");
    ensure!(names.is_empty(), Unsupported, "'{}' uses operators that cannot be loaded: {names}", path.display());
    Ok(primitives)
}

pub(super) fn model(file: proto::Model, path: &Path, open: Opener) -> Result<Model, Fault> {
    let main = file.graph.as_ref().ok_or_else(|| Fault::Corrupt("it holds no graph".into()))?;
    require!(file.little_endian != Some(false), "its numbers are big-endian");
    let graphs = || [main].into_iter().chain(&file.functions);
    let closure = |at| Source::Constant(Value::Closure(at, Tuple::default()));
    let globals = graphs().enumerate().map(|(at, graph)| (&*graph.name, closure(at))).collect();
    let mut scope = Scope { globals, primitives: primitives(&file.primitives, path)? };

    let mut files =
        WeightFiles { model: path, open, current: Default::default(), opened: BTreeSet::new(), unclaimed: 0 };
    let mut parameters = Vec::new();
    for stored in graphs().flat_map(|graph| &graph.parameters) {
        let bytes = match &stored.external {
            Some(place) => files.bytes(&stored.name, place)?,
            None => stored.bytes.as_deref().unwrap_or_default(),
        };
        let name = if stored.ref_key.is_empty() { &stored.name } else { &stored.ref_key };
        scope.globals.insert(&stored.name, Source::Parameter(parameters.len()));
        parameters.push((name.clone(), tensor(stored, bytes)?));
    }
    // A constant is stored once, in whichever graph uses it first.
    for node in graphs().flat_map(|graph| &graph.nodes).filter(|node| is_constant(node)) {
        let constant = node.attributes.first().map(value).transpose()?.flatten();
        let (Some(constant), Some(name)) = (constant, node.outputs.first()) else {
            return Err(Fault::Refused(format!("the constant '{}' is of a kind that is not supported", node.name)));
        };
        scope.globals.insert(name, Source::Constant(constant));
    }
    let input = |input: &proto::ValueInfo| {
        tensor_type(&input.tensors).unwrap_or_else(|| input.other.as_ref().map_or(Declared::Other, declared))
    };
    let functions = graphs().map(|graph| scope.function(graph)).collect::<Result<_, _>>()?;
    Ok(Model { functions, inputs: main.inputs.iter().map(input).collect(), parameters })
}
