//! Times the MLP and LeNet-5 steps of `benchmarks/` through the Rust API, and a large product beside the CPU's peak.

use std::hint::black_box;
use std::time::{Duration, Instant};

use pulp::{Arch, Simd, WithSimd};
use rustspore::nn::{
    self, Activation, Classes, Conv2d, Conv2dOptions, Dense, Flatten, MaxPool2d, Module, Padding, Sequential,
};
use rustspore::{Optimizer, Result, Tensor, runtime};

fn seconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64())
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Values between -1 and 1 without a short period.
fn data(shape: &[usize]) -> Result<Tensor> {
    Tensor::from_slice(&(0..shape.iter().product()).map(|i: usize| (i as f32).sin()).collect::<Vec<_>>(), shape)
}

fn dense_layers(net: Sequential, [inputs, first, second]: [usize; 3]) -> Result<Sequential> {
    let net = net.then(Dense::new(inputs, first)?).then(Activation::Relu);
    Ok(net.then(Dense::new(first, second)?).then(Activation::Relu).then(Dense::new(second, 10)?))
}

fn lenet() -> Result<Sequential> {
    let (mut net, options) =
        (Sequential::new(), Conv2dOptions { padding: Padding::VALID, has_bias: true, ..Default::default() });
    for (inputs, outputs) in [(1, 6), (6, 16)] {
        net =
            net.then(Conv2d::new(inputs, outputs, [5, 5], options)?).then(Activation::Relu).then(MaxPool2d::new(2, 2));
    }
    dense_layers(net.then(Flatten), [400, 120, 84])
}

fn time_steps(name: &str, net: &Sequential, optimizer: &Optimizer, shape: &[usize]) -> Result<()> {
    let (x, labels) = (data(shape)?, Tensor::iota(shape[0])?.remainder(10)?);
    let step =
        || optimizer.minimize(|| nn::cross_entropy(&net.forward(&x)?, &labels, Classes::default()))?.item().map(drop);
    let (start, mut times) = (Instant::now(), Vec::new());
    while start.elapsed() < Duration::from_secs(1) {
        times.push(seconds(step)?);
    }
    println!("| {name} step | {:.3} ms |", 1e3 * median(times));
    Ok(())
}

/// Independent chains of multiply-adds in registers. Gives the number of operations.
struct MultiplyAdds;

impl WithSimd for MultiplyAdds {
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> usize {
        const CHAINS: usize = 12;
        const ROUNDS: usize = 25_000_000;
        let (factor, term) = (simd.splat_f32s(black_box(0.99)), simd.splat_f32s(black_box(0.37)));
        let mut chains = black_box([term; CHAINS]);
        for _ in 0..ROUNDS {
            for chain in &mut chains {
                *chain = simd.mul_add_e_f32s(*chain, factor, term);
            }
        }
        black_box(chains);
        2 * ROUNDS * CHAINS * S::F32_LANES
    }
}

fn peak_rate() -> f64 {
    let start = Instant::now();
    let operations: usize = std::thread::scope(|scope| {
        let threads: Vec<_> =
            (0..runtime::thread_count()).map(|_| scope.spawn(|| Arch::new().dispatch(MultiplyAdds))).collect();
        threads.into_iter().map(|thread| thread.join().expect("the loop does not panic")).sum()
    });
    operations as f64 / start.elapsed().as_secs_f64()
}

fn main() -> Result<()> {
    println!("\n| From Rust | |\n| --- | --- |");
    let mlp = dense_layers(Sequential::new(), [784, 384, 384])?;
    time_steps("MLP", &mlp, &Optimizer::adam(mlp.trainable_parameters(), 1e-4)?, &[64, 784])?;
    let lenet = lenet()?;
    time_steps("LeNet-5", &lenet, &Optimizer::momentum(lenet.trainable_parameters(), 1e-3, 0.9)?, &[64, 1, 32, 32])?;

    const SIDE: usize = 2048;
    let (matrix, mut peaks, mut rates) = (data(&[SIDE, SIDE])?, Vec::new(), Vec::new());
    // Shared memory is never kept in packed form, so each product pays for its own packing.
    let _alias = matrix.share()?;
    for _ in 0..15 {
        peaks.push(peak_rate());
        rates.push(2.0 * SIDE.pow(3) as f64 / seconds(|| matrix.matmul(&matrix).map(drop))?);
    }
    let (peak, rate) = (median(peaks) / 1e9, median(rates) / 1e9);
    println!("| Multiply-add peak | {peak:.0} GFLOP/s |");
    println!("| {SIDE}³ product | {rate:.0} GFLOP/s, {:.0}% of the peak |", 100.0 * rate / peak);
    Ok(())
}
