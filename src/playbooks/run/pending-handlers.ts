import { dirname } from "node:path";
import { KombustionError } from "../../diagnostics/diagnostic.js";
import type { Report } from "../../diagnostics/report.js";
import { groupBy } from "../../documents/group-by.js";
import type { HostTarget } from "../connections/target.js";
import type { Play } from "../language/model.js";
import type { PlaybookEvent } from "./events.js";
import { addCheckpoint, HandlerRecords, removeRecord, type StoredRecord, shortHash } from "./handler-records.js";
import type { HostState } from "./host-state.js";
import type { PlaybookJob } from "./job.js";
import { type SelectedPlay, subscriptionsOf } from "./select.js";
import type { RunSettings } from "./settings.js";

/** The part of the run that pending handlers use. */
export interface HandlerContext {
  /** Where the host is, for the whole of the play. */
  targetOf(host: HostState, play: Play): Promise<HostTarget>;
  emit(event: PlaybookEvent): void;
}

/** The records of one subscription, for one host in its current play. */
interface SubscriptionRecords {
  readonly earlier: StoredRecord[];
  own?: StoredRecord | undefined;
  /** Whether this run has notified it too, even if that could not be recorded. */
  isRenewed?: boolean;
}

/**
 * Keeps notified handlers on the controller's disk until they have run. The notifying task would report no change in
 * the next run, so a handler that was cut off would otherwise be lost.
 */
export class PendingHandlers {
  readonly #stores = new Map<string, HandlerRecords>();
  /** The records that earlier runs left, by the play that is to run them and then by host. */
  readonly #leftPending = new Map<Play, Map<string, StoredRecord[]>>();
  readonly #records = new Map<HostState, Map<string, SubscriptionRecords>>();
  /** The host of the latest record, under whose name a failure to release the records is reported. */
  #lastRecorded: HostState | undefined;
  #hasWarned = false;

  constructor(
    private readonly plays: readonly Play[],
    selected: readonly SelectedPlay[],
    private readonly job: PlaybookJob,
    private readonly settings: RunSettings,
    report: Report,
  ) {
    const { workspace, facts } = job.functionContext;
    const hosts = new Set(selected.flatMap((one) => one.hosts));
    for (const playbook of new Set(settings.isSimulated ? [] : job.playbooks)) {
      const store = new HandlerRecords(playbook, facts.get("environment") as string | undefined, workspace);
      this.#stores.set(playbook, store);
      const records = store
        .read(report)
        .filter(({ host, entry = "" }) => hosts.has(host) && !job.entry?.others.includes(entry));
      const orphans: StoredRecord[] = [];
      for (const [play, some] of groupBy(records, (record) => this.#playFor(record, playbook))) {
        if (play === undefined) orphans.push(...some);
        else
          this.#leftPending.set(
            play,
            groupBy(some, ({ host }) => host),
          );
      }
      for (const [folder, some] of groupBy(orphans, ({ file }) => dirname(file))) {
        const names = [...new Set(some.map(({ host }) => host))].sort().join(", ");
        const message = `An earlier run left ${some[0]?.notify} pending on ${names}, and no handler subscribes to that there.`;
        report.warn("pending-handler", message, {
          file: playbook,
          hint: `If it has another name now, run it with --notify. Then delete ${folder}.`,
        });
      }
    }
  }

  /** Notifies what earlier runs left pending, and what `--notify` names. */
  async startPlay(host: HostState, play: Play, run: HandlerContext): Promise<void> {
    host.notified.clear();
    this.#records.delete(host);
    const left = this.#leftPending.get(play)?.get(host.name) ?? [];
    const asked = (this.settings.notify ?? []).filter((name) => subscriptionsOf(play.steps).has(name));
    for (const name of asked) host.notified.add(name);
    if (left.length + asked.length === 0) return;
    // If the address cannot be worked out, the host's first task reports that.
    const target = await run.targetOf(host, play).catch(() => undefined);
    if (target === undefined) return;
    for (const record of left) {
      const { notify, address, file } = record;
      if (address === this.#addressOf(target)) {
        host.notified.add(notify);
        this.#recordsFor(notify, host).earlier.push(record);
        continue;
      }
      const message = `An earlier run left ${notify} pending on a host of this name at another address.`;
      warn(host, run, message, `If it is the same machine, run it with --notify, and then delete ${file}.`);
    }
    for (const name of asked) await this.record(name, host, play, run);
  }

  wasLeftPending(name: string, host: HostState): boolean {
    return this.#recordsFor(name, host).earlier.length > 0;
  }

