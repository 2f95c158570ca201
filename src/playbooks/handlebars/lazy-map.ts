import type { Value } from "../../documents/value.js";

/** A map whose entries are worked out only when they are read, such as another host's variables. */
export abstract class LazyMap {
  /** Whether `default` may stand in for a key that the map lacks. */
  readonly allowsDefault: boolean = true;

  /** Awaited before `key` is looked for, or with no key before all entries are read. It throws if that cannot be done. */
  abstract prepare(key?: string): Promise<void>;
  abstract has(key: string): boolean;
  abstract names(): Iterable<string>;
  abstract get(key: string): Promise<Value | LazyMap | undefined>;
  /** What an error says of a key that the map lacks. */
  abstract describeMissing(key: string): { message: string; hint: string };
  /** What `!debug` prints for a top-level variable. It may hold Deferreds, and must only be shown. */
  shown?(): Promise<Value>;
  /** The error for using the map as one value, if it cannot be. */
  refusalOfWhole(): Error | undefined {
    return undefined;
  }
}
