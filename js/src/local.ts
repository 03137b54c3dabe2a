/** Files on disk, in Node. */

import type * as Fs from "node:fs";
import { changed, type ErrorKind, HdfrefError, inFile } from "./error.js";
import { BlockingReader } from "./reader.js";

const KINDS: Record<string, ErrorKind> = { ENOENT: "NotFound", EACCES: "PermissionDenied" };

/** The one file that is open, so that thousands of inputs need a single descriptor. */
let current: { reader: LocalReader; descriptor: number; fs: typeof Fs } | undefined;

/** Closes that file. Its next read checks again that it is unchanged. */
export function closeLocalFile(): void {
  current?.fs.closeSync(current.descriptor);
  current = undefined;
}

export class LocalReader extends BlockingReader {
  static open(fs: typeof Fs, name: string, path: string): LocalReader {
    const stats = naming(name, () => fs.statSync(path));
    if (!stats.isFile()) throw inFile("InvalidInput", name, "it is not a file");
    return new LocalReader(name, fs, path, stats);
  }

  private constructor(
    name: string,
    private readonly fs: typeof Fs,
    private readonly path: string,
    private readonly stats: Fs.Stats,
  ) {
    super(name, stats.size);
  }

  protected fill(buffer: Uint8Array, offset: number): void {
    naming(this.name, () => {
      const descriptor = current?.reader === this ? current.descriptor : this.reopen();
      for (let done = 0; done < buffer.length; ) {
        const count = this.fs.readSync(
          descriptor,
          buffer,
          done,
          buffer.length - done,
          offset + done,
        );
        if (count === 0) throw changed(this.name);
        done += count;
      }
    });
  }

  private reopen(): number {
    closeLocalFile();
    current = { reader: this, descriptor: this.fs.openSync(this.path, "r"), fs: this.fs };
    const { size, mtimeMs, ino } = this.fs.fstatSync(current.descriptor);
    if (size !== this.size || mtimeMs !== this.stats.mtimeMs || ino !== this.stats.ino) {
      closeLocalFile();
      throw changed(this.name);
    }
    return current.descriptor;
  }
}

function naming<T>(name: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof HdfrefError) throw error;
    const { code = "", message } = error as NodeJS.ErrnoException;
    throw inFile(KINDS[code] ?? "Io", name, message, error);
  }
}
