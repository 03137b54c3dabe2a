#![no_main]

hdfref_fuzz::fuzz!(alone::extensible_array);
