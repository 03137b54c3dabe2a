/** Requests that are in flight at once. */
const WIDTH = 32;

/** `work` on each item, several at a time. After a failure, no more are started. */
export async function mapPooled<T, R>(
  items: readonly T[],
  work: (item: T, position: number) => Promise<R>,
): Promise<R[]> {
  const results: R[] = [];
  let next = 0;
  const run = async () => {
    while (next < items.length) {
      const position = next++;
      try {
        results[position] = await work(items[position] as T, position);
      } catch (error) {
        next = items.length;
        throw error;
      }
    }
  };
  await Promise.all(Array.from({ length: Math.min(WIDTH, items.length) }, run));
  return results;
}