  isRecorded(name: string, host: HostState): boolean {
    return this.wasLeftPending(name, host) || this.#recordsFor(name, host).own !== undefined;
  }

  /**
   * Call this before the change is made. It returns a function that removes the record, for a step that changed
   * nothing.
   */
  async record(name: string, host: HostState, play: Play, run: HandlerContext): Promise<() => void> {
    const store = this.#stores.get(play.playbook);
    const records = this.#recordsFor(name, host);
    if (this.settings.isPlanning || store === undefined || records.own !== undefined) return () => {};
    const record = {
      play: play.name,
      namesakes: this.#namesakesOf(play),
      notify: name,
      host: host.name,
      address: this.#addressOf(await run.targetOf(host, play)),
      entry: this.job.entry?.key,
    };
    records.own = this.#attempt(() => store.write(record), host, run);
    records.isRenewed = true;
    this.#lastRecorded = host;
    return () => {
      const { own } = records;
      if (own !== undefined) records.isRenewed = false;
      records.own = undefined;
      if (own !== undefined) this.#attempt(() => removeRecord(own), host, run);
    };
  }

  /** Keeps a handler's progress in the subscription's records, for the run that takes them over. */
  checkpoint(name: string, host: HostState, key: string, value: string, run: HandlerContext): void {
    const { earlier, own = [] } = this.#recordsFor(name, host);
    for (const record of earlier.concat(own)) this.#attempt(() => addCheckpoint(record, key, value), host, run);
  }

  /** A handler's progress in an earlier run. Undefined if the handler has been notified again since. */
  lastCheckpoint(name: string, host: HostState, key: string): string | undefined {
    const { earlier, isRenewed } = this.#recordsFor(name, host);
    const [value, ...others] = new Set(earlier.map(({ checkpoints }) => checkpoints?.[key]));
    return !isRenewed && others.length === 0 && typeof value === "string" ? value : undefined;
  }

  /** Call this once all the handlers of the subscription have run. */
  finish(name: string, host: HostState, run: HandlerContext): void {
    const { earlier, own = [] } = this.#recordsFor(name, host);
    // A task after a flush may notify the same name, and then needs a new record.
    this.#records.get(host)?.delete(name);
    if (this.settings.isPlanning) return;
    for (const record of earlier.concat(own)) this.#attempt(() => removeRecord(record), host, run);
  }

  /** Call this when the run ends, however it ends. Until then, other runs leave this run's records alone. */
  release(run: HandlerContext): void {
    const host = this.#lastRecorded;
    if (host === undefined) return;
    for (const store of this.#stores.values()) this.#attempt(() => store.release(), host, run);
  }

  #recordsFor(name: string, host: HostState): SubscriptionRecords {
    const ofHost = this.#records.get(host) ?? new Map<string, SubscriptionRecords>();
    this.#records.set(host, ofHost);
    if (!ofHost.has(name)) ofHost.set(name, { earlier: [] });
    return ofHost.get(name) as SubscriptionRecords;
  }

  /**
   * The record's play. If that was renamed or its handler moved, another play of the host with the same subscription.
   */
  #playFor({ play: name, namesakes, notify, host }: StoredRecord, playbook: string): Play | undefined {
    const { inventory } = this.job;
    const candidates = this.plays.filter(
      (play) =>
        play.playbook === playbook &&
        play.groups.some((group) => inventory.groupsOf(host).includes(group.name)) &&
        subscriptionsOf(play.steps).has(notify),
    );
    return candidates.find((play) => play.name === name && this.#namesakesOf(play) === namesakes) ?? candidates[0];
  }

  #namesakesOf(play: Play): number {
    return this.plays.filter(({ playbook, name }) => playbook === play.playbook && name === play.name).indexOf(play);
  }

  #addressOf({ ssh }: HostTarget): string {
    return ssh === undefined ? "local" : shortHash(ssh.hostname, ssh.port, this.settings.sshConfig);
  }

  #attempt<T>(work: () => T, host: HostState, run: HandlerContext): T | undefined {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof KombustionError)) throw error;
      const message = `The record of pending handlers cannot be kept, so a run that is cut short may lose one. ${error.message}`;
      if (!this.#hasWarned) warn(host, run, message, "Set XDG_STATE_HOME to a folder that can be written.");
      this.#hasWarned = true;
      return undefined;
    }
  }
}

function warn({ name }: HostState, run: HandlerContext, message: string, hint: string): void {
  const diagnostic = { severity: "warning", code: "pending-handler", message, hint } as const;
  run.emit({ event: "diagnostic", host: name, diagnostic });
}
