#![no_main]

hdfref_fuzz::fuzz!(codec::filters);
