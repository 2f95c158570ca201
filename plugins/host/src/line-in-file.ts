import { type Asking, ask, type Module, Sensitive } from "kombustion/plugin-api";
import { editLine, type LineEdit } from "./line-edit.js";
import { asOperand, succeed } from "./programs.js";
import { readTextFile, requireUtf8 } from "./text-file.js";

// A JSON Schema cannot admit a secret.
const PROPERTIES = String.raw`Struct[{
  path => String[1],
  Optional[line] => Variant[String, Sensitive[String]],
  Optional[regexp] => String[1],
  Optional[insert_after] => String[1],
  Optional[insert_before] => String[1],
  Optional[first_match] => Boolean,
  Optional[backrefs] => Boolean,
  Optional[remove] => Boolean,
  Optional[create] => Boolean,
  Optional[mode] => Pattern[/\A(0o0*[0-7]{1,4}|0[0-7]{3,4})\z/]
}]`;

interface Task extends Omit<LineEdit, "line"> {
  readonly path: string;
  readonly line?: string | Sensitive<string>;
  readonly create?: boolean;
  readonly mode?: string;
}

const edited = (text: string, { line, ...edit }: Task): string =>
  editLine(text, { ...edit, line: line instanceof Sensitive ? line.unwrap() : line });

const modeOf = ({ mode }: Task): number | undefined =>
  mode === undefined ? undefined : Number.parseInt(mode.replace("0o", ""), 8);

function* rewrite(task: Task): Asking<void> {
  const { path, text, mode = 0 } = yield* readTextFile(task.path);
  if (text === undefined) throw new Error(`${path} does not exist; set create: true to make it`);
  const most = task.line instanceof Sensitive ? modeOf(task) : undefined;
  // A secret does not go into a file that is more open than the task's mode.
  yield* ask.write(path, edited(text, task), most === undefined ? {} : { mode: mode & (most | 0o700) });
}

export const lineInFile: Module<Task> = {
  description: "Puts one line in a text file, replaces it or removes it. The rest of the file is left as it is.",
  properties: PROPERTIES,
  *query(task) {
    const { path, text } = yield* readTextFile(task.path);
    const before = text ?? "";
    const after = edited(before, task);
    if (text === undefined && !task.create && !task.remove) {
      // An earlier task may make the file, so it is `modify` that fails without it.
      return { need: "modify", fields: ["content"], diff: `${path} does not exist yet` };
    }
    if (after === before) return { need: "nothing" };
    requireUtf8(path, before);
    const diff = { path, before, after };
    return text === undefined ? { need: "create", diff } : { need: "modify", fields: ["content"], diff };
  },
  *create(task) {
    const { path } = yield* readTextFile(task.path);
    yield* succeed(["mkdir", "-p", asOperand(path).replace(/[^/]*$/, "")]);
    const mode = modeOf(task);
    yield* ask.write(path, edited("", task), mode === undefined ? {} : { mode });
  },
  modify: rewrite,
};
