#![no_main]

hdfref_fuzz::fuzz!(updating::recipe);
