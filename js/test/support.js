/** Files and servers for the tests. */

import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

export const PACKAGE = fileURLToPath(new URL("..", import.meta.url));

export const testdata = (name) => path.join(PACKAGE, "../testdata", name);

export const DAYS = [1, 2, 3, 4].map((day) => testdata(`samples/days/day_${day}.nc`));

/** A folder outside the checkout that lasts as long as the test. */
export function scratch(t) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "hdfref-"));
  t.after(() => fs.rmSync(folder, { recursive: true }));
  return folder;
}

/** The origin of a server on loopback that lasts as long as the test. */
export async function serve(t, handler) {
  const server = http.createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Writes each of `parts`, an offset and its bytes, and leaves holes between them. */
export function writeSparse(file, parts) {
  const descriptor = fs.openSync(file, "w");
  for (const [offset, bytes] of parts) fs.writeSync(descriptor, bytes, 0, bytes.length, offset);
  fs.closeSync(descriptor);
}

/** Where the values start in a file made with `netcdf3`. */
export const DATA_START = 1024;

/** The header of a 64-bit offset NetCDF-3 file with one variable of bytes and text attributes. */
export function netcdf3(name, dimensions, attributes = {}) {
  const word = (value) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const text = (value) => {
    const bytes = Buffer.from(value);
    return [word(bytes.length), bytes, Buffer.alloc(-bytes.length & 3)];
  };
  const list = (tag, items) => [word(items.length ? tag : 0), word(items.length), items];
  const [BYTE, CHAR, DIMENSIONS, VARIABLES, ATTRIBUTES] = [1, 2, 10, 11, 12];
  const lengths = Object.values(dimensions);
  const size = Math.min(
    lengths.reduce((a, b) => a * b),
    2 ** 32 - 1,
  );
  const variable = [
    [text(name), word(lengths.length), lengths.map((_, id) => word(id))],
    list(
      ATTRIBUTES,
      Object.entries(attributes).map(([key, it]) => [text(key), word(CHAR), text(it)]),
    ),
    [word(BYTE), word(size), word(0), word(DATA_START)],
  ];
  const header = [
    [Buffer.from("CDF\x02"), word(0)],
    list(
      DIMENSIONS,
      Object.entries(dimensions).map(([key, length]) => [text(key), word(length)]),
    ),
    list(ATTRIBUTES, []),
    list(VARIABLES, [variable]),
  ];
  return Buffer.concat(header.flat(Infinity), DATA_START);
}

/** Writes a 5 GiB file whose variable `big` is zero, but for a last row that ends in 1, 2, 3, 4. */
export function writeHuge(folder) {
  const file = path.join(folder, "huge.nc");
  const end = DATA_START + 5 * 2 ** 30;
  const header = netcdf3("big", { t: 5 * 2 ** 14, y: 256, x: 256 });
  writeSparse(file, [
    [0, header],
    [end - 4, Uint8Array.of(1, 2, 3, 4)],
  ]);
  return file;
}

/** The climate of testdata/scripts/samples.py in `DAYS`, at a day's row and column. */
export function temperature(day, row, column) {
  const [y, x] = [-75 + 10 * row, 15 * column].map((degrees) => (degrees * Math.PI) / 180);
  const season = 12 * Math.sin(y) * -Math.cos((2 * Math.PI * day) / 365.25);
  const weather = 5 * Math.sin(3 * x + day / 2) * Math.cos(2 * y);
  return Math.round(4 * (255 + 45 * Math.cos(y) + season + weather)) / 4;
}
