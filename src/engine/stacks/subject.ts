import { KombustionError } from "../../diagnostics/diagnostic.js";
import type { Manifest } from "../../host/manifest/read.js";
import { findSharedStacks } from "../../project/selection.js";
import { listedAs, readStackTarget, refuseOtherEnvironment } from "../../project/targets.js";
import { requireEnvironment } from "../../stacks/target.js";
import type { StackFlags, TemplateSubject } from "../../templates/facts.js";

interface SubjectSearch {
  /** The manifest as written, before its function calls are evaluated. */
  readonly manifest: Manifest | undefined;
  /** The manifest with its function calls evaluated. */
  evaluateManifest(subject: TemplateSubject | undefined): Promise<Manifest | undefined>;
  /**
   * When the command needs `-e`. `if-named` means only for a stack that the manifest lists or that an environment owns.
   */
  readonly needsEnvironment: "always" | "if-named" | "never";
}

/** The one stack that a target, or else `--stack-name`, leads to. */
export async function findSubject(
  word: string | undefined,
  options: StackFlags,
  directory: string,
  search: SubjectSearch,
): Promise<TemplateSubject | undefined> {
  const { needsEnvironment } = search;
  const named = word === undefined ? undefined : readStackTarget(word, search.manifest, directory);
  if (needsEnvironment === "always") requireEnvironment(options, search.manifest);
  if (!search.manifest?.entries.size && !options.stackName) return named;
  const manifest = await search.evaluateManifest(named);
  if (manifest === undefined) return named;
  const file = typeof named === "object" ? undefined : named;
  // --stack-name may be an ARN, from which the name is taken.
  const flags = { ...options, stackName: options.stackName?.replace(/^arn:[^/]*\/([^/]*).*/, "$1") };
  const subject = typeof named === "object" ? named : (listedAs(file, flags, manifest, directory) ?? file);
  if (needsEnvironment === "never") return subject;
  if (options.stackName) refuseOtherEnvironment(file, flags, manifest);
  if (typeof subject !== "object") return subject;
  requireEnvironment(options, manifest);
  const shared = findSharedStacks(
    { environment: options.environment || undefined, chosen: new Set([subject]) },
    manifest,
  );
  if (shared.length > 0) throw new KombustionError(shared);
  return subject;
}
