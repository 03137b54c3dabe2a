#![no_main]

hdfref_fuzz::fuzz!(alone::local_heap);
