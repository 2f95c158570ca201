import { failure } from "../../diagnostics/diagnostic.js";
import { child, isMapping, type Mapping, type Value } from "../../documents/value.js";
import { readComposition } from "../../pipelines/crossplane/composition.js";
import { asObjects, placeOfObject, readOneObject, readYamlStream } from "../../pipelines/crossplane/objects.js";
import { observedState } from "../../pipelines/crossplane/observed.js";
import { render } from "../../pipelines/crossplane/render.js";
import { readCertificates } from "../../pipelines/crossplane/service.js";
import { Cue } from "../../pipelines/cue/program.js";
import { PluginSteps } from "../../pipelines/plugin-step.js";
import type { Invocation } from "../invocation.js";
import { readPairs } from "../pairs.js";
import { printDiagnostics } from "../print.js";
import { printRendered } from "../rendered.js";
import { withSurroundings } from "../surroundings.js";

interface Options {
  observed?: string;
  requiredResources?: string;
  context?: string;
  function?: string[];
  tlsCertsDir?: string;
  timeout: number;
  showSecrets?: boolean;
  debug?: boolean;
  json?: boolean;
  environment?: string;
}

export async function run(invocation: Invocation<Options>): Promise<void> {
  const { args, options, workspace, report } = invocation;
  const { directory } = workspace;
  const [compositeFile, compositionFile] = args as [string, string];
  const stream = (path: string | undefined): Value[] =>
    path === undefined ? [] : readYamlStream(directory, path, report, { secret: true });
  const composite = readOneObject(directory, compositeFile, "the composite resource", report);
  const steps = readComposition(
    readOneObject(directory, compositionFile, "the Composition", report),
    composite,
    compositionFile,
  );
  if (typeof child(composite.get("metadata"), "name") !== "string")
    throw failure("bad-object", "The composite resource has no name.", {
      ...placeOfObject(composite, compositeFile),
      hint: "Add metadata.name.",
    });
  const certificates = options.tlsCertsDir === undefined ? undefined : readCertificates(directory, options.tlsCertsDir);
  const addresses = readPairs("--function", options.function) ?? [];
  const given = {
    steps,
    observed: observedState(composite, stream(options.observed), options.observed ?? "", report),
    available: asObjects(stream(options.requiredResources), options.requiredResources ?? ""),
    context: asContext(stream(options.context), options.context),
    remotes: new Map(
      [...addresses].map(([name, address]) => [
        name,
        { address: checkedAddress(name, address), certificates, seconds: options.timeout },
      ]),
    ),
    cue: new Cue(workspace),
    running: {
      debugs: options.debug,
      annotationLogs: "all" as const,
      onDiagnostic: (found: (typeof report.diagnostics)[number]) => printDiagnostics([found], options.verbose === true),
    },
  };
  const rendered = await withSurroundings(invocation, (surroundings) =>
    render({ ...given, plugins: new PluginSteps(surroundings) }, report),
  );
  for (const name of rendered.dropped) {
    report.warn(
      "dropped-resource",
      `The observed resource ${rendered.redactor.maskName(name)} would be dropped: no step desires it, so Crossplane would delete it.`,
      {
        hint: "To keep it, return it on every run.",
      },
    );
  }
  printRendered(rendered, options, report);
}

/** gRPC would take a URL, or a port alone, for the name of a host. Its own dns: and unix: forms pass. */
function checkedAddress(name: string, address: string): string {
  const isPort = /^:?\d*$/.test(address);
  const [, inUrl] = /^(?!dns:|unix:)[a-z][\w+.-]*:\/\/(?:[^/]*@)?([^/]*)/i.exec(address) ?? [];
  if (!isPort && inUrl === undefined) return address;
  const meant = inUrl || `localhost:${/\d+/.exec(address)?.[0] ?? 9443}`;
  throw failure("bad-flag", `The address of ${name} must be HOST:PORT${isPort ? "" : ", not a URL"}.`, {
    hint: `Write --function ${name}=${meant}.${/^(https|grpcs):/i.test(address) ? " For TLS, give --tls-certs-dir." : ""}`,
  });
}

function asContext([context = new Map(), second]: readonly Value[], file: string | undefined): Mapping {
  if (isMapping(context) && second === undefined) return context;
  throw failure("bad-object", "The context must be one map.", { file, hint: "Write each entry as key: value." });
}
