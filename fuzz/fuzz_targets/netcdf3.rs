#![no_main]

hdfref_fuzz::fuzz!(reading::netcdf3);
