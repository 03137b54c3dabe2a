#![no_main]

hdfref_fuzz::fuzz!(alone::global_heap);
