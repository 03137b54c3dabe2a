/** Runs one task at a time, and only the newest: a dragged slider skips the places it has left. */
export class Latest {
  private controller = new AbortController();
  private settled: Promise<void> = Promise.resolve();

  /** Stops the task before, and calls `show` or `fail` unless a later one has stopped this. */
  run<T>(
    task: (signal: AbortSignal) => Promise<T>,
    show: (result: T) => void,
    fail: (error: unknown) => void,
  ): void {
    this.stop();
    const { signal } = this.controller;
    this.settled = this.settled.then(async () => {
      try {
        signal.throwIfAborted();
        const result = await task(signal);
        if (!signal.aborted) show(result);
      } catch (error) {
        if (!signal.aborted) fail(error);
      }
    });
  }

  stop(): void {
    this.controller.abort();
    this.controller = new AbortController();
  }
}
