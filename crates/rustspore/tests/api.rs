//! The public API, against values worked out by hand.

use rustspore::checkpoint::{self, Format};
use rustspore::data::{Dataset, Order, Sampling, Transform, Usage};
use rustspore::nn::{
    self, Activation, AvgPool2d, BatchNorm, Conv2d, Conv2dOptions, Dense, Dropout, Embedding, Flatten, LayerNorm,
    MaxPool2d, Members, Module, Parameter, Reduction, Sequential,
};
use rustspore::{DType, ErrorKind, Optimizer, Result, Tensor, grad, value_and_grad};

fn tensor(values: &[f32], shape: &[usize]) -> Tensor {
    Tensor::from_slice(values, shape).unwrap()
}

#[track_caller]
fn assert_close(actual: &Tensor, expected: &[f32]) {
    let actual = actual.to_vec::<f32>().unwrap();
    let is_close = actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4);
    assert!(is_close, "got {actual:?}, expected {expected:?}");
}

fn names(parameters: &[Parameter]) -> Vec<&str> {
    parameters.iter().map(|parameter| &*parameter.name).collect()
}

#[test]
fn gradients_of_inputs_and_weights_nest() -> Result<()> {
    let (x, w) = ([tensor(&[1., 2.], &[2])], [tensor(&[3., 5.], &[2])]);
    let (value, gradients) = value_and_grad(|x| x[0].square()?.mul(&w[0])?.sum(&[], false), &x, &w)?;
    assert_close(&value, &[23.]);
    assert_close(&gradients[0], &[6., 20.]);
    assert_close(&gradients[1], &[1., 4.]);
    assert_close(&grad(|x| Ok(grad(|x| x[0].pow(3), x)?.remove(0)), &x)?[0], &[6., 12.]);
    Ok(())
}

#[test]
fn layers_compute_their_formulas() -> Result<()> {
    let dense = Dense { weight: tensor(&[1., 2., 3., 4.], &[2, 2]), bias: Some(tensor(&[0.5, -9.], &[2])) };
    assert_close(&Sequential::new().then(dense).then(Activation::Relu).call(&tensor(&[1., 1.], &[1, 2]))?, &[3.5, 0.]);

    let image = tensor(&[1., 2., 3., 4.], &[1, 1, 2, 2]);
    let conv = Conv2d::new(1, 1, [2, 2], Conv2dOptions::default())?;
    conv.weight.assign(1)?;
    assert_close(&conv.call(&image)?, &[10., 6., 7., 4.]);
    assert_close(&MaxPool2d::new(2, 2).call(&image)?, &[4.]);
    assert_close(&AvgPool2d::new(2, 2).call(&image)?, &[2.5]);
    assert_eq!(Flatten.call(&image)?.shape(), [1, 4]);
    assert_close(&LayerNorm::new(&[2])?.call(&image)?, &[-1., 1., -1., 1.]);

    let embedding = Embedding { table: tensor(&[1., 2., 3., 4.], &[2, 2]) };
    assert_close(&embedding.call(&Tensor::from_slice(&[1, 0], &[2])?)?, &[3., 4., 1., 2.]);
    Ok(())
}

#[test]
fn activations_compute_their_formulas() -> Result<()> {
    let cases = [
        (Activation::Relu6, [0., 6.]),
        (Activation::LeakyRelu(0.2), [-0.2, 7.]),
        (Activation::Elu(1.0), [-0.63212, 7.]),
        (Activation::Gelu, [-0.15866, 7.]),
        (Activation::GeluTanh, [-0.15881, 7.]),
        (Activation::Silu, [-0.26894, 6.99362]),
        (Activation::Sigmoid, [0.26894, 0.99909]),
        (Activation::Tanh, [-0.76159, 1.]),
        (Activation::Softmax(0), [0.00034, 0.99966]),
        (Activation::LogSoftmax(0), [-8.00034, -0.00034]),
    ];
    for (activation, expected) in cases {
        assert_close(&activation.call(&tensor(&[-1., 7.], &[2]))?, &expected);
    }
    Ok(())
}

