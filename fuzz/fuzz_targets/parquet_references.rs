#![no_main]

hdfref_fuzz::fuzz!(references::parquet_references);
