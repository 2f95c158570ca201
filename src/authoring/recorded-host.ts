import { CallError } from "../functions/call-error.js";
import type { FileInfo, Host } from "../playbooks/connections/host.js";
import { NoSuchFile } from "../playbooks/connections/read.js";
import { SIMULATED_HOST } from "../playbooks/run/simulated-hosts.js";
import { AccessLog } from "../playbooks/tasks/access-log.js";
import type { RunResult } from "../plugin-api/asks.js";
import type { RecordedAsk, RecordedRead, RecordedRun, RecordedStat } from "./module-case.js";

const PLAIN_FILE = { type: "file", mode: 0o644, size: 0, uid: 0, gid: 0, owner: "root", group: "root" } as const;

/**
 * Answers a module's asks from a recording, and holds the module to the rules that it meets on a host. To apply those
 * rules the log makes requests of its own, which are no part of the recording: to them, every file is public and unchanged.
 */
export class RecordedHost extends AccessLog {
  /** `next` gives the recorded ask that matches one which was made, or throws. */
  constructor(
    isSecret: () => boolean,
    private readonly next: (made: RecordedAsk) => RecordedAsk,
  ) {
    super(isSecret);
  }

  override stat(_host: Host, path: string): Promise<FileInfo | null> {
    const { answer, error } = this.next({ stat: path }) as RecordedStat;
    return super.stat(
      { ...SIMULATED_HOST, stat: () => given(answer ? { ...PLAIN_FILE, ...answer } : null, error) },
      path,
    );
  }

  override read(_host: Host, path: string): Promise<Buffer> {
    const { answer, error } = this.next({ read: path }) as RecordedRead;
    return super.read({ ...SIMULATED_HOST, read: () => fileWith(answer, error) }, path);
  }

  override write(_host: Host, path: string, content: string, mode: number | undefined): Promise<void> {
    const { error } = this.next({ write: path, content, mode });
    return super.write({ ...SIMULATED_HOST, write: () => given({ notes: [] }, error) }, path, content, mode);
  }

  override run(_host: Host, command: readonly string[], input: string | undefined): Promise<RunResult> {
    const { answer, error } = this.next({ run: command, input }) as RecordedRun;
    const result = { rc: 0, out: "", err: "", ...(typeof answer === "string" ? { out: answer } : answer) };
    const read = (path: string): Promise<Buffer> => {
      const found = [...this.files.values()].find((one) => one.path === path);
      return fileWith(found?.text, found?.sha256 === undefined ? "cannot read the file" : undefined);
    };
    return super.run({ ...SIMULATED_HOST, read, run: () => given(result, error) }, command, input);
  }
}

async function given<T>(answer: T, error: string | undefined): Promise<T> {
  if (error !== undefined) throw new CallError(error);
  return answer;
}

async function fileWith(text: string | null | undefined, error: string | undefined): Promise<Buffer> {
  if (typeof (await given(text, error)) !== "string") throw new NoSuchFile("the file to read does not exist");
  return Buffer.from(text as string);
}
