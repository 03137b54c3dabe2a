/** The limits that guard against damaged files, as numbers. */

import { HdfrefError } from "./error.js";
import type { Limits } from "./types.js";

export const LIMITS = [
  "maxAttributeSize",
  "maxChunkSize",
  "maxDepth",
  "maxObjects",
  "maxRank",
  "maxWork",
] as const;

/** Those that `options` set, by name. */
export function limitsOf(options: Limits): Map<string, bigint> {
  const given = LIMITS.filter((name) => options[name] != null);
  return new Map(given.map((name) => [name, numberOf(name, String(options[name]))]));
}

function numberOf(name: string, text: string): bigint {
  const [, digits, prefix = "", binary] =
    /^(\d+(?:\.\d+)?) *(?:([KMGT])(i)?)?B?$/i.exec(text) ?? [];
  if (digits === undefined) {
    throw new HdfrefError("InvalidInput", `${name}: "${text}" is no number, or size such as 2GiB`);
  }
  const unit = (binary ? 1024 : 1000) ** " KMGT".indexOf(prefix.toUpperCase());
  return BigInt(Math.min(Math.floor(Number(digits) * unit), Number.MAX_SAFE_INTEGER));
}
