//! The schema and the pages of a file.

use rustspore_core::{DType, Shape};
use serde_json::{Value as Json, json};

use crate::files::{Fault, require};
use crate::store::{Opened, Store};

/// Each row is preceded by its length, and so is the header.
pub(super) const LENGTH_BYTES: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Numbers(DType),
    Text,
    Bytes,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub kind: Kind,
    /// That of an array. One length may be left for each row to tell.
    pub shape: Option<Vec<Option<usize>>>,
    /// Its place among the fields in blob pages, if it is one of those.
    pub(super) blob: Option<usize>,
}

impl Field {
    /// The shape of an array of `size` numbers, if the field can hold such.
    pub fn shape_for(&self, size: usize) -> Option<Shape> {
        let lengths = self.shape.as_deref().unwrap_or_default();
        let known = lengths.iter().flatten().try_fold(1usize, |product, &len| product.checked_mul(len))?;
        let shape: Shape = lengths.iter().map(|len| len.unwrap_or(size / known.max(1))).collect();
        (shape.iter().try_fold(1usize, |product, &len| product.checked_mul(len)) == Some(size)).then_some(shape)
    }

    pub fn description(&self) -> String {
        let lengths = self.shape.iter().flatten().map(|len| len.map_or(-1, |len| len as isize));
        match self.kind {
            Kind::Numbers(dtype) => format!("{dtype} of shape {:?}", lengths.collect::<Vec<_>>()),
            Kind::Text => "a string".into(),
            Kind::Bytes => "bytes".into(),
        }
    }
}

#[derive(Clone)]
pub(super) struct Page {
    pub(super) id: u64,
    pub(super) is_blob: bool,
    /// Its number among the pages of its kind. That of a blob page is its group's.
    pub(super) number: u64,
    pub(super) len: u64,
    /// The first row of a blob page, and the one after its last.
    pub(super) rows: [u64; 2],
    /// The groups of a raw page, each with its offset.
    pub(super) groups: Vec<[u64; 2]>,
}

pub(super) struct Header {
    /// All of it, so that what is not understood here survives an append.
    pub(super) json: Json,
    pub(super) header_size: u64,
    pub(super) page_size: u64,
    /// Sorted by name.
    pub(super) fields: Vec<Field>,
    pub(super) blobs: usize,
    pub(super) pages: Vec<Page>,
    /// Whether arrays of integers are stored in as few bytes as each number needs.
    pub(super) narrows: bool,
}

fn number(json: &Json, key: &str) -> Result<u64, Fault> {
    // No real size or count comes near the bound, and below it sums and products cannot overflow.
    let number = json[key].as_u64().filter(|&number| number < 1 << 31 || (key.ends_with("row_id") && number < 1 << 48));
    number.ok_or_else(|| Fault::Corrupt(format!("its header has no valid '{key}'")))
}

fn items(json: &Json) -> impl Iterator<Item = &Json> {
    json.as_array().into_iter().flatten()
}

fn field(name: &str, json: &Json, blobs: &[&Json]) -> Result<Field, Fault> {
    let kind = match json["type"].as_str().unwrap_or_default() {
        "int32" => Kind::Numbers(DType::I32),
        "int64" => Kind::Numbers(DType::I64),
        "float32" => Kind::Numbers(DType::F32),
        "float64" => Kind::Numbers(DType::F64),
        "string" => Kind::Text,
        "bytes" => Kind::Bytes,
        other => return Err(Fault::Corrupt(format!("field '{name}' has the unknown type '{other}'"))),
    };
    let shape = json.get("shape").map(|shape| items(shape).map(|len| len.as_u64().map(|len| len as usize)).collect());
    Ok(Field { name: name.into(), kind, shape, blob: blobs.iter().position(|blob| blob.as_str() == Some(name)) })
}

fn page(json: &Json) -> Result<Page, Fault> {
    let group = |group| Ok([number(group, "id")?, number(group, "offset")?]);
    Ok(Page {
        id: number(json, "page_id")?,
        is_blob: json["page_type"] == "BLOB_DATA",
        number: number(json, "page_type_id")?,
        len: number(json, "page_size")?,
        rows: [number(json, "start_row_id")?, number(json, "end_row_id")?],
        groups: items(&json["row_group_ids"]).map(group).collect::<Result<_, Fault>>()?,
    })
}

impl Header {
    pub(super) fn read(store: &Store) -> Result<Header, Fault> {
        let (mut opened, mut bytes, size) = (Opened::default(), Vec::new(), store.len()?);
        require!(size >= LENGTH_BYTES, "it has only {size} bytes");
        opened.append(store, 0..LENGTH_BYTES, &mut bytes)?;
        let len = u64::from_le_bytes(bytes.as_chunks().0[0]);
        require!(len <= (size - LENGTH_BYTES).min(128 << 20), "it starts with no header");
        bytes.clear();
        opened.append(store, LENGTH_BYTES..LENGTH_BYTES + len, &mut bytes)?;
        Header::parse(&bytes)
    }

    pub(super) fn parse(text: &[u8]) -> Result<Header, Fault> {
        let json: Json =
            serde_json::from_slice(text).map_err(|error| Fault::Corrupt(format!("its header: {error}")))?;
        let version = json["version"].as_str().unwrap_or_default();
        require!(["2.0", "3.0"].contains(&version), "its version is '{version}', and not 2.0 or 3.0");
        let schema = &json["schema"][0];
        let blobs: Vec<_> = items(&schema["blob_fields"]).collect();
        let fields = schema["schema"].as_object().into_iter().flatten().map(|(name, json)| field(name, json, &blobs));
        let mut fields = fields.collect::<Result<Vec<_>, _>>()?;
        require!(!fields.is_empty(), "it has no schema");
        fields.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Header {
            header_size: number(&json, "header_size")?,
            page_size: number(&json, "page_size")?,
            fields,
            blobs: blobs.len(),
            pages: items(&json["page"]).map(page).collect::<Result<_, _>>()?,
            narrows: version == "3.0",
            json,
        })
    }

    pub(super) fn start_of(&self, page: &Page) -> u64 {
        self.header_size + page.id * self.page_size
    }

    /// The header as it is stored, with its length in front.
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let page = |page: &Page| {
            let groups: Vec<_> = page.groups.iter().map(|[id, offset]| json!({"id": id, "offset": offset})).collect();
            json!({
                "page_id": page.id,
                "page_type": if page.is_blob { "BLOB_DATA" } else { "RAW_DATA" },
                "page_type_id": page.number,
                "page_size": page.len,
                "start_row_id": page.rows[0],
                "end_row_id": page.rows[1],
                "row_group_ids": groups,
                "shard_id": self.json["shard_id"],
            })
        };
        let mut json = self.json.clone();
        json["page"] = if self.pages.is_empty() { Json::Null } else { self.pages.iter().map(page).collect() };
        let text = json.to_string();
        [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat()
    }
}
