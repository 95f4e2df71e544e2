//! Writing event files.

use std::path::PathBuf;

use pyo3::prelude::*;
use rustspore_core::runtime;
use rustspore_formats::summary::{self, Summary};

use crate::bind::bind;
use crate::convert::{argument, from_python};
use crate::errors::Outcome;

/// A tuple of a plugin's name, a tag and a value.
type Tagged = (String, Summary);

fn tagged(object: &Bound<'_, PyAny>) -> Outcome<Option<Tagged>> {
    let (plugin, value) = (argument::<String>("", "plugin", &object.get_item(0)?)?, object.get_item(2)?);
    let tensor = || argument("", "value", &value);
    let summary = match &*plugin {
        "scalar" => Summary::Scalar(tensor()?),
        "histogram" => Summary::Histogram(tensor()?),
        "image" => Summary::Image(tensor()?),
        "tensor" => Summary::Tensor(tensor()?),
        _ => Summary::Text(argument("", "value", &value)?),
    };
    Ok(Some((argument("", "name", &object.get_item(1)?)?, summary)))
}

from_python! {
    Tagged, "tuple[str, str, Tensor | str]", |object| tagged(object);
}

bind! {
    mod summaries;
    check as "summary"(value: Tagged) => value.1.check(&value.0);
    append as "record"(path: PathBuf, step: i64, values: Vec<Tagged>, max_file_size: Option<u64>) =>
        runtime::blocking(usize::MAX, || summary::append(&path, step, &values, max_file_size));
}
