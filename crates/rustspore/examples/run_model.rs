//! Runs a MindIR model, with no Python, on the tensors of a checkpoint, and prints the results.
//!
//! In Python: `export(net, x, file_name="net", file_format="MINDIR")` and `save_checkpoint({"x": x}, "inputs")`.
//! Then: `cargo run --release --example run_model -- net.mindir inputs.ckpt`

use std::path::Path;
use std::process::ExitCode;

use rustspore::Result;
use rustspore::checkpoint::{self, Format, Item};
use rustspore::export::Model;

fn run(model: &Path, inputs: &Path) -> Result<()> {
    let entries = checkpoint::load(inputs, Format::of(inputs), &mut |_| Ok(true))?.entries;
    let tensors = entries.into_iter().filter_map(|(_, item)| if let Item::Tensor(x) = item { Some(x) } else { None });
    for output in Model::load(model, None)?.run(&Vec::from_iter(tensors))? {
        println!("{output}");
    }
    Ok(())
}

fn main() -> ExitCode {
    let arguments = Vec::from_iter(std::env::args_os().skip(1));
    let [model, inputs] = &arguments[..] else {
        eprintln!("usage: run_model MODEL.mindir INPUTS.ckpt");
        return ExitCode::FAILURE;
    };
    run(model.as_ref(), inputs.as_ref()).map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
