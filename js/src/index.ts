/** Read, index and combine HDF5 and NetCDF files in browsers, workers and Node. */

export { dates } from "./dates.js";
export { locateWasm } from "./engine.js";
export { type ErrorKind, HdfrefError, type Problem } from "./error.js";
export { open } from "./file.js";
export { combine, index } from "./references.js";
export type * from "./types.js";
