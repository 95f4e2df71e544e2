//! The fields of MindIR's messages that are read or written.

use std::collections::BTreeMap;

use prost::Message;
use prost::bytes::Bytes;

/// What an [`Attribute`] holds. The codes below 17 are those of dtypes, and stand for a scalar.
pub(super) mod kind {
    pub const FLOAT: i32 = 1;
    pub const INT64: i32 = 7;
    pub const STRING: i32 = 8;
    pub const BOOL: i32 = 9;
    pub const DOUBLE: i32 = 11;
    pub const TENSOR: i32 = 17;
    pub const TENSORS: i32 = 19;
    pub const TUPLE: i32 = 20;
    pub const LIST: i32 = 21;
    pub const STATE: i32 = 23;
    pub const IO_STATE: i32 = 24;
    pub const NONE: i32 = 25;
    pub const SCALAR: i32 = 39;
}

/// A MindIR model, with the fields that describe it laid open and the others left encoded.
#[derive(Clone, Message)]
pub struct Envelope {
    #[prost(string, tag = "1")]
    pub ir_version: String,
    #[prost(string, tag = "2")]
    pub producer_name: String,
    #[prost(string, tag = "3")]
    pub producer_version: String,
    #[prost(string, tag = "4")]
    pub domain: String,
    #[prost(string, tag = "5")]
    pub model_version: String,
    #[prost(string, tag = "6")]
    pub doc_string: String,
    #[prost(bytes = "bytes", optional, tag = "7")]
    pub(super) graph: Option<Bytes>,
    #[prost(bytes = "bytes", repeated, tag = "8")]
    functions: Vec<Bytes>,
    #[prost(bytes = "bytes", optional, tag = "9")]
    preprocessor: Option<Bytes>,
    #[prost(bool, optional, tag = "10")]
    little_endian: Option<bool>,
    #[prost(bytes = "bytes", optional, tag = "11")]
    parallel: Option<Bytes>,
    #[prost(bytes = "bytes", repeated, tag = "12")]
    primitives: Vec<Bytes>,
    #[prost(int64, optional, tag = "13")]
    mind_ir_version: Option<i64>,
    #[prost(btree_map = "string, string", tag = "14")]
    pub user_info: BTreeMap<String, String>,
}

#[derive(Message)]
pub(super) struct Model {
    #[prost(string, tag = "1")]
    pub ir_version: String,
    #[prost(string, tag = "2")]
    pub producer_name: String,
    #[prost(string, tag = "5")]
    pub model_version: String,
    #[prost(message, optional, tag = "7")]
    pub graph: Option<Graph>,
    #[prost(message, repeated, tag = "8")]
    pub functions: Vec<Graph>,
    #[prost(bool, optional, tag = "10")]
    pub little_endian: Option<bool>,
    #[prost(message, repeated, tag = "12")]
    pub primitives: Vec<Primitive>,
    #[prost(int64, tag = "13")]
    pub mind_ir_version: i64,
}

#[derive(Message)]
pub(super) struct Graph {
    #[prost(message, repeated, tag = "1")]
    pub nodes: Vec<Node>,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(message, repeated, tag = "3")]
    pub parameters: Vec<Tensor>,
    #[prost(message, repeated, tag = "5")]
    pub inputs: Vec<ValueInfo>,
    #[prost(message, repeated, tag = "6")]
    pub outputs: Vec<ValueInfo>,
}

#[derive(Message)]
pub(super) struct ValueInfo {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, repeated, tag = "2")]
    pub tensors: Vec<Tensor>,
    #[prost(string, tag = "4")]
    pub denotation: String,
    /// The type of a value that is no tensor.
    #[prost(message, optional, tag = "5")]
    pub other: Option<Attribute>,
}

#[derive(Message)]
pub(super) struct Node {
    #[prost(string, repeated, tag = "1")]
    pub inputs: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub outputs: Vec<String>,
    #[prost(string, tag = "3")]
    pub name: String,
    #[prost(string, tag = "4")]
    pub op_type: String,
    #[prost(message, repeated, tag = "5")]
    pub attributes: Vec<Attribute>,
    #[prost(string, tag = "7")]
    pub scope: String,
}

#[derive(Message)]
pub(super) struct Primitive {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub op_type: String,
    #[prost(message, repeated, tag = "3")]
    pub attributes: Vec<Attribute>,
    /// 1 if the settings are attributes, and 2 if they are inputs.
    #[prost(int32, tag = "5")]
    pub style: i32,
}

/// A value or a type. An item of a tuple keeps its scalar in the repeated field.
#[derive(Clone, Message)]
pub(super) struct Attribute {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(float, optional, tag = "2")]
    pub float: Option<f32>,
    #[prost(int64, optional, tag = "3")]
    pub int: Option<i64>,
    #[prost(double, optional, tag = "4")]
    pub double: Option<f64>,
    #[prost(bytes = "vec", optional, tag = "5")]
    pub text: Option<Vec<u8>>,
    #[prost(float, repeated, packed = "false", tag = "8")]
    pub floats: Vec<f32>,
    #[prost(double, repeated, packed = "false", tag = "9")]
    pub doubles: Vec<f64>,
    #[prost(int64, repeated, packed = "false", tag = "10")]
    pub ints: Vec<i64>,
    #[prost(bytes = "vec", repeated, tag = "11")]
    pub texts: Vec<Vec<u8>>,
    #[prost(message, repeated, tag = "12")]
    pub tensors: Vec<Tensor>,
    #[prost(int32, tag = "16")]
    pub kind: i32,
    #[prost(message, repeated, tag = "17")]
    pub items: Vec<Attribute>,
}

#[derive(Clone, Message)]
pub(super) struct Tensor {
    #[prost(int64, repeated, packed = "false", tag = "1")]
    pub dims: Vec<i64>,
    #[prost(int32, tag = "2")]
    pub dtype: i32,
    #[prost(string, tag = "7")]
    pub name: String,
    #[prost(bytes = "bytes", optional, tag = "9")]
    pub bytes: Option<Bytes>,
    #[prost(message, optional, tag = "12")]
    pub external: Option<External>,
    /// The name of the parameter that the tensor is.
    #[prost(string, tag = "13")]
    pub ref_key: String,
    #[prost(int32, tag = "16")]
    pub compression: i32,
}

#[derive(Clone, Message)]
pub(super) struct External {
    #[prost(string, tag = "1")]
    pub location: String,
    #[prost(int64, tag = "2")]
    pub offset: i64,
    #[prost(int64, tag = "3")]
    pub length: i64,
}
