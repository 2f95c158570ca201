import { ask, hostModule } from "kombustion/plugin-api";

export const marker = hostModule({
  description: "Keeps a text in a file on a playbook's host.",
  properties: {
    type: "object",
    additionalProperties: false,
    required: ["path", "text"],
    properties: { path: { type: "string" }, text: { type: "string" } },
  },
  *query({ path, text }) {
    if ((yield* ask.stat(path)) === null) return { need: "create", diff: { path, before: "", after: text } };
    const before = yield* ask.read(path);
    if (before === text) return { need: "nothing" };
    return { need: "modify", fields: ["content"], diff: { path, before, after: text } };
  },
  *create({ path, text }) {
    yield* ask.write(path, text);
  },
  *modify({ path, text }) {
    yield* ask.write(path, text);
  },
});
