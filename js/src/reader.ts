/** One file, as the WebAssembly module sees it. */

export type Reader = BlockingReader | AwaitedReader;

abstract class Named {
  constructor(
    readonly name: string,
    readonly size: number,
  ) {}

  get length(): bigint {
    return BigInt(this.size);
  }
}

/** A file that answers at once, straight into the module's memory. */
export abstract class BlockingReader extends Named {
  /** What a read threw during this poll. An exception must not unwind through the module. */
  static failure: unknown;

  readonly isBlocking = true;

  protected abstract fill(buffer: Uint8Array, offset: number): void;

  readInto(buffer: Uint8Array, offset: number): boolean {
    try {
      this.fill(buffer, offset);
      return true;
    } catch (error) {
      BlockingReader.failure ??= error;
      return false;
    }
  }
}

/** A file whose bytes are fetched between polls. */
export abstract class AwaitedReader extends Named {
  readonly isBlocking = false;

  abstract read(start: number, end: number, signal?: AbortSignal): Promise<Uint8Array>;
}
