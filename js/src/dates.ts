/** Numbers as dates, in the calendars of the CF conventions. */

import { load } from "./engine.js";
import * as wasm from "./wasm_files.js";

/**
 * Each of `numbers` as `2000-02-30 12:00:00` in UTC, or `null` where it is no date. It gives nothing
 * unless `units`, such as `days since 2000-01-01`, and `calendar` have one clear meaning.
 */
export async function dates(
  numbers: ArrayLike<number> | ArrayLike<bigint>,
  units: string,
  calendar = "",
): Promise<(string | null)[] | undefined> {
  await load(wasm, new URL("./wasm_files_bg.wasm", import.meta.url));
  const isWhole = typeof numbers[0] === "bigint";
  const { buffer } = isWhole
    ? BigInt64Array.from(numbers as ArrayLike<bigint>)
    : Float64Array.from(numbers as ArrayLike<number>);
  const found = wasm.dates(new Uint8Array(buffer), isWhole, units, calendar);
  // No date lies beyond 64 bits with a sign.
  return found?.map((date, at) => (isWhole && (numbers[at] as bigint) >= 2n ** 63n ? null : date));
}
