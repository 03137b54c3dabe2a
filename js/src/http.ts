/** Files behind a URL, read with range requests. */

import { changed, type ErrorKind, HdfrefError, inFile } from "./error.js";
import { BytesReader } from "./memory.js";
import { AwaitedReader, type Reader } from "./reader.js";
import type { OpenOptions } from "./types.js";

/** Fetched with the request that learns the size. The first thing that a walk asks for. */
const FRONT = 64 * 1024;
/** The most that is downloaded from a server that ignores ranges. */
const MOST_WHOLE = 256 * 1024 * 1024;
const RETRY_DELAYS_MS = [200, 1000];
const KINDS: Record<number, ErrorKind> = {
  401: "PermissionDenied",
  403: "PermissionDenied",
  404: "NotFound",
  410: "NotFound",
};

interface Remote {
  name: string;
  url: string;
  fetch: NonNullable<OpenOptions["fetch"]>;
}

interface Reply {
  status: number;
  headers: Headers;
  body: Uint8Array;
}

export async function openUrl(name: string, url: URL, options: OpenOptions): Promise<Reader> {
  if (!["http:", "https:", "blob:"].includes(url.protocol)) {
    throw inFile("Unsupported", name, `${url.protocol} URLs cannot be read; give an https URL`);
  }
  if (url.username || url.password) {
    const text = "fetch refuses credentials in a URL; send them through the option `fetch`";
    throw inFile("InvalidInput", name, text);
  }
  const remote = { name, url: url.href, fetch: options.fetch ?? fetch };
  const front = await request(remote, [0, FRONT], options.signal);
  if (front.status === 200) return new BytesReader(name, front.body);
  // Only an empty file has no first byte.
  if (front.status === 416) return new BytesReader(name, new Uint8Array());
  const size = rangeOf(front)?.size ?? (await sizeByHead(remote, options.signal));
  const reader = new HttpReader(remote, size, front);
  reader.check(front, 0, Math.min(FRONT, size));
  return reader;
}

class HttpReader extends AwaitedReader {
  constructor(
    private readonly remote: Remote,
    size: number,
    private readonly front: Reply,
  ) {
    super(remote.name, size);
  }

  async read(start: number, end: number, signal?: AbortSignal): Promise<Uint8Array> {
    if (end <= this.front.body.length) return this.front.body.subarray(start, end);
    const reply = await request(this.remote, [start, end], signal);
    this.check(reply, start, end);
    return reply.body;
  }

  /** Fails unless `reply` is that range of the version that was opened. */
  check(reply: Reply, start: number, end: number): void {
    const range = rangeOf(reply) ?? { start, size: this.size };
    const isSame = range.size === this.size && versionOf(reply) === versionOf(this.front);
    if (!isSame || reply.status === 416) throw changed(this.name);
    if (reply.status !== 206 || range.start !== start || reply.body.length !== end - start) {
      throw inFile("Io", this.name, `the server did not send the bytes ${start} to ${end}`);
    }
  }
}

function versionOf({ headers }: Reply): string | null {
  return headers.get("etag") ?? headers.get("last-modified");
}

function rangeOf({ headers }: Reply): { start: number; size: number } | undefined {
  const match = /^bytes (\d+)-\d+\/(\d+)$/.exec(headers.get("content-range") ?? "");
  return match ? { start: Number(match[1]), size: Number(match[2]) } : undefined;
}

/** Across origins `Content-Range` is hidden unless it is exposed, but `Content-Length` never is. */
async function sizeByHead(remote: Remote, signal?: AbortSignal): Promise<number> {
  const { headers } = await request(remote, undefined, signal);
  const length = headers.get("content-length");
  if (length) return Number(length);
  throw inFile("Io", remote.name, "the server hides its size; have it expose Content-Range");
}

/** Gets a range, or with none the headers. Passing faults are tried again. */
async function request(
  remote: Remote,
  range: [number, number] | undefined,
  signal?: AbortSignal,
): Promise<Reply> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await requestOnce(remote, range, signal);
    } catch (error) {
      signal?.throwIfAborted();
      const failure = error instanceof HdfrefError ? error : unreachable(remote, error);
      const delay = RETRY_DELAYS_MS[attempt];
      if (failure.kind !== "Io" || delay === undefined) throw failure;
      await new Promise((resolve) => setTimeout(resolve, delay));
    }
  }
}

async function requestOnce(
  { name, url, fetch }: Remote,
  range: [number, number] | undefined,
  signal?: AbortSignal,
): Promise<Reply> {
  const what = range
    ? { headers: { Range: `bytes=${range[0]}-${range[1] - 1}` } }
    : { method: "HEAD" };
  // Chromium's cache lets only one request for a URL run at a time.
  const response = await fetch(url, { ...what, signal, cache: "no-store" });
  const { status, headers } = response;
  if (response.ok) return { status, headers, body: await bodyOf(name, response) };
  await response.body?.cancel();
  if (status === 416) return { status, headers, body: new Uint8Array() };
  throw inFile(KINDS[status] ?? "Io", name, `the server answered ${status}`);
}

async function bodyOf(name: string, { body, headers }: Response): Promise<Uint8Array> {
  if (!body) return new Uint8Array();
  const stream = body.getReader();
  const declared = Number(headers.get("content-length"));
  const parts: Uint8Array[] = [];
  let length = 0;
  for (let next = await stream.read(); !next.done; next = await stream.read()) {
    parts.push(next.value);
    length += next.value.length;
    if (Math.max(declared, length) > MOST_WHOLE) {
      await stream.cancel();
      const text = "the server ignores ranges, and the file is over 256 MiB; download it first";
      throw inFile("Unsupported", name, text);
    }
  }
  const whole = new Uint8Array(length);
  let offset = 0;
  for (const part of parts) {
    whole.set(part, offset);
    offset += part.length;
  }
  return whole;
}

function unreachable({ name }: Remote, cause: unknown): HdfrefError {
  const text =
    "the request failed; check the address and, in a browser, that the server allows CORS";
  return inFile("Io", name, text, cause);
}
