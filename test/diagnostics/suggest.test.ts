import { expect, test } from "vitest";
import { suggest } from "../../src/diagnostics/suggest.js";

test("a list that is cut short starts with the names that hold the given one", () => {
  const names = [...Array.from({ length: 30 }, (_, at) => `Control.Part${at}`), "VpcId"];
  expect(suggest("Id", names)).toMatch(/^Use one of: VpcId, Control\.Part0, .*Part18, …$/);
});
