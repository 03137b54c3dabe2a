/** Bytes and blobs as files. */

import { changed } from "./error.js";
import { AwaitedReader, BlockingReader } from "./reader.js";

export class BytesReader extends BlockingReader {
  constructor(
    name: string,
    private readonly bytes: Uint8Array,
  ) {
    super(name, bytes.length);
  }

  protected fill(buffer: Uint8Array, offset: number): void {
    // A buffer that was resized or sent to a worker would otherwise read as zeros.
    if (this.bytes.length !== this.size) throw changed(this.name);
    buffer.set(this.bytes.subarray(offset, offset + buffer.length));
  }
}

export class BlobReader extends AwaitedReader {
  constructor(
    name: string,
    private readonly blob: Blob,
  ) {
    super(name, blob.size);
  }

  async read(start: number, end: number): Promise<Uint8Array> {
    try {
      return new Uint8Array(await this.blob.slice(start, end).arrayBuffer());
    } catch (error) {
      throw changed(this.name, error);
    }
  }
}
