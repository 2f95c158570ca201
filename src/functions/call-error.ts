/** Thrown by a core function that cannot work with its arguments. */
export class CallError extends Error {
  /**
   * `message` continues "name: " and, like `hint`, never quotes an argument. `detail` may: it is added in brackets,
   * unless an argument is Sensitive.
   */
  constructor(
    message: string,
    readonly more: { readonly detail?: string; readonly hint?: string; readonly code?: string } = {},
  ) {
    super(message);
  }
}
