#![no_main]

hdfref_fuzz::fuzz!(alone::fixed_array);
