import { failure, type Place } from "../../diagnostics/diagnostic.js";
import { tagOf } from "../../documents/jet-dialect.js";
import { rewriteEntries } from "../../documents/rewrite.js";
import { placeOf } from "../../documents/spans.js";
import { childMapping, isMapping, type Mapping, type Value } from "../../documents/value.js";
import { asVariables } from "../variables/written.js";
import { isExpression } from "./expressions.js";
import { readFlowTask } from "./flow-task.js";
import type { Task } from "./model.js";
import { type ListReader, type Nesting, NestingRefusal } from "./nesting.js";
import { isTemplated } from "./texts.js";

/** An `!include`, followed by the tasks of its file, or of every file that its name can come to. */
export async function readInclude(written: Mapping, place: Place, outer: Nesting, reader: ListReader): Promise<Task[]> {
  const { base, context, files } = reader;
  refuseCalls(written);
  const { head: bare, given, inside } = readFlowTask("include", written, place, base, outer);
  const keys = rewriteEntries(given, (value) => (isMapping(value) ? asVariables(value, context.report) : value));
  refuseSshNames(childMapping(keys, "vars"));
  const name = String(keys.get("file"));
  const from = place.file as string;
  const choices: string[] | undefined = isTemplated(name) ? [] : undefined;
  const head: Task = { ...bare, name: bare.name ?? `include ${name}`, keys, choices };

  function read(path: string, nesting: Nesting): Promise<Task[]> {
    const opened = withFile(nesting, files.idOf(path), path, place);
    return reader.list(files.read(path), { file: path }, opened);
  }

  if (choices === undefined) return [head, ...(await read(files.find(name, from), inside({ head, section: "tasks" })))];
  const lists = [[head]];
  for (const { file, path, pattern } of files.matching(name, from)) {
    // With the pattern among the open files, two files that both use it are no choice for each other.
    const nesting = withFile(inside({ head, section: "tasks", file }), pattern, name, place);
    try {
      if (!holdsTasks(files.read(path))) continue;
      lists.push(await read(path, nesting));
      choices.push(file);
    } catch (error) {
      // The pattern may well match the file that has it, or another that leads back there.
      if (!(error instanceof NestingRefusal && (error.cycleStart ?? Infinity) < nesting.files.length)) throw error;
    }
  }
  if (choices.length > 0) return lists.flat();
  throw failure("no-such-source", `No file of tasks has a name that ${name} can come to.`, {
    hint: "Put the files beside this one, or in tasks/. A variable stands for part of one name, with no slash.",
  });
}

const holdsTasks = (content: Value): boolean =>
  content === null || (Array.isArray(content) && (content.length === 0 || content.some((one) => tagOf(one))));

function withFile(nesting: Nesting, id: string, name: string, place: Place): Nesting {
  const files = [...nesting.files, { id, name }];
  const start = nesting.files.findIndex((open) => open.id === id);
  if (start === -1) return { ...nesting, files };
  const cycle = files.slice(start).map((open) => open.name);
  const details = { ...place, hint: "Move the tasks that they share to a file of their own." };
  throw new NestingRefusal(
    failure("bad-task", `Files include each other in a cycle: ${cycle.join(" -> ")}.`, details),
    start,
  );
}

function refuseCalls(written: Mapping): void {
  const key = ["file", "vars"].find((one) => isExpression(written.get(one)));
  if (key === undefined) return;
  throw failure("bad-task", `!include: ${key} cannot be a call, as it is checked before any host is touched.`, {
    ...placeOf(written, [key]),
    hint: key === "file" ? 'Write it as "os/{{ name }}.yml".' : "Write each name. Its value may be a call.",
  });
}

function refuseSshNames(variables: Mapping): void {
  const name = [...variables.keys()].find((one) => one.startsWith("jet_ssh_"));
  if (name === undefined) return;
  throw failure("bad-variables", `${name} belongs to an include, so it has no part in how a host is reached.`, {
    ...placeOf(variables, [name]),
    hint: "Move it to the inventory or the play.",
  });
}
