import type { StackEntry } from "../host/manifest/entries.js";
import type { Connection, Logins } from "../stacks/aws/connection.js";
import type { StackIo } from "../stacks/io.js";
import { resolveTarget, type Target, type TargetFlags } from "../stacks/target.js";
import type { Generator } from "../templates/generate.js";

/** The AWS connection of each of a project's stacks. They share credentials, so an MFA code is asked for once. */
export class StackConnections {
  readonly #logins: Logins = new Map();
  readonly #opened = new Map<StackEntry, Promise<Connection>>();

  constructor(
    private readonly generator: Generator,
    private readonly flags: TargetFlags,
    private readonly stackIoFor: (key: string) => StackIo,
  ) {}

  async target(entry: StackEntry): Promise<Target> {
    return resolveTarget(entry, this.flags, (await this.generator.stackSettings(entry, false)).manifest);
  }

  readonly connect = (entry: StackEntry): Promise<Connection> => {
    if (!this.#opened.has(entry)) this.#opened.set(entry, this.#open(entry));
    return this.#opened.get(entry) as Promise<Connection>;
  };

  /** Closes every connection without waiting. One that is still opening is closed as soon as it is open. */
  close(): void {
    for (const opening of this.#opened.values()) opening.then((aws) => aws.close()).catch(() => {});
  }

  async #open(entry: StackEntry): Promise<Connection> {
    const [{ Connection }, target] = await Promise.all([import("../stacks/aws/connection.js"), this.target(entry)]);
    return Connection.open(target, this.generator.workspace, this.stackIoFor(entry.key), this.#logins);
  }
}