#[test]
fn the_train_flag_reaches_nested_layers() -> Result<()> {
    let norm = Sequential::new().then(Sequential::new().then(BatchNorm::new(1)?));
    let batch = tensor(&[1., 5.], &[2, 1]);
    assert_close(&norm.call(&batch)?, &[1., 5.]);
    norm.set_train(true);
    assert_close(&norm.call(&batch)?, &[-1., 1.]);
    assert_close(&norm.parameters()[0].tensor, &[0.3]);
    assert_close(&norm.parameters()[1].tensor, &[1.7]);

    let (dropout, ones) = (Sequential::new().then(Dropout::new(0.75)?), Tensor::ones(&[4000], DType::F32)?);
    dropout.set_train(true);
    let values = dropout.call(&ones)?.to_vec::<f32>()?;
    assert!(values.iter().all(|value| [0., 4.].contains(value)));
    assert!((800..1200).contains(&values.iter().filter(|&&value| value > 0.).count()));
    dropout.set_train(false);
    assert_close(&dropout.call(&ones)?, &[1.; 4000]);
    Ok(())
}

#[test]
fn parameters_have_mindspores_names_and_shared_ones_count_once() -> Result<()> {
    struct Tied(Embedding, Sequential);
    impl Module for Tied {
        fn forward(&self, ids: &Tensor) -> Result<Tensor> {
            self.1.forward(&self.0.forward(ids)?)
        }

        fn members<'a>(&'a self, members: &mut Members<'a>) {
            members.module("words", &self.0).module("head", &self.1);
        }
    }
    let words = Embedding::new(5, 3)?;
    let output = Dense { weight: words.table.clone(), bias: None };
    let net = Tied(words, Sequential::new().then(Dense::new(3, 3)?).then(BatchNorm::new(3)?).then(output));
    let trained = ["words.embedding_table", "head.0.weight", "head.0.bias", "head.1.gamma", "head.1.beta"];
    assert_eq!(names(&net.trainable_parameters()), trained);
    assert_eq!(names(&net.parameters())[3..5], ["head.1.moving_mean", "head.1.moving_variance"]);
    Ok(())
}

fn line(weight: f32) -> Dense {
    Dense { weight: tensor(&[weight], &[1, 1]), bias: None }
}

/// A step on the loss `weight²`.
fn descend(net: &Dense, optimizer: &Optimizer) -> Result<Tensor> {
    let (one, zero) = (tensor(&[1.], &[1, 1]), tensor(&[0.], &[1, 1]));
    optimizer.minimize(|| nn::mse_loss(&net.forward(&one)?, &zero, Reduction::Mean))
}

#[test]
fn optimizers_follow_their_formulas() -> Result<()> {
    type Make = fn(Vec<Parameter>) -> Result<Optimizer>;
    let cases: [(Make, f64, [f32; 2]); 4] = [
        (|weights| Optimizer::sgd(weights, 0.1), 0.0, [0.8, 0.64]),
        (|weights| Optimizer::sgd(weights, 0.1), 1.0, [0.7, 0.49]),
        (|weights| Optimizer::momentum(weights, 0.1, 0.9), 0.0, [0.8, 0.46]),
        (|weights| Optimizer::adam(weights, 0.1), 0.0, [0.9, 0.80041]),
    ];
    for (make, weight_decay, [first, second]) in cases {
        let net = line(1.);
        let mut optimizer = make(net.trainable_parameters())?;
        optimizer.weight_decay = weight_decay;
        assert_close(&descend(&net, &optimizer)?, &[1.]);
        assert_close(&descend(&net, &optimizer)?, &[first * first]);
        assert_close(&net.weight, &[second]);
    }
    Ok(())
}

#[test]
fn training_resumes_from_a_checkpoint() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    for path in ["state.ckpt", "state.safetensors"].map(|name| folder.path().join(name)) {
        let (net, resumed) = (line(1.), line(0.));
        let [optimizer, resumer] = [&net, &resumed].map(|net| Optimizer::adam(net.parameters(), 0.1).unwrap());
        descend(&net, &optimizer)?;
        nn::save_parameters(&[net.parameters(), optimizer.state()].concat(), &path)?;
        resumed.load(&path)?;
        nn::load_parameters(&resumer.state(), &path)?;
        descend(&resumed, &resumer)?;
        assert_close(&resumed.weight, &[0.80041]);
        let state = ["global_step", "beta1_power", "beta2_power", "moment1.weight", "moment2.weight"];
        assert_eq!(names(&resumer.state()), state);
    }
    Ok(())
}

