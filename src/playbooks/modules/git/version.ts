import type { Asking } from "../../../plugin-api/asks.js";
import { CallError } from "../contract.js";
import type { CloneState } from "./clone.js";
import type { RemoteRefs } from "./remote.js";

/** What a task's `version` turns out to name. A commit's name is its hash, or the start of it. */
export interface Version {
  readonly kind: "branch" | "tag" | "commit";
  readonly name: string;
  /** Set if the repository has been asked. */
  readonly listing?: RemoteRefs;
}

// Fewer digits, as in a mistyped tag such as 2024, would match some commit by chance.
const HASH = /^[\da-f]{7,64}$/i;

export const isWholeHash = (name: string): boolean => HASH.test(name) && [40, 64].includes(name.length);

export const short = (commit: string): string => commit.slice(0, 12);

/** Settles what `version` names, and calls `list` only if the clone cannot tell or `trustsClone` is false. */
export function* resolveVersion(
  version: string,
  state: CloneState | undefined,
  trustsClone: boolean,
  list: () => Asking<RemoteRefs>,
): Asking<Version> {
  const commit = { kind: "commit", name: version.toLowerCase() } as const;
  if (isWholeHash(version)) return commit;
  const [, space, name = version] = /^refs\/(heads|tags)\/(.+)$/.exec(version) ?? [];
  const kindsIn = (hasBranch = false, hasTag = false): Version["kind"][] => [
    ...(hasBranch && space !== "tags" ? (["branch"] as const) : []),
    ...(hasTag && space !== "heads" ? (["tag"] as const) : []),
  ];
  const local = kindsIn(state?.commits.has(name), state?.tags.has(name));
  if (local.length === 0 && HASH.test(version) && state?.head?.startsWith(commit.name)) return commit;
  if (trustsClone && local.length === 1) return { kind: local[0] as Version["kind"], name };
  if (trustsClone && version === "HEAD" && state?.current !== undefined) return { kind: "branch", name: state.current };

  const listing = yield* list();
  if (version === "HEAD" && listing.defaultBranch !== undefined)
    return { kind: "branch", name: listing.defaultBranch, listing };
  const [kind, other] = kindsIn(
    listing.branches.has(name),
    listing.tags.some((tag) => tag.name === name),
  );
  if (other !== undefined) {
    throw new CallError("the repository has both a branch and a tag of this name", {
      detail: name,
      hint: "Put refs/heads/ or refs/tags/ before the name.",
    });
  }
  if (kind !== undefined) return { kind, name, listing };
  if (HASH.test(version)) return { ...commit, listing };
  throw new CallError("the repository has no such branch or tag", {
    detail: version,
    hint: "For a commit, give at least 7 digits of its hash.",
  });
}
