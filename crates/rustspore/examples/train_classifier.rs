//! Trains a small convolutional network on a folder of MNIST-format files, saves it, loads it into a new network
//! and predicts with that. It is the network of `examples/train_classifier.py`, and each loads the other's file.
//!
//! `cargo run --release --example train_classifier -- FOLDER [CHECKPOINT]`

use std::process::ExitCode;
use std::time::Instant;

use rustspore::data::{Dataset, Order, Transform, Usage};
use rustspore::nn::{self, Activation, BatchNorm, Classes, Conv2d, Conv2dOptions, Dense, Flatten, Module, Sequential};
use rustspore::{DType, Optimizer, Result};

const EPOCHS: usize = 2;
const FIRST_RATE: f64 = 0.01;

fn mnist(folder: &str, usage: Usage, order: Order, batch_size: usize) -> Result<Dataset> {
    Dataset::mnist(folder, usage, order)?
        .map("image", [Transform::to_tensor(DType::F32)])?
        .map("label", [Transform::cast(DType::I32)])?
        .batch(batch_size, false)
}

fn network() -> Result<Sequential> {
    let halving = Conv2dOptions { stride: [2, 2], ..Default::default() };
    Ok(Sequential::new()
        .then(Conv2d::new(1, 16, [5, 5], halving)?)
        .then(BatchNorm::new(16)?)
        .then(Activation::Relu)
        .then(Conv2d::new(16, 32, [3, 3], halving)?)
        .then(BatchNorm::new(32)?)
        .then(Activation::Relu)
        .then(Flatten)
        .then(Dense::new(32 * 7 * 7, 10)?))
}

fn train(net: &impl Module, data: &Dataset) -> Result<()> {
    let mut optimizer = Optimizer::adam(net.trainable_parameters(), FIRST_RATE)?;
    let batches = data.size()?;
    net.set_train(true);
    for epoch in 0..EPOCHS {
        let (start, mut total) = (Instant::now(), 0.0);
        for (step, batch) in (epoch * batches..).zip(data.epoch(epoch as u64)?.tensors()) {
            let [images, labels] = batch?;
            optimizer.learning_rate = FIRST_RATE * (1.0 - step as f64 / (EPOCHS * batches) as f64);
            let loss = optimizer.minimize(|| nn::cross_entropy(&net.forward(&images)?, &labels, Classes::default()))?;
            total += loss.item()?.to_f64();
        }
        println!("epoch {}/{EPOCHS}: loss {:.4} ({:.2?})", epoch + 1, total / batches as f64, start.elapsed());
    }
    net.set_train(false);
    Ok(())
}

/// The predicted and the true label of each image.
fn predict(net: &impl Module, data: &Dataset) -> Result<(Vec<i32>, Vec<i32>)> {
    let (mut predicted, mut expected) = (Vec::new(), Vec::new());
    for batch in data.epoch(0)?.tensors() {
        let [images, labels] = batch?;
        predicted.extend(net.call(&images)?.argmax(Some(1), false)?.to_vec::<i32>()?);
        expected.extend(labels.to_vec::<i32>()?);
    }
    Ok((predicted, expected))
}

fn run(folder: &str, checkpoint: &str) -> Result<()> {
    rustspore::set_seed(0);
    let training = mnist(folder, Usage::Train, Order::Shuffled, 64)?;
    let test = mnist(folder, Usage::Test, Order::Sequential, 250)?;
    let net = network()?;
    train(&net, &training)?;

    net.save(checkpoint)?;
    let restored = network()?;
    restored.load(checkpoint)?;
    println!("saved and reloaded {checkpoint}");

    let (predicted, labels) = predict(&restored, &test)?;
    let right = predicted.iter().zip(&labels).filter(|(a, b)| a == b).count();
    println!("test accuracy: {:.2}%", 100.0 * right as f64 / labels.len() as f64);
    let shown = labels.len().min(12);
    println!("predicted: {:?}\nlabels:    {:?}", &predicted[..shown], &labels[..shown]);
    Ok(())
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match &arguments[..] {
        [folder] => run(folder, "classifier.ckpt").map_err(|error| error.to_string()),
        [folder, checkpoint] => run(folder, checkpoint).map_err(|error| error.to_string()),
        _ => Err("usage: train_classifier FOLDER [CHECKPOINT]; FOLDER holds MNIST-format files, plain or .gz".into()),
    };
    outcome.inspect_err(|message| eprintln!("{message}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
