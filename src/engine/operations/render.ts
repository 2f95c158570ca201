import { type Diagnostic, failure } from "../../diagnostics/diagnostic.js";
import { child, isMapping, type Mapping, type Value } from "../../documents/value.js";
import { readComposition } from "../../pipelines/crossplane/composition.js";
import { asObjects, placeOfObject, readOneObject, readYamlStream } from "../../pipelines/crossplane/objects.js";
import { observedState } from "../../pipelines/crossplane/observed.js";
import { render as renderSteps } from "../../pipelines/crossplane/render.js";
import { readCertificates } from "../../pipelines/crossplane/service.js";
import { Cue } from "../../pipelines/cue/program.js";
import { PluginSteps } from "../../pipelines/plugin-step.js";
import { formatRendered } from "../format-rendered.js";
import { openFunctionContext } from "../function-context.js";
import type { CommonOptions, Pairs } from "../options.js";
import { readPairs } from "../pairs.js";
import type { Run } from "../run.js";

export interface RenderOptions extends CommonOptions {
  readonly compositeFile: string;
  readonly compositionFile: string;
  readonly observed?: string | undefined;
  readonly requiredResources?: string | undefined;
  readonly context?: string | undefined;
  /** The gRPC address of each function, or step, that is not run here. */
  readonly function?: Pairs | undefined;
  readonly tlsCertsDir?: string | undefined;
  /** In seconds, for one gRPC call. By default 60. */
  readonly timeout?: number | undefined;
  readonly showSecrets?: boolean | undefined;
  readonly debug?: boolean | undefined;
  /** By default `yaml`. */
  readonly format?: "yaml" | "json" | undefined;
}

export interface RenderResult {
  readonly text: string;
}

export async function render(run: Run, options: RenderOptions): Promise<RenderResult> {
  const { workspace, report } = run;
  const { directory } = workspace;
  const { compositeFile, compositionFile, timeout = 60 } = options;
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
  const addresses = readPairs("--function", options.function);
  const given = {
    steps,
    observed: observedState(composite, stream(options.observed), options.observed ?? "", report),
    available: asObjects(stream(options.requiredResources), options.requiredResources ?? ""),
    context: asContext(stream(options.context), options.context),
    remotes: new Map(
      [...addresses].map(([name, address]) => [
        name,
        { address: checkedAddress(name, address), certificates, seconds: timeout },
      ]),
    ),
    cue: new Cue(workspace),
    running: {
      debugs: options.debug,
      annotationLogs: "all" as const,
      onDiagnostic: (found: Diagnostic) => run.reportNow([found]),
    },
  };
  const plugins = new PluginSteps(await openFunctionContext(run, options));
  const rendered = await renderSteps({ ...given, plugins }, report);
  for (const name of rendered.dropped) {
    report.warn(
      "dropped-resource",
      `The observed resource ${rendered.redactor.maskName(name)} would be dropped: no step desires it, so Crossplane would delete it.`,
      {
        hint: "To keep it, return it on every run.",
      },
    );
  }
  return run.mask.verbatim({ text: formatRendered(rendered, options, report) });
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
