#![no_main]

hdfref_fuzz::fuzz!(alone::unindexed);
