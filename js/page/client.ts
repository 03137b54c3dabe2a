/** Calls the worker, and shows what it is busy with. */

import type { Progress } from "hdfref";
import { byId } from "./dom.js";
import type { Answer, Call, Failure } from "./protocol.js";
import type { Methods } from "./worker/main.js";

type Arguments<M extends keyof Methods> =
  Parameters<Methods[M]> extends [unknown, ...infer Rest] ? Rest : never;

const STAGES = { index: "Indexing", read: "Reading", copy: "Copying" };
/** Work that is over sooner than this shows no progress, which would only flicker. */
const QUIET_MS = 250;

const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
const waiting = new Map<number, { resolve(result: unknown): void; reject(why: Failure): void }>();
const bar = byId<HTMLProgressElement>("progress");
const [status, cancel] = [byId("status"), byId("cancel")];
const idleText = status.textContent;
const send = (message: Call) => worker.postMessage(message);
let lastId = 0;
let crash: Failure | undefined;

/** It rejects with a `Failure`. */
export function call<M extends keyof Methods>(method: M, args: Arguments<M>, signal?: AbortSignal) {
  return new Promise<unknown>((resolve, reject) => {
    if (crash) return reject(crash);
    const id = ++lastId;
    waiting.set(id, { resolve, reject });
    send({ id, method, args });
    signal?.addEventListener("abort", () => waiting.has(id) && send({ cancel: id }));
    setTimeout(() => waiting.has(id) && showActivity(), QUIET_MS);
  }) as ReturnType<Methods[M]>;
}

function showActivity(): void {
  const isIdle = waiting.size === 0;
  if (isIdle === bar.hidden) return;
  bar.hidden = cancel.hidden = isIdle;
  bar.removeAttribute("value");
  status.textContent = isIdle ? idleText : "Working…";
}

function showProgress({ stage, done, total }: Progress): void {
  if (bar.hidden) return;
  bar.value = done / Math.max(total, 1);
  status.textContent = `${STAGES[stage]} ${done} of ${total}`;
}

worker.addEventListener("message", ({ data: answer }: MessageEvent<Answer>) => {
  if ("progress" in answer) return showProgress(answer.progress);
  const caller = waiting.get(answer.id);
  waiting.delete(answer.id);
  if (waiting.size === 0) showActivity();
  if ("failure" in answer) caller?.reject(answer.failure);
  else caller?.resolve(answer.result);
});

worker.addEventListener("error", () => {
  crash = { message: "The worker stopped. Reload the page.", remedies: [] };
  for (const caller of waiting.values()) caller.reject(crash);
  waiting.clear();
  showActivity();
});

cancel.addEventListener("click", () => {
  for (const id of waiting.keys()) send({ cancel: id });
});
