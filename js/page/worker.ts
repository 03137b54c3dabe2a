/** Does all the reading, so that the page stays responsive. */

import { messageOf } from "./format.js";
import * as hdfref from "./hdfref/index.js";

export interface Input {
  name: string;
  data: File | string;
}

let current: Promise<hdfref.DataFile> | undefined;

const methods = {
  /** Makes `input` the file that `read` reads. Its links may lead into the `others`. */
  async open(options: hdfref.Options, input: Input, others: Input[]) {
    current?.then((file) => file.close()).catch(() => {});
    current = hdfref.open(sourceOf(input), { ...options, related: others.map(sourceOf) });
    const file = await current;
    return { size: file.size, entries: await file.list(options) };
  },

  async read(options: hdfref.Options, path: string, slices: hdfref.Slice[]) {
    if (!current) throw new Error("no file is open");
    return (await current).read(path, slices, options);
  },

  async references(options: hdfref.Options, inputs: Input[], settings: hdfref.CombineOptions) {
    const notes: string[] = [];
    const all = { ...settings, ...options, onNote: (note: string) => notes.push(note) };
    const [first, ...rest] = inputs.map(sourceOf) as [hdfref.Source, ...hdfref.Source[]];
    const isJoined = rest.length > 0 || settings.concat || settings.labels;
    const set = await (isJoined ? hdfref.combine([first, ...rest], all) : hdfref.index(first, all));
    return { ...set, notes };
  },
};

export type Methods = typeof methods;
export type Call = { id: number; method: keyof Methods; args: unknown[] } | { cancel: number };
export type Answer = { id: number } & (
  | { progress: hdfref.Progress }
  | { result: unknown }
  | { error: string }
);

/** hdfref names a URL itself, leaving out its signature. */
function sourceOf(input: Input): hdfref.Source {
  return typeof input.data === "string" ? input.data : input;
}

const PROGRESS_EVERY_MS = 50;
const running = new Map<number, AbortController>();
const answer = (message: Answer) => postMessage(message);

addEventListener("message", async ({ data: call }: MessageEvent<Call>) => {
  if ("cancel" in call) return running.get(call.cancel)?.abort();
  const { id, method, args } = call;
  const controller = new AbortController();
  running.set(id, controller);
  let reported = -Infinity;
  const onProgress = (progress: hdfref.Progress) => {
    if (performance.now() - reported < PROGRESS_EVERY_MS) return;
    reported = performance.now();
    answer({ id, progress });
  };
  try {
    const work = methods[method] as (options: hdfref.Options, ...args: unknown[]) => unknown;
    answer({ id, result: await work({ signal: controller.signal, onProgress }, ...args) });
  } catch (error) {
    answer({ id, error: controller.signal.aborted ? "Cancelled." : messageOf(error) });
  } finally {
    running.delete(id);
  }
});
