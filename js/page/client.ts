/** Calls the worker, and shows what it is busy with. */

import { byId } from "./dom.js";
import type { Progress } from "./hdfref/index.js";
import type { Answer, Call, Methods } from "./worker.js";

type Arguments<M extends keyof Methods> =
  Parameters<Methods[M]> extends [unknown, ...infer Rest] ? Rest : never;

const STAGES = { index: "Indexing file", read: "Reading chunk", copy: "Copying chunk" };
/** Work that is over sooner than this shows no progress, which would only flicker. */
const QUIET_MS = 150;

const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
const waiting = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
const [status, bar, cancel] = [
  byId("status"),
  byId<HTMLProgressElement>("progress"),
  byId("cancel"),
];
const idleText = status.textContent;
const send = (message: Call) => worker.postMessage(message);
let lastId = 0;
let crash: Error | undefined;

export function call<M extends keyof Methods>(method: M, ...args: Arguments<M>) {
  return new Promise<unknown>((resolve, reject) => {
    if (crash) throw crash;
    waiting.set(++lastId, { resolve, reject });
    send({ id: lastId, method, args });
    setTimeout(showActivity, QUIET_MS);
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
  if ("error" in answer) caller?.reject(new Error(answer.error));
  else caller?.resolve(answer.result);
});

worker.addEventListener("error", () => {
  crash = new Error("The worker stopped. Reload the page.");
  for (const caller of waiting.values()) caller.reject(crash);
  waiting.clear();
  showActivity();
});

cancel.addEventListener("click", () => {
  for (const id of waiting.keys()) send({ cancel: id });
});
