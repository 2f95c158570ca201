import type { Report } from "../diagnostics/report.js";
import { MASK } from "../documents/secret-mask.js";
import { childMapping, fromJson, type Mapping, mapping } from "../documents/value.js";
import { isNoEcho } from "../templates/template.js";
import type { Connection } from "./aws/connection.js";
import { findStack, liveStack, readTemplateAndSecrets } from "./deployed.js";
import { readOutputs } from "./outputs.js";
import { listResources } from "./resources.js";
import { SecretFlow, shownId } from "./secret-flow.js";
import type { Secrets } from "./secrets.js";
import { waitForStableStack } from "./stable-stack.js";

const READY = /^(CREATE|UPDATE|IMPORT|UPDATE_ROLLBACK)_COMPLETE$/;

/** The deployed stack as a pipeline's observed State. `within` are the logical IDs that lead to a nested one. */
export async function observeStack(
  aws: Connection,
  within: readonly string[],
  secrets: Secrets,
  report: Report,
): Promise<Mapping> {
  let stack = await waitForStableStack(aws, { secrets, inheritsFailure: false }, report);
  for (const id of within) {
    const nested = stack && (await listResources(aws, stack.id)).find(({ logicalId }) => logicalId === id);
    stack = nested?.physicalId ? await findStack(aws, nested.physicalId) : undefined;
  }
  if (stack === undefined || !liveStack(stack)) return new Map();
  const [template, listed] = await Promise.all([
    readTemplateAndSecrets(aws, stack, secrets),
    listResources(aws, stack.id),
  ]);
  const flow = template && new SecretFlow({ template, children: new Map() });
  const entries = listed.map(({ logicalId, type, physicalId, status }) => {
    const liveStack = mapping({
      Type: type,
      PhysicalResourceId: physicalId && shownId(physicalId, logicalId, flow, secrets),
      ResourceStatus: status,
    });
    const resource = new Map([...childMapping(template?.get("Resources"), logicalId), ...liveStack]);
    return [logicalId, mapping({ resource, ready: READY.test(status) ? "READY_TRUE" : "READY_FALSE" })] as const;
  });
  const resource = mapping({
    StackName: stack.name,
    StackStatus: stack.status,
    Parameters: new Map(
      Array.from(stack.parameters, ([name, value]) => [
        name,
        template && isNoEcho(template, name) ? MASK : secrets.maskWritten(value),
      ]),
    ),
    Outputs: fromJson((await readOutputs(aws, stack, template, secrets)).shown),
    Tags: new Map(stack.tags),
  });
  entries.sort(([left], [right]) => (left < right ? -1 : 1));
  return mapping({ composite: mapping({ resource }), resources: entries.length > 0 ? new Map(entries) : undefined });
}
