import { execFile } from "node:child_process";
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
import { readShape } from "../language/files.js";
import { NAMES } from "../language/names.js";
import { dataLayer } from "../variables/layer.js";
import { ALL, type Inventory } from "./inventory.js";
import { replaceVariables } from "./ssh-variables.js";

const MOST_SECONDS = 300;
const LONGEST_COMPLAINT = 2000;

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
export async function readScript(inventory: Inventory, path: string, workspace: Workspace): Promise<void> {
  const file = `the output of ${path}`;
  const printed = readDocument(new SourceText(file, await run(path, workspace), true), jetDataDialect, new Report());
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

function run(path: string, { directory, variables }: Workspace): Promise<string> {
  const options = { cwd: directory, env: variables, maxBuffer: DOCUMENT_LIMITS.bytes, timeout: MOST_SECONDS * 1000 };
  return new Promise((settle, reject) => {
    execFile(resolve(directory, path), [], { ...options, killSignal: "SIGKILL" }, (error, out, err) => {
      if (error === null) return settle(out);
      const refuse = (cause: string, hint: string): void =>
        reject(failure("inventory", `The inventory ${path} ${cause}`.trimEnd(), { hint }));
      if (error.code === "EACCES") {
        const hint = "An inventory is a folder with groups/ in it, or a program. For a program, run chmod +x on it.";
        refuse("is a file that cannot be run.", hint);
      } else if (error.code === "ENOENT")
        refuse("cannot be started.", "Check its #! line, and that its line ends are Unix ones.");
      else if (error.killed || error instanceof RangeError)
        refuse(
          `passed the limit of ${MOST_SECONDS} s or ${DOCUMENT_LIMITS.bytes / MEGABYTE} MB.`,
          "Have it list fewer hosts.",
        );
      else
        refuse(
          `ended with ${error.signal ?? error.code}.\n${err.slice(-LONGEST_COMPLAINT)}`,
          "Run it by itself to see why.",
        );
    }).stdin?.end();
  });
}
