import { failure } from "../../diagnostics/diagnostic.js";
import { child, type Mapping, type Value } from "../../documents/value.js";
import { responder } from "../../pipelines/crossplane/responder.js";
import { FunctionServer } from "../../pipelines/crossplane/server.js";
import { readCertificates } from "../../pipelines/crossplane/service.js";
import { Cue } from "../../pipelines/cue/program.js";
import { PluginSteps } from "../../pipelines/plugin-step.js";
import type { Invocation } from "../invocation.js";
import { printDiagnostics, printStatus } from "../print.js";
import { onStopRequest } from "../signals.js";
import { withSurroundings } from "../surroundings.js";

interface Options {
  address?: string;
  network: string;
  tlsServerCertsDir?: string;
  tlsCertsDir?: string;
  insecure?: boolean;
  maxRecvMessageSize: number;
  maxConcurrency: number;
  debug?: boolean;
  ignoreDebugAnnotation?: boolean;
  environment?: string;
}

export async function run(invocation: Invocation<Options>): Promise<void> {
  const { options, workspace, report, givenFlags } = invocation;
  const folder = options.tlsCertsDir || options.tlsServerCertsDir;
  if (!folder && !options.insecure) {
    throw failure("bad-flag", "There are no certificates to serve with.", {
      hint: "Give --tls-server-certs-dir, or set TLS_SERVER_CERTS_DIR. For local work, pass --insecure.",
    });
  }
  const certificates = folder ? readCertificates(workspace.directory, folder) : undefined;
  // Crossplane sets the variable in every pod, so only a flag shows that someone expects TLS.
  const typed = givenFlags.find(({ name }) => name.endsWith("-certs-dir"));
  if (folder && options.insecure && typed !== undefined) {
    report.warn("bad-flag", `--insecure wins over ${typed.name}: the certificates are ignored, and there is no TLS.`, {
      hint: "Leave out --insecure to serve with them.",
    });
  }
  const isVerbose = options.verbose === true || options.debug === true;
  await withSurroundings(invocation, async (surroundings) => {
    const cue = new Cue(workspace);
    const [plugins] = await Promise.all([
      surroundings.plugins(),
      // A server for plugins' steps alone needs no cue.
      cue.isolated(["version"], "").catch((error) => report.addAsWarnings(error.diagnostics ?? [])),
    ]);
    report.throwIfFailed();
    printDiagnostics(report.take(), isVerbose);
    const running = {
      debugs: options.debug,
      annotationLogs: options.ignoreDebugAnnotation ? undefined : ("partial" as const),
      onDiagnostic: (found: (typeof report.diagnostics)[number]) => printDiagnostics([found], isVerbose),
    };
    const server = new FunctionServer(
      {
        network: options.network,
        address: options.address ?? defaultAddress(options),
        certificates: options.insecure ? undefined : certificates,
        mostMegabytes: options.maxRecvMessageSize,
        mostAtOnce: options.maxConcurrency,
      },
      responder(cue, new PluginSteps(surroundings), running, logFailure),
    );
    const stopped = new Promise<void>((resolve) => onStopRequest(resolve));
    const address = await server.listen();
    const steps = plugins.flatMap(({ prefix, running }) =>
      Object.keys(running.description.steps).map((key) => `${prefix.toLowerCase()}::${key}`),
    );
    printStatus(
      `Listening on ${address} with ${options.insecure ? "no TLS" : "mutual TLS"}, for ${["CUE scripts", ...steps].join(", ")}.`,
    );
    await stopped;
    printStatus("Stopping, once the requests in hand are answered.");
    await server.close();
  });
}

/** With no TLS, whoever can connect can run a script, so other machines are let in only on request. */
function defaultAddress({ insecure, network }: Options): string {
  return `${insecure ? (network === "tcp6" ? "[::1]" : "127.0.0.1") : ""}:9443`;
}

function logFailure(request: Mapping, text: string): void {
  const composite = ["observed", "composite", "resource"].reduce<Value | undefined>(child, request);
  const subject = [child(composite, "kind"), child(child(composite, "metadata"), "name")].filter(Boolean).join(" ");
  printDiagnostics(
    [{ severity: "warning", code: "step-result", message: `${subject || "A request"} failed: ${text}` }],
    false,
  );
}
