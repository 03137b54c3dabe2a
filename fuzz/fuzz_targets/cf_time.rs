#![no_main]

hdfref_fuzz::fuzz!(combining::cf_time);
