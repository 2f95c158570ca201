const TIME_FIELDS = ["minute", "hour", "day", "month", "weekday"] as const;

export interface CronEntry extends Partial<Record<(typeof TIME_FIELDS)[number], string>> {
  readonly entry: string;
  readonly job?: string;
  readonly value?: string;
  readonly special_time?: string;
  readonly user?: string;
  readonly cron_file?: string;
  readonly disabled: boolean;
}

const RANGES = { minute: [0, 59], hour: [0, 23], day: [1, 31], month: [1, 12], weekday: [0, 7] } as const;

/** cron ignores a whole file in /etc/cron.d for one bad field, and tells only its log. */
function timeField(entry: CronEntry, field: (typeof TIME_FIELDS)[number]): string {
  const text = entry[field] ?? "*";
  const [lowest, highest] = RANGES[field];
  const numbers = text.replace(/\/\d+/g, "").match(/\d+/g) ?? [];
  if (numbers.some((number) => Number(number) < lowest || Number(number) > highest)) {
    throw new Error(`${field} must be from ${lowest} to ${highest}`);
  }
  return text;
}

function schedule(entry: CronEntry): string {
  if (entry.special_time === undefined) return TIME_FIELDS.map((field) => timeField(entry, field)).join(" ");
  const clash = TIME_FIELDS.find((field) => entry[field] !== undefined);
  if (clash) throw new Error(`special_time and ${clash} cannot both be given`);
  return `@${entry.special_time}`;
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
  return [schedule(entry), ...user, command(job)].join(" ");
}

export function cronLine(entry: CronEntry): string {
  return `${entry.disabled ? "#" : ""}${entry.value === undefined ? jobLine(entry) : assignment(entry, entry.value)}`;
}
