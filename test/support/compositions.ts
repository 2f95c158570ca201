import { stringify } from "yaml";

export const RENDER = "render xr.yaml composition.yaml";

export const base64 = (text) => Buffer.from(text).toString("base64");

/** A composite, and a Composition for it. A step is a CUE script, or the fields that differ from a script's. */
export const composition = (...steps) => ({
  "xr.yaml": stringify({ apiVersion: "example.com/v1", kind: "XApp", metadata: { name: "shop" } }),
  "composition.yaml": stringify(
    {
      apiVersion: "apiextensions.crossplane.io/v1",
      kind: "Composition",
      spec: {
        pipeline: steps.map((step, at) => ({
          step: `s${at}`,
          functionRef: { name: "function-kombustion" },
          ...(typeof step === "string" ? { input: { script: step } } : step),
        })),
      },
    },
    { lineWidth: 0 },
  ),
});

/** The result of `render --json`, with what it said beside it. */
export async function rendered(made, flags = "") {
  const { stdout, stderr } = await made.succeed(`${RENDER} --json${flags}`);
  return { ...JSON.parse(stdout), stdout, stderr };
}
