import { resolve } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import { Report } from "../../diagnostics/report.js";
import { SourceText } from "../../diagnostics/source-text.js";
import { jetDataDialect } from "../../documents/jet-dialect.js";
import { DOCUMENT_LIMITS, MEGABYTE } from "../../documents/limits.js";
import { readDocument } from "../../documents/read.js";
import { placeOf } from "../../documents/spans.js";
import { childMapping, describeKind, isMapping, type Mapping } from "../../documents/value.js";
import type { Workspace } from "../../host/project.js";
import { runLocalProgram } from "../connections/local-program.js";
import { readShape } from "../language/files.js";
import { NAMES } from "../language/names.js";
import { dataLayer } from "../variables/layer.js";
import { ALL, type Inventory } from "./inventory.js";
import { replaceVariables } from "./ssh-variables.js";

const MAX_SECONDS = 300;
const MAX_STDERR_LENGTH = 2000;

const GROUP = {
  type: "object",
  additionalProperties: false,
  properties: {
    hosts: NAMES,
    children: NAMES,
    vars: { type: "object" },
    hostvars: { type: "object", additionalProperties: { type: "object" } },
  },
} as const;

/** Runs a dynamic inventory. What it prints is data, such as a cloud's tags, and is never evaluated. */
export async function readScript(
  inventory: Inventory,
  path: string,
  workspace: Workspace,
  signal: AbortSignal | undefined,
): Promise<void> {
  const file = `the output of ${path}`;
  const output = await run(path, workspace, signal);
  const printed = readDocument(new SourceText(file, output, true), jetDataDialect, new Report());
  if (!isMapping(printed)) {
    throw failure("inventory", `The inventory ${path} printed ${describeKind(printed)}, not a map of groups.`, {
      hint: 'It must print JSON such as {"web": {"hosts": ["web1"]}}.',
    });
  }
  for (const [key, written] of printed) {
    if (key.startsWith("_") && key !== "_meta") continue;
    const name = key === "_meta" ? ALL : key;
    const about = { code: "inventory", subject: `The group ${key}`, place: placeOf(printed, [key]) };
    const { hosts = [], children = [], vars } = readShape(written, GROUP, about);
    const group = inventory.group(name);
    if (vars !== undefined)
      replaceVariables(group, dataLayer(childMapping(written, "vars"), `vars of group ${name}, ${path}`), path);
    for (const host of hosts) inventory.addHost(name, host);
    for (const subgroup of children) inventory.addSubgroup(name, subgroup);
    for (const [host, values] of childMapping(written, "hostvars")) {
      inventory.addHost(name, host);
      const variables = dataLayer(values as Mapping, `vars of host ${host}, ${path}`);
      replaceVariables(inventory.hosts.get(host) as object, variables, `The group ${key} of ${path}`);
    }
  }
}

async function run(
  path: string,
  { directory, variables, clock }: Workspace,
  signal: AbortSignal | undefined,
): Promise<string> {
  const { error, isOverLimit, out, err } = await runLocalProgram(resolve(directory, path), [], {
    cwd: directory,
    env: variables,
    clock,
    signal,
    timeoutSeconds: MAX_SECONDS,
    maxBytes: DOCUMENT_LIMITS.bytes,
  }).catch((thrown) => {
    throw signal?.aborted ? failure("interrupted", `The inventory ${path} was interrupted.`) : thrown;
  });
  if (error === null) return out;
  const refusal = (cause: string, hint: string): Error =>
    failure("inventory", `The inventory ${path} ${cause}`.trimEnd(), { hint });
  if (isOverLimit) {
    const limits = `${MAX_SECONDS} s or ${DOCUMENT_LIMITS.bytes / MEGABYTE} MB`;
    throw refusal(`passed the limit of ${limits}.`, "Have it list fewer hosts.");
  }

  if (error.code === "EACCES") {
    const hint = "An inventory is a folder with groups/ in it, or a program. For a program, run chmod +x on it.";
    throw refusal("is a file that cannot be run.", hint);
  }
  if (error.code === "ENOENT")
    throw refusal("cannot be started.", "Check its #! line, and that its line ends are Unix ones.");
  const cause = `ended with ${error.signal ?? error.code}.\n${err.slice(-MAX_STDERR_LENGTH)}`;
  throw refusal(cause, "Run it by itself to see why.");
}
