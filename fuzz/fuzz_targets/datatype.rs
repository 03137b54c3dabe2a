#![no_main]

hdfref_fuzz::fuzz!(parser::datatype);
