import type { Answer, EngineEvent, Question } from "../../engine/events.js";
import type { PlaybookOptions } from "../../engine/options.js";
import type { KindName } from "../../engine/results.js";
import type { ToolEvent } from "../../engine/tool-events.js";
import type { PlaybookEvent } from "../../playbooks/run/events.js";
import { WorkingHosts } from "./playbooks/progress.js";
import { Transcript } from "./playbooks/transcript.js";
import { formatEvent, RunningResources } from "./stacks/progress.js";
import { paintByMark } from "./text.js";
import { View } from "./view.js";

const REDRAW_MILLISECONDS = 200;

type Event<Type = EngineEvent["type"]> = Extract<EngineEvent, { type: Type }>;

interface RunningPlaybook {
  readonly entry: string | undefined;
  readonly hosts: WorkingHosts;
  print(event: PlaybookEvent): void;
}

/**
 * The base of the views whose operations change things. It shows stack events and playbook transcripts as they come. On
 * a terminal, other entries' events are held back while a question is open or a playbook runs.
 */
export class ProgressView<Result, Options extends object = object> extends View<Result, Options & PlaybookOptions> {
  /** The kind of the one file that was named by its path. Undefined for the manifest's entries. */
  protected fileKind: KindName | undefined;
  readonly #resources = new RunningResources();
  #playbook: RunningPlaybook | undefined;
  #isAsking = false;
  #held: (EngineEvent | ToolEvent)[] = [];
  #pipedPasswords: Promise<string[]> | undefined;
  readonly #redraw = this.terminal.isInteractive
    ? setInterval(() => this.#draw(), REDRAW_MILLISECONDS).unref()
    : undefined;

  override notify(event: EngineEvent | ToolEvent): void {
    if (this.#mustWait(event)) this.#held.push(event);
    else this.showEvent(event);
  }

  override async request(question: Question): Promise<Answer> {
    this.#isAsking = true;
    this.terminal.showLiveLines([]);
    try {
      return await this.ask(question);
    } finally {
      this.#isAsking = false;
      this.#release();
    }
  }

  override close(): void {
    clearInterval(this.#redraw);
    this.#isAsking = false;
    this.#release();
    this.terminal.showLiveLines([]);
  }

  protected async ask(question: Question): Promise<Answer> {
    const { canPrompt, passwordFromPipe, readInputLines } = await import("../prompt.js");
    const { system } = this.terminal;
    if (question.type !== "password" || !question.required || canPrompt(system)) return super.request(question);
    const { askLoginPassword, askSudoPassword } = this.options;
    this.#pipedPasswords ??= readInputLines(system, [askLoginPassword, askSudoPassword].filter(Boolean).length);
    return passwordFromPipe(await this.#pipedPasswords, question.for);
  }

  protected showEvent(event: EngineEvent | ToolEvent): void {
    if (event.type === "start") this.fileKind = event.file;
    else if (event.type === "stack-event") this.#showStackEvent(event);
    else if (event.type === "playbook-start") this.#startPlaybook(event);
    else if (event.type === "playbook-event") this.#showPlaybookEvent(event.event);
    else if (event.type === "playbook-end") this.#endPlaybook();
    else super.notify(event);
  }

  /** Prints lines of a plan, coloured by their marks. If stdout is for JSON, they go to stderr. */
  protected printPlan(lines: readonly string[]): void {
    const { terminal } = this;
    terminal.showLiveLines([]);
    if (this.wantsJson) terminal.writeStderr(`${lines.join("\n")}\n`);
    else terminal.print(paintByMark(lines, terminal.colours.stdout));
  }

  #mustWait(event: EngineEvent | ToolEvent): boolean {
    if (!this.terminal.isInteractive) return false;
    const entry = "entry" in event ? event.entry : undefined;
    return this.#isAsking || (this.#playbook !== undefined && entry !== undefined && entry !== this.#playbook.entry);
  }

  #release(): void {
    for (const event of this.#held.splice(0)) this.notify(event);
  }

  #showStackEvent({ entry, scope, inProgress, event }: Event<"stack-event">): void {
    // A nested stack's own events repeat its parent's.
    if (scope === "nested-stack") return;
    const { terminal } = this;
    const prefix = entry === undefined ? "" : `${entry}/`;
    this.#resources.follow(prefix + event.logicalId, event, inProgress, terminal.system.clock.now());
    this.#draw();
    if (!terminal.isInteractive || !inProgress || scope === "stack") terminal.printStatus(formatEvent(event, prefix));
  }

  #startPlaybook({ entry, files, mode }: Event<"playbook-start">): void {
    const { terminal } = this;
    terminal.showLiveLines([]);
    let print = (_event: PlaybookEvent): void => {};
    if (mode !== "preview" && !this.wantsJson) {
      if (entry !== undefined) terminal.printText(`\n${entry}: Run ${files.join(", ")}\n`);
      const transcript = new Transcript(terminal, mode === "check");
      print = (event) => transcript.follow(event);
    } else if (mode !== "preview" && entry === undefined) print = (event) => terminal.printJson(event, 0);
    this.#playbook = { entry, print, hosts: new WorkingHosts() };
  }

  #showPlaybookEvent(event: PlaybookEvent): void {
    this.#playbook?.hosts.follow(event, this.terminal.system.clock.now());
    // The live lines are cleared first. Otherwise the next redraw would erase the text printed here.
    if (event.event !== "start" && event.event !== "finish") this.terminal.showLiveLines([]);
    this.#playbook?.print(event);
  }

  #endPlaybook(): void {
    this.#playbook = undefined;
    this.terminal.showLiveLines([]);
    this.#release();
  }

  #draw(): void {
    const { terminal } = this;
    if (!terminal.isInteractive || this.#isAsking) return;
    terminal.showLiveLines((this.#playbook?.hosts ?? this.#resources).lines(terminal.system.clock.now()));
  }
}
