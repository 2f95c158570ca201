import { execFile } from "node:child_process";
import { lookup, lookupService } from "node:dns/promises";
import { lstatSync } from "node:fs";
import { hostname } from "node:os";
import { resolve } from "node:path";
import { failure } from "../diagnostics/diagnostic.js";
import { errorCode, fileFailure } from "../diagnostics/system-error.js";
import { readText } from "../documents/files.js";
import { MEGABYTE } from "../documents/limits.js";
import { writeFiles } from "../documents/write-file.js";
import type { Workspace } from "../host/project.js";
import type { FileStatus, RunResult } from "../plugin-api/asks.js";
import { CallError } from "./call-error.js";
import { killChild } from "./kill-child.js";
import { MACHINE_LIMITS, type Machine, TOO_SLOW } from "./machine.js";

const [MOST_BYTES, MOST_MILLISECONDS] = [MACHINE_LIMITS.megabytes * MEGABYTE, MACHINE_LIMITS.seconds * 1000];

/** The machine that Kombustion itself runs on. Paths are relative to the working directory. */
export class Controller implements Machine {
  constructor(private readonly workspace: Workspace) {}

  async variable(name: string): Promise<string | undefined> {
    return Object.hasOwn(this.workspace.variables, name) ? this.workspace.variables[name] : undefined;
  }

  async stat(path: string): Promise<FileStatus | null> {
    try {
      const found = lstatSync(resolve(this.workspace.directory, path));
      const type = found.isFile()
        ? "file"
        : found.isDirectory()
          ? "directory"
          : found.isSymbolicLink()
            ? "link"
            : "other";
      return { type, mode: found.mode & 0o7777, size: found.size, uid: found.uid, gid: found.gid };
    } catch (error) {
      if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return null;
      throw fileFailure("read", path, error);
    }
  }

  async read(path: string): Promise<string> {
    return readText(this.workspace.directory, path);
  }

  async write(path: string, content: string, mode?: number): Promise<void> {
    writeFiles(this.workspace.directory, [[path, content, mode]]);
  }

  run([program = "", ...args]: readonly string[], input = ""): Promise<RunResult> {
    const { directory: cwd, variables: env, clock } = this.workspace;
    const options = { cwd, env, maxBuffer: MOST_BYTES, killSignal: "SIGKILL" as const };
    return new Promise<RunResult>((resolveRun, reject) => {
      const child = execFile(program, args, options, (error, out, err) => {
        cancelDeadline();
        if (error === null || typeof error.code === "number") resolveRun({ rc: Number(error?.code ?? 0), out, err });
        else reject(error);
      });
      const cancelDeadline = clock.after(MOST_MILLISECONDS, () => killChild(child));
      // A program need not read all of its input.
      child.stdin?.on("error", () => {}).end(input);
    }).catch((error) => {
      const limits = `it passed the limit of ${MACHINE_LIMITS.seconds} s or ${MACHINE_LIMITS.megabytes} MB`;
      const cause = error.killed || error instanceof RangeError ? limits : (error.signal ?? errorCode(error));
      throw failure("cannot-run", `Cannot run ${program}: ${cause === "ENOENT" ? "there is no such program" : cause}.`);
    });
  }

  async download(url: URL, headers: ReadonlyMap<string, string>): Promise<string> {
    const { EnvHttpProxyAgent, fetch } = await import("undici");
    const { variables, clock } = this.workspace;
    // undici reads the process's own variable for any of these three that is undefined.
    const dispatcher = new EnvHttpProxyAgent({
      httpProxy: variables.http_proxy ?? variables.HTTP_PROXY ?? "",
      httpsProxy: variables.https_proxy ?? variables.HTTPS_PROXY ?? "",
      noProxy: variables.no_proxy ?? variables.NO_PROXY ?? "",
      proxyTunnel: false,
    });
    const deadline = new AbortController();
    const cancelDeadline = clock.after(MOST_MILLISECONDS, () => deadline.abort());
    const refuse = (cause: string, hint: string): Error =>
      new CallError(cause, { code: "cannot-read", detail: url.origin, hint });
    let response: Awaited<ReturnType<typeof fetch>>;
    const chunks: Uint8Array[] = [];
    let length = 0;
    try {
      response = await fetch(url, {
        dispatcher,
        headers: [...headers],
        // A redirect would take a token to another server.
        redirect: headers.size > 0 ? "manual" : "follow",
        signal: deadline.signal,
      });
      // The size is counted after decompression.
      for await (const chunk of response.body ?? []) {
        length += chunk.length;
        if (length > MOST_BYTES) break;
        chunks.push(chunk);
      }
    } catch (error) {
      const cause = (error as Error).cause ?? error;
      const { name } = cause as Error;
      throw refuse(
        deadline.signal.aborted ? TOO_SLOW : `the request failed with ${errorCode(cause) ?? name}`,
        "Check the address, the network and the proxy variables.",
      );
    } finally {
      cancelDeadline();
      await dispatcher.destroy();
    }
    if (!response.ok)
      throw refuse(
        `the server answered HTTP ${response.status}`,
        "Check the address and the headers. With headers, a redirect is not followed.",
      );
    if (length > MOST_BYTES)
      throw refuse(`the answer is larger than the limit of ${MACHINE_LIMITS.megabytes} MB`, "Check the address.");
    try {
      return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
    } catch {
      throw refuse("the answer is not UTF-8 text", "Serve it as base64.");
    }
  }

  async hostName(): Promise<string> {
    return hostname();
  }

  async addressOf(name: string): Promise<string | undefined> {
    return (await lookup(name, { order: "ipv4first" }).catch(() => undefined))?.address;
  }

  async nameOf(address: string): Promise<string | undefined> {
    return (await lookupService(address, 0).catch(() => undefined))?.hostname;
  }
}
