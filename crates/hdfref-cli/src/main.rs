//! The `hdfref` command.

fn main() {}
