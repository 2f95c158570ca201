import { type Asking, ask, hostModule } from "kombustion/plugin-api";
import { type CronEntry, cronLine } from "./cron-line.js";
import { readCrontab } from "./crontab.js";
import { Lines } from "./lines.js";
import { requireUtf8 } from "./text-file.js";

const NO_PROGRAM = "crontab is not installed on the host";
// Each try that fails means that another writer got through.
const MOST_TRIES = 100;
const MARKER = "# kombustion: ";
// A job or a variable, which may be disabled.
const ENTRY_LINE = /^#?([\d*@]|\w+\s*=)/;

interface Task extends CronEntry {
  readonly remove: boolean;
}

/** The line with single spaces between its time fields and after them, and none at its ends. */
const tidied = (line: string): string =>
  line.trim().replace(/^(@\w+\s+|([\d*]\S*\s+)(\S+\s+){4})/, (times) => times.replace(/\s+/g, " "));

/** Where the entry stands already with no marker above it, as when it was once added by hand. */
function unmarkedTwin(lines: Lines, task: Task): number | undefined {
  const spellings = [cronLine({ ...task, disabled: false }), cronLine(task)].map(tidied);
  return lines
    .indexesOf((line) => spellings.includes(tidied(line)))
    .find((index) => !lines.at(index - 1)?.startsWith(MARKER));
}

function edit(text: string, task: Task): { existed: boolean; after: string } {
  const marker = MARKER + task.entry;
  const lines = new Lines(text);
  const markers = lines.indexesOf((line) => line === marker);
  const twin = markers.length > 0 || task.remove ? undefined : unmarkedTwin(lines, task);
  lines.remove(markers.flatMap((index) => (ENTRY_LINE.test(lines.at(index + 1) ?? "") ? [index, index + 1] : [index])));
  if (twin !== undefined) lines.remove([twin]);
  const place = markers[0] ?? twin;
  if (!task.remove) {
    // A variable reaches only the jobs below it.
    const index = place ?? (task.value === undefined ? lines.length : 0);
    lines.insert(index, marker);
    lines.insert(index + 1, cronLine(task));
  }
  return { existed: place !== undefined, after: lines.toString() };
}

/** cron passes over a job in its own folder whose user it does not know, and some crons the whole file. */
function* requireUser({ user, cron_file, value, remove }: Task): Asking<void> {
  if (user === undefined || value !== undefined || remove || !/^([^/]|\/etc\/cron)/.test(cron_file ?? "")) return;
  if ((yield* ask.run(["id", "-u", user])).rc !== 0) throw new Error(`the host has no user ${user}; create it first`);
}

function* rewrite(task: Task): Asking<void> {
  yield* requireUser(task);
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const crontab = yield* readCrontab(task);
    if (crontab === undefined) throw new Error(`${NO_PROGRAM}; install cron first`);
    requireUtf8(crontab.name, crontab.text);
    // crontab refuses a table whose last line has no newline.
    if (yield* crontab.write(edit(crontab.text, task).after.replace(/[^\n]$/, "$&\n"))) return;
  }
  throw new Error("the crontab was never the same when it was read again, so it was not written");
}

const time = (description: string, names = "") => {
  const point = `(\\d+${names})`;
  const item = `((\\*|${point}-${point})(/0*[1-9]\\d*)?|${point})`;
  return { type: "string", pattern: `^${item}(,${item})*$`, description: `${description} By default *.` } as const;
};

/** A user's crontab is private, so a plan shows the task's own job and none of the other lines. */
function describeEntry(crontab: string, task: Task): string {
  const job = task.remove || task.value !== undefined ? [] : [`line: ${cronLine(task)}`];
  return [`path: ${crontab}`, `entry: ${task.entry}`, ...job].join("\n");
}

export const cron = hostModule({
  description: "Keeps one named job or variable in a crontab. Other lines are left as they are.",
  properties: {
    type: "object",
    additionalProperties: false,
    required: ["entry"],
    properties: {
      entry: {
        type: "string",
        pattern: "^[^\\r\\n]+$",
        description: "The entry's name, by which later runs find it. It is kept in a comment.",
      },
      job: {
        type: "string",
        format: "shell",
        description: "The shell command. % and newlines reach the shell as they are.",
      },
      unsafe: { type: "boolean", default: false, description: "Let a value that is put into `job` be shell text." },
      value: {
        type: "string",
        pattern: "^[^\\r\\n]*$",
        description: "In place of `job`, sets the variable that `entry` names, such as MAILTO.",
      },
      minute: time("0 to 59, or a list, range or step such as */5."),
      hour: time("0 to 23."),
      day: time("The day of the month, 1 to 31."),
      month: time("1 to 12, or jan to dec.", "|[A-Za-z]{3}"),
      weekday: time("0 to 7, where both are Sunday, or sun to sat.", "|[A-Za-z]{3}"),
      special_time: {
        enum: ["reboot", "hourly", "daily", "weekly", "monthly", "yearly", "annually"],
        description: "In place of the five time fields.",
      },
      user: {
        type: "string",
        pattern: "^[^-\\s]\\S*$",
        description: "Whose job it is. By default the task's user, or root with `cron_file`.",
      },
      cron_file: {
        type: "string",
        format: "path",
        pattern: "^(/.+|[\\w-]+)$",
        description: "Use this file, not the user's crontab: a name in /etc/cron.d, with no dot, or an absolute path.",
      },
      disabled: { type: "boolean", default: false, description: "Keep the entry, but as a comment." },
      remove: { type: "boolean", default: false, description: "Remove the entry." },
    },
  },
  *query(task) {
    const crontab = yield* readCrontab(task);
    if (crontab === undefined) {
      if (!task.remove) cronLine(task);
      // An earlier task may install it, so it is the step that fails without it.
      return { need: task.remove ? "remove" : "create", diff: `${NO_PROGRAM} yet` };
    }
    const { name, text } = crontab;
    const { existed, after } = edit(text, task);
    if (after === text) return { need: "nothing" };
    requireUtf8(name, text);
    const diff = task.cron_file === undefined ? describeEntry(name, task) : { path: name, before: text, after };
    if (task.remove) return { need: "remove", diff };
    return existed ? { need: "modify", fields: ["entry"], diff } : { need: "create", diff };
  },
  create: rewrite,
  modify: rewrite,
  remove: rewrite,
});
