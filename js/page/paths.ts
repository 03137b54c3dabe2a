/** Paths within a file. */

export function parentOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/")) || "/";
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1) || "/";
}

/** The absolute form of `path`, which may be relative to `group`. */
export function resolve(group: string, path: string): string {
  const names: string[] = [];
  for (const name of (path.startsWith("/") ? path : `${group}/${path}`).split("/")) {
    if (name === "..") names.pop();
    else if (name !== "" && name !== ".") names.push(name);
  }
  return `/${names.join("/")}`;
}

/** What `name` means to the object at `path`. As in CF, the nearest group that has it wins. */
export function lookUp<T>(entries: Map<string, T>, path: string, name: string): T | undefined {
  for (let group = parentOf(path); ; group = parentOf(group)) {
    const found = entries.get(resolve(group, name));
    if (found || group === "/") return found;
  }
}
