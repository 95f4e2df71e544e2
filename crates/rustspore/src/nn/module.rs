//! The trait of all networks, and their named parameters.

use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rustspore_core::ensure;

use crate::checkpoint::{self, Format};
use crate::{Result, Tensor, capture};

/// A tensor of a network or an optimizer, under its name in checkpoints.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// The path to the tensor, such as `encoder.0.weight`.
    pub name: String,
    /// The very tensor that the owner uses, so [`Tensor::assign`] changes the owner.
    pub tensor: Tensor,
    /// Whether gradients train it.
    pub is_trainable: bool,
}

/// Whether a module is training. It starts unset, and [`Module::set_train`] changes it.
#[derive(Debug, Default)]
pub struct TrainFlag(AtomicBool);

impl TrainFlag {
    /// Whether the module is training.
    pub fn is_set(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// Collects what a [`Module`] is made of.
#[derive(Default)]
pub struct Members<'a> {
    prefix: String,
    parameters: Vec<Parameter>,
    flags: Vec<&'a TrainFlag>,
}

impl<'a> Members<'a> {
    fn of(module: &'a (impl Module + ?Sized)) -> Self {
        let mut members = Members::default();
        module.members(&mut members);
        members
    }

    fn add(&mut self, name: &str, tensor: &Tensor, is_trainable: bool) -> &mut Self {
        self.parameters.push(Parameter {
            name: format!("{}{name}", self.prefix),
            tensor: tensor.clone(),
            is_trainable,
        });
        self
    }

    /// A tensor that is trained and saved.
    pub fn weight(&mut self, name: &str, tensor: &Tensor) -> &mut Self {
        self.add(name, tensor, true)
    }

    /// A tensor that is saved but not trained, such as a moving mean.
    pub fn state(&mut self, name: &str, tensor: &Tensor) -> &mut Self {
        self.add(name, tensor, false)
    }

    /// A module, whose parameters' names get `name` and a dot before them.
    pub fn module(&mut self, name: &str, module: &'a dyn Module) -> &mut Self {
        let outer = self.prefix.len();
        self.prefix.extend([name, "."]);
        module.members(self);
        self.prefix.truncate(outer);
        self
    }

    /// The flag of a module that behaves differently in training.
    pub fn train_flag(&mut self, flag: &'a TrainFlag) -> &mut Self {
        self.flags.push(flag);
        self
    }
}

/// A layer or a network: MindSpore's `Cell`.
///
/// ```
/// use rustspore::nn::{Dense, Members, Module};
/// use rustspore::{Result, Tensor};
///
/// struct Residual {
///     inner: Dense,
/// }
///
/// impl Module for Residual {
///     fn forward(&self, input: &Tensor) -> Result<Tensor> {
///         self.inner.forward(input)?.relu()?.add(input)
///     }
///
///     fn members<'a>(&'a self, members: &mut Members<'a>) {
///         members.module("inner", &self.inner);
///     }
/// }
///
/// let block = Residual { inner: Dense::new(4, 4)? };
/// assert_eq!(block.parameters()[0].name, "inner.weight");
/// # Ok::<(), rustspore::Error>(())
/// ```
pub trait Module: Send + Sync {
    /// Computes the output.
    fn forward(&self, input: &Tensor) -> Result<Tensor>;

    /// Lists the module's own tensors, modules and train flag. What it leaves out is neither trained nor saved.
    fn members<'a>(&'a self, members: &mut Members<'a>);

    /// [`forward`](Module::forward), with all of its ops fused into one plan.
    fn call(&self, input: &Tensor) -> Result<Tensor> {
        capture::scope(|| self.forward(input))
    }

    /// Each distinct tensor of this module and those within it. A shared one has the first of its names.
    fn parameters(&self) -> Vec<Parameter> {
        let (mut parameters, mut seen) = (Members::of(self).parameters, HashSet::new());
        parameters.retain(|parameter| seen.insert(parameter.tensor.id()));
        parameters
    }

    /// The parameters that an optimizer should update.
    fn trainable_parameters(&self) -> Vec<Parameter> {
        self.parameters().into_iter().filter(|parameter| parameter.is_trainable).collect()
    }

    /// Puts this module and those within it in training or, as they start, in evaluation.
    fn set_train(&self, is_training: bool) {
        Members::of(self).flags.iter().for_each(|flag| flag.0.store(is_training, Relaxed));
    }

    /// Calls [`save_parameters`] with all parameters.
    fn save(&self, path: impl AsRef<Path>) -> Result<()>
    where
        Self: Sized,
    {
        save_parameters(&self.parameters(), path)
    }

    /// Calls [`load_parameters`] with all parameters.
    fn load(&self, path: impl AsRef<Path>) -> Result<()>
    where
        Self: Sized,
    {
        load_parameters(&self.parameters(), path)
    }
}

impl<M: Module + ?Sized> Module for Box<M> {
    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        (**self).forward(input)
    }

    fn members<'a>(&'a self, members: &mut Members<'a>) {
        (**self).members(members);
    }
}

/// Writes a checkpoint: safetensors if `path` has that extension, and otherwise MindSpore's `.ckpt`. A failure
/// leaves an earlier file as it was.
pub fn save_parameters(parameters: &[Parameter], path: impl AsRef<Path>) -> Result<()> {
    let entries: Vec<_> = parameters.iter().map(|given| (given.name.clone(), given.tensor.clone().into())).collect();
    checkpoint::save(&path, &entries, Format::of(path.as_ref()), false)
}

/// Gives each of `parameters` its value from a checkpoint, which may hold more. If one is missing or does not fit,
/// none is changed. To load only some, or under a prefix, use [`checkpoint::restore`].
pub fn load_parameters(parameters: &[Parameter], path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    let mut missing: HashSet<&str> = parameters.iter().map(|parameter| &*parameter.name).collect();
    let entries = checkpoint::load(path, Format::of(path), &mut |name| Ok(missing.contains(name)))?.entries;
    for (name, _) in entries.iter().filter(|(_, item)| matches!(item, checkpoint::Item::Tensor(_))) {
        missing.remove(&**name);
    }
    let missing: Vec<_> = parameters.iter().map(|given| &*given.name).filter(|name| missing.contains(name)).collect();
    ensure!(missing.is_empty(), Value, "'{}' lacks the parameters {missing:?}", path.display());
    let targets: Vec<_> = parameters.iter().map(|given| (given.name.clone(), given.tensor.clone())).collect();
    checkpoint::restore(&targets, &entries, false).map(drop)
}
