import { type Asking, hostModule } from "kombustion/plugin-api";
import { type CronEntry, cronLine } from "./cron-line.js";
import { readCrontab } from "./crontab.js";
import { Lines } from "./lines.js";
import { requireUtf8 } from "./text-file.js";

const MARKER = "# kombustion: ";
// A job or a variable, which may be disabled.
const ENTRY_LINE = /^#?([\d*@]|\w+\s*=)/;

interface Task extends CronEntry {
  readonly remove: boolean;
}

function edit(text: string, task: Task): { existed: boolean; after: string } {
  const marker = MARKER + task.entry;
  const lines = new Lines(text);
  const markers = lines.indexesOf((line) => line === marker);
  lines.remove(markers.flatMap((index) => (ENTRY_LINE.test(lines.at(index + 1) ?? "") ? [index, index + 1] : [index])));
  if (!task.remove) {
    // A variable reaches only the jobs below it.
    const index = markers[0] ?? (task.value === undefined ? lines.length : 0);
    lines.insert(index, marker);
    lines.insert(index + 1, cronLine(task));
  }
  return { existed: markers.length > 0, after: lines.toString() };
}

function* rewrite(task: Task): Asking<void> {
  const crontab = yield* readCrontab(task);
  // crontab refuses a table whose last line has no newline.
  yield* crontab.write(edit(crontab.text, task).after.replace(/[^\n]$/, "$&\n"));
}

const time = (description: string, names = "") => {
  const point = `(\\d+${names})`;
  const item = `((\\*|${point}-${point})(/0*[1-9]\\d*)?|${point})`;
  return { type: "string", pattern: `^${item}(,${item})*$`, description: `${description} By default *.` } as const;
};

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
      job: { type: "string", description: "The shell command. % and newlines reach the shell as they are." },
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
        pattern: "^(/.+|[\\w-]+)$",
        description: "Use this file, not the user's crontab: a name in /etc/cron.d, with no dot, or an absolute path.",
      },
      disabled: { type: "boolean", default: false, description: "Keep the entry, but as a comment." },
      remove: { type: "boolean", default: false, description: "Remove the entry." },
    },
  },
  *query(task) {
    const { name, text } = yield* readCrontab(task);
    const { existed, after } = edit(text, task);
    if (after === text) return { need: "nothing" };
    requireUtf8(name, text);
    const diff = { path: name, before: text, after };
    if (task.remove) return { need: "remove", diff };
    return existed ? { need: "modify", fields: ["entry"], diff } : { need: "create", diff };
  },
  create: rewrite,
  modify: rewrite,
  remove: rewrite,
});
