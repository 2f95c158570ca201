import { builtIn, CallError } from "../contract.js";

export const echo = builtIn({
  description: "Prints a message.",
  isHostless: true,
  unrendered: ["msg"],
  properties: {
    type: "object",
    additionalProperties: false,
    required: ["msg"],
    properties: { msg: { type: "string", description: "The text to show. It is hidden if it is made from a secret." } },
  },
  prepare: async (_given, task) => ({ message: await task.show("msg") }),
  query: () => ({ need: "passive" }),
  passive: ({ message }) => ({ message }),
});

export const fail = builtIn({
  description: "Fails the host.",
  isHostless: true,
  unrendered: ["msg"],
  properties: {
    type: "object",
    additionalProperties: false,
    properties: { msg: { type: "string", description: "The reason to show." } },
  },
  prepare: async (_given, task) => ({ message: (await task.show("msg")) || "fail invoked" }),
  query: () => ({ need: "passive" }),
  passive({ message }) {
    throw new CallError(message);
  },
});
