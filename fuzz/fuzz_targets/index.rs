#![no_main]

hdfref_fuzz::fuzz!(reading::index);
