#![no_main]

hdfref_fuzz::fuzz!(combining::combine);
