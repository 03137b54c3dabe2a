/** Node's own modules, reached in a way that leaves bundlers nothing to resolve. */

const builtin = globalThis.process?.getBuiltinModule as typeof process.getBuiltinModule | undefined;

/** `undefined` in a browser. */
export const node = builtin && {
  fs: builtin("node:fs"),
  url: builtin("node:url"),
};
