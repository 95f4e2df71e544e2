//! The arithmetic of neural networks that is composed of ops: activations, losses, initializers and optimizers.
