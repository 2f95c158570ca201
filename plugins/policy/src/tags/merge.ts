import { eachBranch } from "kombustion/plugin-api";
import { branches, type Fields, isFields, items, NO_VALUE } from "../values.js";
import type { Tagging } from "./table.js";

/** Adds tags to one resource's properties, in each branch of every `Fn::If` on the way. */
export class Merge {
  /** Whether a part was left as it was, because it is known only at deploy time or has the wrong shape. */
  isPartial = false;

  constructor(
    private readonly tagging: Tagging,
    private readonly tags: Fields,
  ) {}

  into(value: unknown, path: readonly string[] = this.tagging.path): unknown {
    const [key, ...rest] = path;
    return eachBranch(value, (written) => {
      const branch = written ?? undefined;
      if (key === undefined) return this.#tagged(branch);
      if (key === "*") return branch && this.#eachItem(branch, (item) => this.into(item, rest));
      if (branch !== undefined && !isFields(branch)) return this.#left(branch);
      const inner = this.into(branch?.[key], rest);
      return inner === undefined ? branch : { ...branch, [key]: inner };
    });
  }

  #tagged(own: unknown): unknown {
    const { shape } = this.tagging;
    if (shape === "map") return this.#map(own ?? {});
    return shape === "specification" ? this.#specifications(own ?? []) : this.#list(own ?? []);
  }

  #map(own: unknown): unknown {
    if (!isFields(own)) return this.#left(own);
    const added = Object.entries(this.tags).map(([key, value]) => [
      key,
      Object.hasOwn(own, key) ? eachBranch(own[key], (branch) => branch ?? value) : value,
    ]);
    return { ...own, ...Object.fromEntries(added) };
  }

  #list(own: unknown): unknown {
    if (!isKeyedList(own, "Key")) return this.#left(own);
    const extra = this.tagging.shape === "propagated" ? { PropagateAtLaunch: true } : {};
    const added = Object.entries(this.tags).flatMap(([Key, value]) => {
      const tag = eachBranch(value, (Value) => (Value === undefined ? undefined : { Key, Value, ...extra }));
      return unlessPresent(own, "Key", Key, tag);
    });
    return [...own, ...added];
  }

  #specifications(own: unknown): unknown {
    if (!isKeyedList(own, "ResourceType")) return this.#left(own);
    const ResourceType = this.tagging.resourceType;
    const updated = this.#eachItem(own, (item) => {
      if (!isFields(item) || item.ResourceType !== ResourceType) return item;
      return { ...item, Tags: eachBranch(item.Tags, (tags) => this.#list(tags ?? [])) };
    }) as unknown[];
    return [...updated, ...unlessPresent(own, "ResourceType", ResourceType, { ResourceType, Tags: this.#list([]) })];
  }

  #eachItem(list: unknown, change: (item: unknown) => unknown): unknown {
    if (!Array.isArray(list)) return this.#left(list);
    return list.map((item) => eachBranch(item, (branch) => branch && change(branch)) ?? NO_VALUE);
  }

  #left(value: unknown): unknown {
    this.isPartial = true;
    return value;
  }
}

/** A key that is not written out may be one of ours, and AWS refuses a key that is given twice. */
function isKeyedList(list: unknown, field: string): list is unknown[] {
  const isWrittenOut = (key: unknown): boolean => key !== undefined && typeof key !== "object";
  return (
    Array.isArray(list) && items(list).every((item) => isFields(item) && branches(item[field]).every(isWrittenOut))
  );
}

/** `addition`, under just those conditions in which no item of `list` has `key` in `field`. */
function unlessPresent(list: unknown[], field: string, key: unknown, addition: unknown): unknown[] {
  const guarded = list.reduce(
    (otherwise, item) =>
      eachBranch(item, (branch) =>
        eachBranch((branch as Fields | undefined)?.[field], (own) => (String(own) === key ? undefined : otherwise)),
      ),
    addition,
  );
  return guarded === undefined ? [] : [guarded];
}
