#![no_main]

hdfref_fuzz::fuzz!(formats::eos5);
