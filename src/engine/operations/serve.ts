import { once } from "node:events";
import { type Diagnostic, failure } from "../../diagnostics/diagnostic.js";
import { child, type Mapping, type Value } from "../../documents/value.js";
import { responder } from "../../pipelines/crossplane/responder.js";
import { FunctionServer } from "../../pipelines/crossplane/server.js";
import { readCertificates } from "../../pipelines/crossplane/service.js";
import { Cue } from "../../pipelines/cue/program.js";
import { PluginSteps } from "../../pipelines/plugin-step.js";
import { openFunctionContext } from "../function-context.js";
import type { CommonOptions } from "../options.js";
import type { Run } from "../run.js";
import { flagOf, givenOptions } from "../targets.js";

const MOST_MEGABYTES = 1024;

export interface ServeOptions extends CommonOptions {
  readonly address?: string | undefined;
  /** By default `tcp`. */
  readonly network?: string | undefined;
  /** By default `TLS_SERVER_CERTS_DIR`. */
  readonly tlsServerCertsDir?: string | undefined;
  /** Another name for `tlsServerCertsDir`. */
  readonly tlsCertsDir?: string | undefined;
  readonly insecure?: boolean | undefined;
  /** In megabytes. By default `MAX_RECV_MESSAGE_SIZE`, or else 16. */
  readonly maxRecvMessageSize?: number | undefined;
  /** By default `MAX_CONCURRENCY`, or else 8. */
  readonly maxConcurrency?: number | undefined;
  readonly debug?: boolean | undefined;
  readonly ignoreDebugAnnotation?: boolean | undefined;
}

/** Serves until the client asks it to stop. */
export async function serve(run: Run, options: ServeOptions): Promise<void> {
  const { workspace, report } = run;
  const settings = {
    network: options.network ?? "tcp",
    address: options.address ?? defaultAddress(options),
    mostMegabytes: options.maxRecvMessageSize ?? numberVariable(run, "MAX_RECV_MESSAGE_SIZE", MOST_MEGABYTES) ?? 16,
    mostAtOnce: options.maxConcurrency ?? numberVariable(run, "MAX_CONCURRENCY") ?? 8,
    certificates: chooseCertificates(run, options),
  };
  const functionContext = await openFunctionContext(run, options);
  const cue = new Cue(workspace);
  const [plugins] = await Promise.all([
    functionContext.plugins(),
    // A missing cue is only a warning, because the server can still run plugins' steps.
    cue.isolated(["version"], "").catch((error) => report.addAsWarnings(error.diagnostics ?? [])),
  ]);
  report.throwIfFailed();
  run.flush();
  const running = {
    debugs: options.debug,
    annotationLogs: options.ignoreDebugAnnotation ? undefined : ("partial" as const),
    onDiagnostic: (found: Diagnostic) => run.reportNow([found]),
  };
  const logFailure = (request: Mapping, text: string): void => run.reportNow([describeFailure(request, text)]);
  const server = new FunctionServer(
    settings,
    responder(cue, new PluginSteps(functionContext), running, logFailure),
    run.workspace.clock,
  );
  const { signal } = run;
  const address = await server.listen();
  const steps = plugins.flatMap(({ prefix, running }) =>
    Object.keys(running.description.steps).map((key) => `${prefix.toLowerCase()}::${key}`),
  );
  run.notifyStatus(
    `Listening on ${address} with ${options.insecure ? "no TLS" : "mutual TLS"}, for ${["CUE scripts", ...steps].join(", ")}.`,
  );
  if (!signal.aborted) await once(signal, "abort");
  run.notifyStatus("Stopping, once the requests in hand are answered.");
  await server.close();
}

function numberVariable({ workspace }: Run, name: string, most = Number.MAX_SAFE_INTEGER): number | undefined {
  const text = workspace.variables[name];
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= most) return Number(text);
  throw failure("bad-flag", `The variable ${name} is ${JSON.stringify(text)}, which is not valid.`, {
    hint: `Set it to a whole number from 1 ${most === Number.MAX_SAFE_INTEGER ? "up" : `to ${most}`}, or unset it.`,
  });
}

/** Undefined for a server with no TLS. */
function chooseCertificates(
  { workspace, report }: Run,
  options: ServeOptions,
): ReturnType<typeof readCertificates> | undefined {
  const folder = options.tlsCertsDir || (options.tlsServerCertsDir ?? workspace.variables.TLS_SERVER_CERTS_DIR);
  if (!folder && !options.insecure) {
    throw failure("bad-flag", "There are no certificates to serve with.", {
      hint: "Give --tls-server-certs-dir, or set TLS_SERVER_CERTS_DIR. For local work, pass --insecure.",
    });
  }
  const certificates = folder ? readCertificates(workspace.directory, folder) : undefined;
  // Crossplane sets the variable in every pod, so only a flag shows that someone expects TLS.
  const [typed] = givenOptions(options, ["tlsServerCertsDir", "tlsCertsDir"]);
  if (folder && options.insecure && typed !== undefined) {
    const message = `--insecure wins over ${flagOf(typed)}: the certificates are ignored, and there is no TLS.`;
    report.warn("bad-flag", message, { hint: "Leave out --insecure to serve with them." });
  }
  return options.insecure ? undefined : certificates;
}

/** With no TLS, whoever can connect can run a script, so other machines are let in only on request. */
function defaultAddress({ insecure, network }: ServeOptions): string {
  return `${insecure ? (network === "tcp6" ? "[::1]" : "127.0.0.1") : ""}:9443`;
}

function describeFailure(request: Mapping, text: string): Diagnostic {
  const composite = ["observed", "composite", "resource"].reduce<Value | undefined>(child, request);
  const subject = [child(composite, "kind"), child(child(composite, "metadata"), "name")].filter(Boolean).join(" ");
  return { severity: "warning", code: "step-result", message: `${subject || "A request"} failed: ${text}` };
}
