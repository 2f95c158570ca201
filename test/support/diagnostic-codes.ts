import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseAst } from "rolldown/parseAst";
import { ROOT } from "./project.js";

interface Node {
  readonly type: string;
  readonly [key: string]: unknown;
}

/** Codes that the source builds from a fixed start and a word, by that start. */
const ENDINGS: Record<string, string[]> = {
  "cannot-": ["read", "write", "run"],
  "unknown-": ["function", "backend", "module", "step"],
};

function flatten(value: unknown, nodes: Node[] = []): Node[] {
  if (typeof value !== "object" || value === null) return nodes;
  if ("type" in value) nodes.push(value as Node);
  for (const inner of Object.values(value)) flatten(inner, nodes);
  return nodes;
}

/** The name that a node declares, assigns or calls. */
function nameOf(value: unknown): string | undefined {
  if (!value) return undefined;
  const { name, id, key, left, parameter, property } = value as Node;
  return (name as string | undefined) ?? nameOf(id ?? key ?? left ?? parameter ?? property);
}

/** The texts that an expression can give, as far as they are written in it. */
function textsOf(value: unknown): string[] {
  const node = value as Node | undefined;
  switch (node?.type) {
    case "Literal":
      return typeof node.value === "string" ? [node.value] : [];
    case "ConditionalExpression":
      return [node.consequent, node.alternate].flatMap(textsOf);
    case "LogicalExpression":
      return [node.left, node.right].flatMap(textsOf);
    case "TemplateLiteral": {
      const start = (node.quasis as { value: { raw: string } }[])[0]?.value.raw ?? "";
      if (!/^[a-z]+-$/.test(start)) return [];
      const endings = ENDINGS[start];
      if (endings === undefined) throw new Error(`src/ builds codes that start with ${start}. List them in ENDINGS.`);
      return endings.map((ending) => start + ending);
    }
    default:
      return [];
  }
}

/** The place of the parameter `code`, for each function that has one. A constructor goes by its class's name. */
function codePlaces(nodes: readonly Node[]): Map<string | undefined, Set<number>> {
  const places = new Map<string | undefined, Set<number>>();
  for (const node of nodes) {
    const members = node.type === "ClassDeclaration" ? ((node.body as Node).body as Node[]) : [];
    const declared = members.find(({ kind }) => kind === "constructor")?.value ?? node.init ?? node.value ?? node;
    const place = ((declared as Node).params as Node[] | undefined)?.findIndex((one) => nameOf(one) === "code") ?? -1;
    if (place >= 0) places.set(nameOf(node), (places.get(nameOf(node)) ?? new Set<number>()).add(place));
  }
  return places;
}

/** Every diagnostic code in `src/`: text that goes to a parameter, key or variable called `code` or `…_CODE`. */
export function diagnosticCodes(): string[] {
  const nodes = readdirSync(join(ROOT, "src"), { recursive: true, encoding: "utf8" })
    // What runs inside the sandbox reports causes, which the host turns into codes.
    .filter((file) => file.endsWith(".ts") && !file.includes("guest"))
    .flatMap((file) => flatten(parseAst(readFileSync(join(ROOT, "src", file), "utf8"), { lang: "ts" })));
  const places = codePlaces(nodes);
  const texts = nodes.flatMap((node) => {
    if (/^code$|_CODE$/.test(nameOf(node) ?? "") && node.type !== "BinaryExpression")
      return textsOf(node.value ?? node.init ?? node.right);
    const called = nameOf(node.callee);
    if (called === undefined) return [];
    return [...(places.get(called) ?? [])].flatMap((place) => textsOf((node.arguments as Node[])[place]));
  });
  return [...new Set(texts.filter((text) => /^[a-z][a-z0-9-]+$/.test(text)))].sort();
}
