#![no_main]

hdfref_fuzz::fuzz!(alone::fractal_heap);
