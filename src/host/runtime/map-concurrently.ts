/**
 * Runs `task` on each item, in order, with at most `atOnce` running. After a failure no more tasks start. The error
 * that is thrown is that of the earliest item, so that the result does not depend on timing.
 */
export async function mapConcurrently<Item, Result>(
  items: readonly Item[],
  atOnce: number,
  task: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  if (items.length === 1) return [await task(items[0] as Item)];
  const results: Result[] = [];
  let failed: { at: number; error: unknown } | undefined;
  let next = 0;
  async function work(): Promise<void> {
    while (failed === undefined && next < items.length) {
      const at = next++;
      try {
        results[at] = await task(items[at] as Item);
      } catch (error) {
        if (failed === undefined || at < (failed as { at: number }).at) failed = { at, error };
      }
    }
  }
  await Promise.all(Array.from({ length: Math.min(atOnce, items.length) }, work));
  if (failed !== undefined) throw failed.error;
  return results;
}