#[test]
fn a_checkpoint_has_mindspores_bytes_and_loads_whole_or_not_at_all() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("line.ckpt");
    line(1.5).save(&path)?;
    let expected = b"\x0a\x1d\x0a\x06weight\x12\x13\x08\x01\x08\x01\x12\x07Float32\x1a\x04\x00\x00\xc0\x3f";
    assert_eq!(std::fs::read(&path).unwrap(), expected);
    assert_eq!(checkpoint::load(&path, Format::Ckpt, &mut |_| Ok(true))?.entries[0].0, "weight");

    let biased = Dense { bias: Some(tensor(&[0.], &[1])), ..line(7.) };
    assert!(biased.load(&path).unwrap_err().to_string().ends_with(r#"lacks the parameters ["bias"]"#));
    assert_close(&biased.weight, &[7.]);
    Ok(())
}

#[test]
fn the_mnist_pipeline_gives_scaled_batches() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes).unwrap();
    write("train-images-idx3-ubyte", &[0, 0, 8, 3, 0, 0, 0, 3, 0, 0, 0, 1, 0, 0, 0, 2, 0, 51, 102, 153, 204, 255]);
    write("train-labels-idx1-ubyte", &[0, 0, 8, 1, 0, 0, 0, 3, 7, 8, 9]);
    let data = Dataset::mnist(folder.path(), Usage::Train, Order::Sequential)?
        .map("image", [Transform::to_tensor(DType::F32)])?
        .batch(2, false)?;
    let batches: Vec<[Tensor; 2]> = data.epoch(0)?.tensors().collect::<Result<_>>()?;
    assert_eq!((data.size()?, batches.len(), batches[0][0].shape()), (2, 2, &[2, 1, 1, 2][..]));
    assert_close(&batches[0][0], &[0., 0.2, 0.4, 0.6]);
    assert_close(&batches[1][1], &[9.]);
    assert_close(&Transform::rescale(2., 1.).apply(&batches[1][1])?, &[19.]);
    Ok(())
}

#[test]
fn a_seed_fixes_the_order_of_each_epoch() -> Result<()> {
    rustspore::set_seed(1);
    let data = Dataset::from_tensors(&[("x", &Tensor::iota(40)?)], Sampling::default())?.batch(40, true)?;
    let order = |epoch| data.epoch(epoch)?.tensors::<1>().next().unwrap()?[0].to_vec::<i64>();
    let mut first = order(0)?;
    assert!(first == order(0)? && first != order(1)?);
    first.sort_unstable();
    assert_eq!(first, (0..40).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn bad_input_is_an_error_that_changes_nothing() -> Result<()> {
    let net = line(1.);
    assert!(net.call(&tensor(&[1., 2.], &[1, 2])).unwrap_err().to_string().starts_with("Dense: "));
    assert_eq!(Dense::new(0, 3).unwrap_err().kind(), ErrorKind::Value);
    assert_eq!(Dropout::new(1.5).unwrap_err().kind(), ErrorKind::Value);
    let grouped = Conv2dOptions { groups: 2, ..Default::default() };
    assert_eq!(Conv2d::new(3, 4, [1, 1], grouped).unwrap_err().kind(), ErrorKind::Value);
    assert_eq!(Optimizer::sgd(net.parameters(), f64::NAN).unwrap_err().kind(), ErrorKind::Value);
    assert_eq!(net.load("no such file.ckpt").unwrap_err().kind(), ErrorKind::Io);

    let optimizer = Optimizer::adam(net.parameters(), 0.1)?;
    assert_eq!(optimizer.step(&[]).unwrap_err().kind(), ErrorKind::Value);
    let (input, label) = (tensor(&[1.], &[1, 1]), Tensor::from_slice(&[5], &[1])?);
    let failure = optimizer.minimize(|| nn::cross_entropy(&net.forward(&input)?, &label, Default::default()));
    assert_eq!(failure.unwrap_err().kind(), ErrorKind::Bounds);
    assert_close(&net.weight, &[1.]);
    assert_close(&optimizer.state()[0].tensor, &[0.]);
    Ok(())
}
