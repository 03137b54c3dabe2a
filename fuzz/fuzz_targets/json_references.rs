#![no_main]

hdfref_fuzz::fuzz!(references::json_references);
