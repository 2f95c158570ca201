import { parse } from "node:path";
import { type Mapping, mapping } from "../documents/value.js";
import type { Manifest } from "../host/manifest/read.js";

export interface StackFlags {
  readonly environment?: string | undefined;
  readonly region?: string | undefined;
  readonly stackName?: string | undefined;
}

/** Deployed stacks carry the original's names, trailing hyphen and all. It had none for a project with no name. */
export function defaultStackName(project: string | undefined, file: string, environment = ""): string {
  const parts =
    project === undefined ? [parse(file).name, environment].filter(Boolean) : [project, parse(file).name, environment];
  return parts.join("-").replace(/[^A-Za-z0-9-]/g, "");
}

/** What is known offline, so that `generate` and `apply` see the same. One that is not known is absent. */
export function stackFacts(
  file: string | undefined,
  flags: StackFlags,
  manifest: Manifest | undefined,
  variables: NodeJS.ProcessEnv,
): Mapping {
  const environment = flags.environment || undefined;
  const stated = flags.region || manifest?.environments.get(environment ?? "")?.region || manifest?.region;
  return mapping({
    environment,
    region: stated || variables.AWS_REGION || variables.AWS_DEFAULT_REGION || undefined,
    stack: flags.stackName || (file === undefined ? undefined : defaultStackName(manifest?.name, file, environment)),
  });
}
