//! TensorFlow's `Example` message: lists of bytes, floats or integers, by name.

use std::collections::BTreeMap;
use std::io;

use prost::{Message, Oneof};

#[derive(Message)]
struct Example {
    #[prost(message, optional, tag = "1")]
    features: Option<Features>,
}

#[derive(Message)]
struct Features {
    #[prost(btree_map = "string, message", tag = "1")]
    named: BTreeMap<String, Entry>,
}

#[derive(PartialEq, Message)]
struct Entry {
    #[prost(oneof = "Feature", tags = "1, 2, 3")]
    feature: Option<Feature>,
}

#[derive(PartialEq, Oneof)]
pub enum Feature {
    #[prost(message, tag = "1")]
    Bytes(Bytes),
    #[prost(message, tag = "2")]
    Floats(Floats),
    #[prost(message, tag = "3")]
    Integers(Integers),
}

#[derive(PartialEq, Message)]
pub struct Bytes {
    #[prost(bytes = "vec", repeated, tag = "1")]
    pub values: Vec<Vec<u8>>,
}

#[derive(PartialEq, Message)]
pub struct Floats {
    #[prost(float, repeated, tag = "1")]
    pub values: Vec<f32>,
}

#[derive(PartialEq, Message)]
pub struct Integers {
    #[prost(int64, repeated, tag = "1")]
    pub values: Vec<i64>,
}

impl Feature {
    pub fn kind(&self) -> &'static str {
        match self {
            Feature::Bytes(_) => "bytes",
            Feature::Floats(_) => "floats",
            Feature::Integers(_) => "integers",
        }
    }
}

/// The features of a message. One may have no list at all.
pub fn parse(payload: &[u8]) -> io::Result<BTreeMap<String, Option<Feature>>> {
    let example = Example::decode(payload).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))?;
    Ok(example.features.unwrap_or_default().named.into_iter().map(|(name, entry)| (name, entry.feature)).collect())
}
