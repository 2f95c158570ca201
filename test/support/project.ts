import { spawn } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, inject, onTestFinished, vi } from "vitest";
import { runInProcess } from "./in-process.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BIN = join(ROOT, "dist/kombustion.js");

export const DEAD_END = inject("deadEnd");
const NO_REGISTRY = `registry=${DEAD_END}/\nfetch-retries=0\n`;

// Node.js or the C library reads these as a process starts, so in this process they would test nothing.
const PROCESS_VARIABLE = /^(NODE_\w+|TZ|LANG|LC_\w+)$/;

const wordsOf = (args) => (typeof args === "string" ? args.split(" ") : args);

const waiterFor = (output) => (pattern) =>
  vi.waitFor(() => expect(output.stdout + output.stderr).toMatch(pattern), { timeout: 30_000, interval: 10 });

/** A scratch folder with a home of its own, in which commands are run. */
export class Project {
  base = realpathSync(mkdtempSync(join(tmpdir(), "kombustion-test-")));
  directory = join(this.base, "project");
  home = join(this.base, "home");
  env = { PATH: process.env.PATH, HOME: this.home, KOMBUSTION_GITHUB_API_URL: DEAD_END };

  constructor(files = {}) {
    mkdirSync(this.directory);
    this.write({ "../home/.npmrc": NO_REGISTRY, ...files });
  }

  path(file) {
    return join(this.directory, file);
  }

  /** Anything but text or bytes is written as JSON. */
  write(files) {
    for (const [file, content] of Object.entries(files)) {
      mkdirSync(dirname(this.path(file)), { recursive: true });
      const isRaw = typeof content === "string" || content instanceof Uint8Array;
      writeFileSync(this.path(file), isRaw ? content : JSON.stringify(content, null, 2));
    }
    return this;
  }

  read(file) {
    return readFileSync(this.path(file), "utf8");
  }

  bytes(file) {
    return readFileSync(this.path(file));
  }

  has(file) {
    return existsSync(this.path(file));
  }

  /** Starts any program. The promise also has the `child`, and `printed` to wait for its output. */
  exec(program, args, { env = {}, cwd = this.directory, stdin = "ignore" } = {}) {
    const child = spawn(program, args, { cwd, env: { ...this.env, ...env }, stdio: [stdin, "pipe", "pipe"] });
    const result = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (text) => {
        result[name] += text;
      });
    }
    const ended = new Promise((resolve, reject) => {
      child.on("error", reject).on("close", (code, signal) => resolve({ ...result, code, signal }));
    });
    return Object.assign(ended, { child, printed: waiterFor(result) });
  }

  /**
   * Runs a command line in this process, on a `TestClock`. `args` is a list, or text to split at spaces. The promise
   * also has the `clock`, `printed` and `interrupt`. With a variable that only a new process heeds, this is `spawn`.
   */
  run(args, { env = {}, cwd = this.directory, ...options } = {}) {
    if (Object.keys(env).some((name) => PROCESS_VARIABLE.test(name))) return this.spawn(args, { env, cwd, ...options });
    const running = runInProcess(wordsOf(args), { ...options, variables: { ...this.env, ...env }, directory: cwd });
    return Object.assign(running, { printed: waiterFor(running.output) });
  }

  /** Runs the built CLI as a process, for a test of signals, pipes, limits or start-up. */
  spawn(args, options) {
    return this.exec(process.execPath, [BIN, ...wordsOf(args)], options);
  }

  /** Runs the CLI on a pseudo-terminal, typing each answer once its question has appeared. All output is in stdout. */
  async converse(args, dialogue = [], options = {}) {
    const command = `"${process.execPath}" "${BIN}" ${args}`;
    const running = this.exec("script", ["-qec", command, "/dev/null"], { ...options, stdin: "pipe" });
    for (const [question, answer] of dialogue) {
      await running.printed(question);
      running.child.stdin.write(answer);
    }
    return running;
  }

  async succeed(args, options) {
    const result = await this.run(args, options);
    expect(result.code, result.stderr).toBe(0);
    return result;
  }

  /** Expects a clean failure, and returns what was said. */
  async fail(args, options) {
    const { code, stdout, stderr } = await this.run(args, options);
    expect({ code, stdout }, stderr).toEqual({ code: 1, stdout: "" });
    expect(stderr).not.toMatch(/\[internal\]|node:internal/);
    return stderr;
  }

  /** The expanded template, as data. */
  async generate(args, options) {
    const list = typeof args === "string" ? args.split(" ") : args;
    return JSON.parse((await this.succeed(["generate", ...list, "--stdout", "--format", "json"], options)).stdout);
  }

  remove() {
    rmSync(this.base, { recursive: true, force: true });
  }
}

/** A project that is removed when the current test ends. */
export function project(files) {
  const created = new Project(files);
  onTestFinished(() => created.remove());
  return created;
}
