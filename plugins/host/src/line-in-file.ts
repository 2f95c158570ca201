import { type Asking, ask, hostModule } from "kombustion/plugin-api";
import { editLine, type LineEdit } from "./line-edit.js";
import { asOperand, succeed } from "./programs.js";
import { readTextFile, requireUtf8 } from "./text-file.js";

interface Task extends LineEdit {
  readonly path: string;
  readonly create: boolean;
  readonly mode?: string;
}

function* rewrite(task: Task): Asking<void> {
  const { path, text } = yield* readTextFile(task.path);
  if (text === undefined) throw new Error(`${path} does not exist; set create: true to make it`);
  yield* ask.write(path, editLine(text, task));
}

export const lineInFile = hostModule({
  description: "Puts one line in a text file, replaces it or removes it. The rest of the file is left as it is.",
  properties: {
    type: "object",
    additionalProperties: false,
    required: ["path"],
    properties: {
      path: { type: "string", minLength: 1, description: "The file. A symbolic link is followed." },
      line: { type: "string", pattern: "^[^\\r\\n]*$", description: "One line, without its newline." },
      regexp: { type: "string", minLength: 1, description: "Finds the line to replace, or all the lines to remove." },
      insert_after: {
        type: "string",
        minLength: 1,
        description: "A new line goes after the line that matches this expression, or at the end with EOF.",
      },
      insert_before: {
        type: "string",
        minLength: 1,
        description: "A new line goes before the line that matches this expression, or at the start with BOF.",
      },
      first_match: { type: "boolean", default: false, description: "Use the first matching line, not the last." },
      backrefs: {
        type: "boolean",
        default: false,
        description: "Fill \\1 and \\g<name> in `line` from `regexp`. Without a match, nothing is added.",
      },
      remove: { type: "boolean", default: false, description: "Remove the lines that match `regexp`, or else `line`." },
      create: { type: "boolean", default: false, description: "Make the file and its parents if they do not exist." },
      mode: {
        type: "string",
        pattern: "^(0o0*[0-7]{1,4}|0[0-7]{3,4})$",
        description: "The mode of a file that `create` makes, such as 0o600.",
      },
    },
  },
  *query(task) {
    const { path, text } = yield* readTextFile(task.path);
    const before = text ?? "";
    const after = editLine(before, task);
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
    const mode = task.mode === undefined ? {} : { mode: Number.parseInt(task.mode.replace("0o", ""), 8) };
    yield* ask.write(path, editLine("", task), mode);
  },
  modify: rewrite,
});
