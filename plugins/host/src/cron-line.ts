import { type Schedule, scheduleText, TIME_FIELDS } from "./schedule.js";

const LONGEST_COMMAND = 998;

export interface CronEntry extends Schedule {
  readonly entry: string;
  readonly job?: string;
  readonly value?: string;
  readonly user?: string;
  readonly cron_file?: string;
  readonly disabled: boolean;
}

/** Text that cron hands to the shell as exactly `job`. To cron, a bare % ends the command. */
function command(job: string): string {
  // A line cannot hold a newline, and crons disagree about a backslash before another one or before a %.
  if (!/[\r\n]|\\[\\%]|\\$/.test(job)) return job.replaceAll("%", "\\%");
  const octal = (character: string): string => `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`;
  return `eval "$(printf '${job.replace(/[\r\n\\%']|^-/g, octal)}')"`;
}

function assignment(entry: CronEntry, value: string): string {
  const clash = (["job", "special_time", ...TIME_FIELDS] as const).find((key) => entry[key] !== undefined);
  if (clash) throw new Error(`value and ${clash} cannot both be given`);
  if (!/^[A-Za-z_]\w*$/.test(entry.entry)) throw new Error("with value, entry must be the name of a variable");
  // cron drops blanks and one pair of quotes around a value, and has no escapes.
  if (!/^$|^[\s"']|[\s"']$/.test(value)) return `${entry.entry}=${value}`;
  const quote = ['"', "'"].find((candidate) => !value.includes(candidate));
  if (quote === undefined) throw new Error("cron cannot hold this value, which has both kinds of quote");
  return `${entry.entry}=${quote}${value}${quote}`;
}

function jobLine(entry: CronEntry): string {
  // A YAML block ends in a newline that is no part of the command.
  const job = entry.job?.replace(/\n+$/, "");
  if (!job?.trim()) throw new Error("job or value is required, unless remove is set");
  const user = entry.cron_file === undefined ? [] : [entry.user ?? "root"];
  const text = command(job);
  // The crontab program refuses such a line itself, but nothing checks a file.
  if (entry.cron_file !== undefined && text.length > LONGEST_COMMAND)
    throw new Error(`job is over the ${LONGEST_COMMAND} characters that cron reads; put it in a script`);
  return [scheduleText(entry), ...user, text].join(" ");
}

export function cronLine(entry: CronEntry): string {
  return `${entry.disabled ? "#" : ""}${entry.value === undefined ? jobLine(entry) : assignment(entry, entry.value)}`;
}
