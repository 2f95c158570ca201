/** Runs jobs one after another, whether or not each succeeds. */
export class Queue {
  #last: Promise<void> = Promise.resolve();

  add<Result>(job: () => Promise<Result>): Promise<Result> {
    const result = this.#last.then(job);
    const forget = (): void => {};
    this.#last = result.then(forget, forget);
    return result;
  }
}
