import { builtIn, CallError, type ModuleContext } from "../contract.js";

const conditions = <const Description extends string>(description: Description) =>
  ({ type: "array", description }) as const;

const EXPECTED = { true: true, false: false, all_true: true, all_false: false } as const;

export const assert = builtIn({
  description: "Fails the host unless every test that is given passes.",
  isHostless: true,
  unrendered: ["msg"],
  conditions: [...Object.keys(EXPECTED), "some_true"],
  properties: {
    type: "object",
    additionalProperties: false,
    properties: {
      msg: { type: "string", description: "The reason to show." },
      true: { description: "A condition that must hold." },
      false: { description: "A condition that must not hold." },
      all_true: conditions("Conditions that must all hold."),
      all_false: conditions("Conditions of which none may hold."),
      some_true: conditions("Conditions of which at least one must hold."),
    },
  },
  async prepare(_given, task) {
    const fault = await firstFault(task);
    return { fault, message: fault && (await task.show("msg")) };
  },
  query: () => ({ need: "passive" }),
  passive({ fault, message }) {
    if (fault !== undefined) throw new CallError(message ? `${message} (${fault})` : fault);
  },
});

async function firstFault(task: ModuleContext): Promise<string | undefined> {
  for (const [key, expected] of Object.entries(EXPECTED)) {
    const missed = (await task.test(key)).find(({ holds }) => holds !== expected);
    if (missed === undefined) continue;
    const which = typeof missed.at === "number" ? `condition ${missed.at + 1} of ${key}` : `the condition under ${key}`;
    return `${which} ${expected ? "does not hold" : "holds"}`;
  }
  if (task.written("some_true") === undefined || (await task.test("some_true")).some(({ holds }) => holds))
    return undefined;
  return "no condition of some_true holds";
}
