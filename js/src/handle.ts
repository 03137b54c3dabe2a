/** An open file in the smaller module, or from when it meets something rarer, in the larger. */

import { HdfrefError, inFile } from "./error.js";
import { loadLarger } from "./larger.js";
import * as smaller from "./wasm_files.js";

type Opener = (module: typeof smaller) => Promise<smaller.File>;

/** How the library says that a feature was left out of a module. */
const NOT_BUILT = "is not in this build";

export class Handle {
  static async open(name: string, opener: Opener, isInArchive: boolean): Promise<Handle> {
    if (isInArchive) return new Handle(name, [await opener(await loadLarger())]);
    const file = await opener(smaller).catch(async (error) => {
      const isRare =
        error instanceof HdfrefError &&
        (error.kind === "UnknownFormat" || error.message.includes(NOT_BUILT));
      if (!isRare) throw error;
      return opener(await loadLarger());
    });
    return new Handle(name, [file]);
  }

  private running = 0;
  private isClosed = false;

  /** The last of `files` is the one in use. Operations may still be running in the others. */
  private constructor(
    private readonly name: string,
    private readonly files: smaller.File[],
  ) {}

  /** Does `work`, and again in the larger module if it fails, or has problems, for want of that. */
  async use<T>(
    opener: Opener,
    work: (file: smaller.File) => Promise<T>,
    problemsOf: (result: T) => string[] = () => [],
  ): Promise<T> {
    if (this.isClosed) throw inFile("InvalidInput", this.name, "it is closed");
    const file = this.files.at(-1) as smaller.File;
    const isLacking = (text: string) => file instanceof smaller.File && text.includes(NOT_BUILT);
    this.running++;
    try {
      try {
        const result = await work(file);
        if (!problemsOf(result).some(isLacking)) return result;
      } catch (error) {
        if (!(error instanceof HdfrefError && isLacking(error.message))) throw error;
      }
      if (this.files.length === 1) this.files.push(await opener(await loadLarger()));
      return await work(this.files.at(-1) as smaller.File);
    } finally {
      this.running--;
      if (this.isClosed) this.close();
    }
  }

  /** Operations that have begun still finish. */
  close(): void {
    this.isClosed = true;
    if (this.running === 0) for (const file of this.files.splice(0)) file.free();
  }
}
