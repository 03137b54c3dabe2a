#![no_main]

hdfref_fuzz::fuzz!(formats::dmrpp);
