#![no_main]

hdfref_fuzz::fuzz!(packing::pack);
