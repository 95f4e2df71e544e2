//! Triangles, diagonals and one-hot rows.
