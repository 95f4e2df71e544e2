//! Matrix factorisations, solvers and Fourier transforms.
