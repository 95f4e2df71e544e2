//! Exporting, loading and running models without Python.

use rustspore::export::{self, Input, Model};
use rustspore::nn::{Activation, Dense, Module, Sequential};
use rustspore::{DType, Result, Tensor};

const RECORDED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/export/recorded");

#[test]
fn runs_a_loop_that_mindspore_exported() -> Result<()> {
    let model = Model::load(format!("{RECORDED}/collatz.mindir"), None)?;
    assert_eq!(model.run(&[Tensor::scalar(27, DType::I32)])?[0].to_vec::<i32>()?, [111]);
    Ok(())
}

#[test]
fn an_exported_network_runs_at_any_batch_size() -> Result<()> {
    let net = Sequential::new().then(Dense::new(3, 4)?).then(Activation::Tanh).then(Dense::new(4, 2)?);
    let (folder, x) = (tempfile::tempdir().unwrap(), Tensor::from_slice(&[1f32, -2., 3., 0.5, 0., -1.], &[2, 3])?);
    let input = Input::like(&Tensor::zeros(&[7, 3], DType::F32)?).with_free_axis(0, "batch")?;
    assert!(export::to_onnx(&net, input.clone(), folder.path().join("net.onnx"))?.is_file());

    let model = Model::load(export::to_mindir(&net, input, folder.path().join("net.mindir"))?, None)?;
    let difference = model.run(std::slice::from_ref(&x))?[0].sub(net.call(&x)?)?.abs()?.amax(&[], false)?;
    assert!(difference.item()?.to_f64() < 1e-6);
    assert!(model.run(&[x.t()?]).is_err());
    Ok(())
}
