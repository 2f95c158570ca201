import { type Diagnostic, type DiagnosticDetails, KombustionError, type Place } from "./diagnostic.js";

/** Collects diagnostics, so that one run shows every fault and not only the first. */
export class Report {
  readonly diagnostics: Diagnostic[] = [];
  #errors = 0;

  get failed(): boolean {
    return this.#errors > 0;
  }

  add(diagnostics: readonly Diagnostic[]): void {
    for (const diagnostic of diagnostics) {
      this.diagnostics.push(diagnostic);
      if (diagnostic.severity === "error") this.#errors++;
    }
  }

  addAsWarnings(diagnostics: readonly Diagnostic[]): void {
    this.add(diagnostics.map((found) => (found.severity === "error" ? { ...found, severity: "warning" } : found)));
  }

  /** Removes and returns the diagnostics collected so far. `failed` stays as it is. */
  take(): Diagnostic[] {
    return this.diagnostics.splice(0);
  }

  error(code: string, message: string, details?: DiagnosticDetails): void {
    this.add([{ severity: "error", code, message, ...details }]);
  }

  warn(code: string, message: string, details?: DiagnosticDetails): void {
    this.add([{ severity: "warning", code, message, ...details }]);
  }

  note(code: string, message: string, details?: DiagnosticDetails): void {
    this.add([{ severity: "note", code, message, ...details }]);
  }

  /**
   * Records a caught `KombustionError`, giving `place` to diagnostics that have no file. Any other error is rethrown.
   */
  absorb(error: unknown, place?: Place): void {
    if (!(error instanceof KombustionError)) throw error;
    if (error.diagnostics === this.diagnostics) return;
    this.add(error.diagnostics.map((found) => (found.file === undefined ? { ...found, ...place } : found)));
  }

  /** The result of `work`, or undefined with its failure recorded. */
  async attempt<T>(work: () => T | Promise<T>, place?: Place): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      this.absorb(error, place);
      return undefined;
    }
  }

  throwIfFailed(): void {
    if (this.failed) throw new KombustionError(this.diagnostics);
  }

  /**
   * Runs `work` and removes the source lines, which may hold secrets, from its diagnostics. Throws if one is an error.
   */
  async withoutLines<T>(work: (report: Report) => Promise<T>): Promise<T> {
    const own = new Report();
    const result = await own.attempt(() => work(own));
    const hide = <Found extends Place>(found: Found): Found => ({ ...found, sourceLine: undefined });
    const diagnostics = own.diagnostics.map((found) => ({ ...hide(found), related: found.related?.map(hide) }));
    if (own.failed) throw new KombustionError(diagnostics);
    this.add(diagnostics);
    return result as T;
  }

  /** Runs tasks concurrently, and records their diagnostics in the order of `items`. */
  async gather<Item, T>(
    items: readonly Item[],
    task: (item: Item, report: Report) => Promise<T | undefined>,
  ): Promise<T[]> {
    const runs = await Promise.all(
      items.map(async (item) => {
        const report = new Report();
        return { report, result: await report.attempt(() => task(item, report)) };
      }),
    );
    for (const { report } of runs) this.add(report.diagnostics);
    return runs.flatMap(({ result }) => (result === undefined ? [] : [result]));
  }
}
