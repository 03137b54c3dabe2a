#![no_main]

hdfref_fuzz::fuzz!(repositories::icechunk_repository);
