/** Does all the reading, so that the page stays responsive. */

import { type DataFile, HdfrefError, type Options, type Progress } from "hdfref";
import type {
  Answer,
  Call,
  Failure,
  Input,
  Range,
  Section,
  Settings,
  Subject,
} from "../protocol.js";
import { Catalogue } from "./catalogue.js";
import { cellsOf, labelsAt, readingAt } from "./cells.js";
import { csvOf } from "./csv.js";
import { npyOf } from "./npy.js";
import { pictureOf } from "./picture.js";
import { openInput, referencesOf } from "./sources.js";

const PROGRESS_EVERY_MS = 50;

let current: { file: DataFile; catalogue: Catalogue } | undefined;

function catalogue(): Catalogue {
  if (!current) throw new Error("No file is open.");
  return current.catalogue;
}

const methods = {
  /** Makes `input` the file that the other methods read. Its links may lead into the `others`. */
  async open(options: Options, input: Input, others: Input[], settings: Settings) {
    current?.file.close();
    current = undefined;
    const file = await openInput(input, others, { ...settings, ...options });
    const entries = await file.list(options);
    current = { file, catalogue: new Catalogue(file, entries) };
    return { name: file.name, size: file.size, entries };
  },

  async describe(options: Options, path: string) {
    return catalogue().describe(path, options);
  },

  async picture(options: Options, section: Section) {
    return pictureOf(await catalogue().open(section, options), section, options);
  },

  async cells(options: Options, section: Section, fields: Range) {
    return cellsOf(await catalogue().open(section, options), section, fields, "texts", options);
  },

  async reading(options: Options, subject: Subject, point: number[], axes: number[]) {
    return readingAt(await catalogue().open(subject, options), point, axes, options);
  },

  async labels(options: Options, subject: Subject, point: number[]) {
    return labelsAt(await catalogue().open(subject, options), point, options);
  },

  async csv(options: Options, section: Section) {
    return csvOf(await catalogue().open(section, options), section, options);
  },

  async npy(options: Options, section: Section) {
    return npyOf((await catalogue().open(section, options)).variable, section, options);
  },

  async references(options: Options, inputs: Input[], settings: Settings) {
    return referencesOf(inputs, { ...settings, ...options });
  },
};

export type Methods = typeof methods;

const running = new Map<number, AbortController>();
const answer = (message: Answer) => postMessage(message);

function failureOf(error: unknown): Failure {
  const message = error instanceof Error ? error.message : String(error);
  return { message, remedies: error instanceof HdfrefError ? [...error.options] : [] };
}

addEventListener("message", async ({ data: call }: MessageEvent<Call>) => {
  if ("cancel" in call) return running.get(call.cancel)?.abort("Cancelled.");
  const { id, method, args } = call;
  const controller = new AbortController();
  const { signal } = controller;
  running.set(id, controller);
  let reported = -Infinity;
  const onProgress = (progress: Progress) => {
    if (performance.now() - reported < PROGRESS_EVERY_MS) return;
    reported = performance.now();
    answer({ id, progress });
  };
  try {
    const work = methods[method as keyof Methods] as (
      options: Options,
      ...args: unknown[]
    ) => unknown;
    answer({ id, result: await work({ signal, onProgress }, ...args) });
  } catch (error) {
    answer({ id, failure: failureOf(signal.aborted ? signal.reason : error) });
  } finally {
    running.delete(id);
  }
});
