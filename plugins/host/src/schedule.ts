export const TIME_FIELDS = ["minute", "hour", "day", "month", "weekday"] as const;

type Field = (typeof TIME_FIELDS)[number];

export interface Schedule extends Partial<Record<Field, string>> {
  readonly special_time?: string;
}

const RANGES = { minute: [0, 59], hour: [0, 23], day: [1, 31], month: [1, 12], weekday: [0, 7] } as const;
const NAMES: Partial<Record<Field, readonly string[]>> = {
  month: ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"],
  weekday: ["sun", "mon", "tue", "wed", "thu", "fri", "sat"],
};
const DAYS_IN_MONTH = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

function numberOf(text: string, field: Field): number {
  const [lowest, highest] = RANGES[field];
  if (/^\d+$/.test(text)) {
    if (Number(text) >= lowest && Number(text) <= highest) return Number(text);
    throw new Error(`${field} must be from ${lowest} to ${highest}`);
  }
  const names = NAMES[field] ?? [];
  if (names.includes(text.toLowerCase())) return lowest + names.indexOf(text.toLowerCase());
  throw new Error(`there is no ${field} ${text}; write one of ${names.join(", ")}`);
}

/** cron ignores a whole file in /etc/cron.d for one bad field, and tells only its log. */
function valuesOf(text: string, field: Field): number[] {
  const [lowest, highest] = RANGES[field];
  return text.split(",").flatMap((item) => {
    const [range = "", every = "1"] = item.split("/");
    const ends = range === "*" ? [lowest, highest] : range.split("-").map((end) => numberOf(end, field));
    const [first = lowest, last = first] = ends;
    const step = Number(every);
    if (last < first)
      throw new Error(`${field} has the range ${range}, which runs backwards; list its values, or write two ranges`);
    if (step > highest - lowest + 1)
      throw new Error(`${field} has a step of ${step}, but cron starts again after ${highest}; use a longer unit`);
    return Array.from({ length: Math.floor((last - first) / step) + 1 }, (_, at) => first + at * step);
  });
}

export function scheduleText(schedule: Schedule): string {
  if (schedule.special_time !== undefined) {
    const clash = TIME_FIELDS.find((field) => schedule[field] !== undefined);
    if (clash) throw new Error(`special_time and ${clash} cannot both be given`);
    return `@${schedule.special_time}`;
  }
  const [, , days = [], months = []] = TIME_FIELDS.map((field) => valuesOf(schedule[field] ?? "*", field));
  if (months.every((month) => Math.min(...days) > (DAYS_IN_MONTH[month - 1] as number)))
    throw new Error(`day ${schedule.day} never comes in month ${schedule.month}`);
  return TIME_FIELDS.map((field) => schedule[field] ?? "*").join(" ");
}
