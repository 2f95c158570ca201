import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import type { Clock } from "../../host/clock.js";
import { FrameSplitter, MAX_BYTES, type ReplyFrame } from "./frames.js";

/** How long a host gets to stop its command and clean up, once its input has ended. */
const GRACE_MS = 3000;
const STDERR_DRAIN_MS = 300;
const MAX_ERROR_LENGTH = 8192;

// Every command needs one, and `randomUUID` draws from a pool that `randomBytes` lacks.
export const randomToken = (): string => randomUUID().replaceAll("-", "");

/** The process to start for a shell on a host: `sh` itself, or `ssh`. */
export interface ProcessSpec {
  readonly program: string;
  readonly args: readonly string[];
  readonly env: NodeJS.ProcessEnv;
  readonly cwd: string;
}

/** The channel's process has exited. The message is the end of its stderr. */
export class ChannelEnded extends Error {}

/** The streams to and from one shell. */
export class Channel {
  /** Ends each frame. The marker travels only on these streams, so no file or command on the host can forge a frame. */
  readonly marker = randomToken();
  /** Sees the raw text of both streams, for prompts that come before any frame. */
  onText: ((text: string) => void) | undefined;

  readonly #child: ChildProcessWithoutNullStreams;
  readonly #splitter = new FrameSplitter(this.marker);
  readonly #frames: ReplyFrame[] = [];
  readonly #exited: Promise<void>;
  readonly #waiting: (() => void)[] = [];
  #errorText = "";
  #isOpen = true;
  #hasExited = false;
  #markExited: () => void = () => {};

  constructor(
    { program, args, env, cwd }: ProcessSpec,
    private readonly clock: Clock,
  ) {
    // The child gets its own session, so that Ctrl-C reaches only the controller and nothing can prompt on the
    // terminal.
    const child = spawn(program, args, { env, cwd, detached: true });
    this.#child = child;
    this.#exited = new Promise<void>((resolve) => {
      this.#markExited = resolve;
      child.on("error", (error) => {
        this.#errorText += `cannot start ${program}: ${error.message}`;
        resolve();
      });
      child.on("close", () => resolve());
    }).then(() => {
      this.#isOpen = false;
      this.#hasExited = true;
      this.#wake();
    });
    // When file descriptors run out, the child has no streams, and only its error event follows.
    if (child.pid === undefined) {
      this.#isOpen = false;
      return;
    }
    child.on("exit", () => void this.end());
    child.stdin.on("error", () => void this.end());
    child.stdout.on("data", (chunk: Buffer) => this.#receive(chunk));
    // A ControlPersist master or a proxy may hold stderr open for much longer.
    child.stdout.on("end", () => this.#unlessExitedIn(STDERR_DRAIN_MS, () => child.stderr.destroy()));
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.#errorText = (this.#errorText + text).slice(-MAX_ERROR_LENGTH);
      this.onText?.(text);
    });
  }

  get isOpen(): boolean {
    return this.#isOpen;
  }

  /** The text on stderr since the last marker, which leaves out a login's banner. */
  get errorText(): string {
    return (this.#errorText.split(this.marker).at(-1) as string).replaceAll("\r", "").trim();
  }

  /** Resolves when the bytes have been written, or the stream has closed. */
  send(data: string | Uint8Array): Promise<void> {
    return new Promise((resolve) => {
      if (this.#isOpen) this.#child.stdin.write(data, () => resolve());
      else resolve();
    });
  }

  /** Waits for the next frame, and leaves it in the queue. */
  async peek(): Promise<ReplyFrame> {
    for (;;) {
      const [frame] = this.#frames;
      if (frame !== undefined) return frame;
      if (this.#hasExited) throw new ChannelEnded(this.errorText);
      await new Promise<void>((resolve) => this.#waiting.push(resolve));
    }
  }

  async next(): Promise<ReplyFrame> {
    const frame = await this.peek();
    this.#frames.shift();
    return frame;
  }

  /** Closes stdin, which tells the shell to stop its command, clean up and exit. A shell that stays is killed. */
  end(): Promise<void> {
    if (this.#isOpen) {
      this.#isOpen = false;
      this.#child.stdin.end();
      this.#unlessExitedIn(GRACE_MS, () => this.#signal("SIGTERM"));
      this.#unlessExitedIn(GRACE_MS + STDERR_DRAIN_MS, () => this.#destroy());
    }
    return this.#exited;
  }

  /** Detaches from the process, which exits by itself once its command has ended. */
  abandon(): Promise<void> {
    this.#isOpen = false;
    for (const stream of this.#child.stdio) stream?.destroy();
    this.#child.unref();
    this.#markExited();
    return this.#exited;
  }

  /** Ends the process at once. Use this only when nothing on the host has to be stopped. */
  kill(): Promise<void> {
    this.#signal("SIGTERM");
    return this.end();
  }

  #unlessExitedIn(milliseconds: number, action: () => void): void {
    void this.#exited.then(this.clock.after(milliseconds, action));
  }

  #receive(chunk: Buffer): void {
    this.onText?.(chunk.toString());
    this.#frames.push(...this.#splitter.push(chunk));
    if (this.#splitter.buffered > 2 * MAX_BYTES || this.#frames.length > 16) {
      this.#errorText = "the host sent far more than it was asked for";
      this.#frames.length = 0;
      this.#destroy();
    }
    this.#wake();
  }

  #wake(): void {
    for (const resume of this.#waiting.splice(0)) resume();
  }

  #destroy(): void {
    this.#signal("SIGKILL");
    for (const stream of this.#child.stdio) stream?.destroy();
  }

  #signal(signal: NodeJS.Signals): void {
    const { pid, exitCode, signalCode } = this.#child;
    if (pid === undefined || exitCode !== null || signalCode !== null) return;
    try {
      process.kill(-pid, signal);
    } catch {
      // The process has exited in the meantime.
    }
  }
}
