/** Opens the files that a reference set names, as reads come to need them. */

import type { Bindings } from "./engine.js";
import { inFile } from "./error.js";
import { LocalReader } from "./local.js";
import { mapPooled } from "./pool.js";
import type { Reader } from "./reader.js";
import { openOne } from "./sources.js";
import type { OpenOptions } from "./types.js";

/**
 * Readers for those of `locations` that were not given. They are new for each read, so that each
 * sees its files as they are then.
 */
export function openMembers(
  bindings: Bindings,
  set: Reader,
  locations: string[],
  options: OpenOptions,
): Promise<Reader[]> {
  return mapPooled(locations, async (location) => {
    const origin = originOf(location);
    const isLocal = !/^(?!file:)[a-z][a-z0-9+.-]+:\/\//i.test(location);
    if (isLocal && !(set instanceof LocalReader)) {
      const text = "only a set that is opened by its path may name local files";
      throw inFile("PermissionDenied", location, `${text}; pass this one in \`related\``);
    }
    // The user's `fetch` may add secrets. They are for the set's own server, if it has one.
    const { fetch, ...withoutFetch } = options;
    const home = originOf(set.name);
    return openOne(
      bindings,
      location,
      location,
      0,
      !home || home === origin ? options : withoutFetch,
    );
  });
}

function originOf(location: string): string | undefined {
  return /^https?:/i.test(location) && URL.canParse(location)
    ? new URL(location).origin
    : undefined;
}
