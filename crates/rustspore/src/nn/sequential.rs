//! Modules in a row.

use super::{Members, Module};
use crate::{Result, Tensor};

/// Passes its input through each of its modules in turn. They are named by their positions: `0.weight`.
#[derive(Default)]
pub struct Sequential {
    /// The modules, first to last.
    pub modules: Vec<Box<dyn Module>>,
}

impl Sequential {
    /// A sequence with no modules yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `module` at the end.
    #[must_use]
    pub fn then(mut self, module: impl Module + 'static) -> Self {
        self.modules.push(Box::new(module));
        self
    }
}

impl Module for Sequential {
    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        self.modules.iter().try_fold(input.clone(), |x, module| module.forward(&x))
    }

    fn members<'a>(&'a self, members: &mut Members<'a>) {
        for (position, module) in self.modules.iter().enumerate() {
            members.module(&position.to_string(), module);
        }
    }
}
