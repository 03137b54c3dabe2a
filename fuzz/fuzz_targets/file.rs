#![no_main]

hdfref_fuzz::fuzz!(reading::file);
