import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { allCommands, dryRun } from "../support/command-tree.js";
import { blocks, PAGES, read, words as wordsOf } from "../support/manual.js";
import { project, ROOT } from "../support/project.js";

test("every link between pages leads to a file and a heading", () => {
  const anchors = (page: string): string[] =>
    Array.from(read(page).matchAll(/^#+ (.*)/gm), ([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = PAGES.flatMap((page) =>
    Array.from(read(page).matchAll(/\]\((?!http)([^)#]*)#?([^)]*)\)/g))
      .filter(([, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page;
        return !existsSync(join(ROOT, target)) || (anchor && !anchors(target).includes(anchor));
      })
      .map(([link]) => `${page} ${link}`),
  );
  expect(broken).toEqual([]);
});

test("every file and folder that the architecture page names is in src/", () => {
  const paths = Array.from(read("docs/architecture.md").matchAll(/`([a-z-]+\/[\w./-]*)`/g), ([, path]) => path);
  expect(paths).toContain("engine/engine.ts");
  expect(paths.filter((path) => path !== "src/" && !existsSync(join(ROOT, "src", path)))).toEqual([]);
});

test("the README links to every page", () => {
  expect(PAGES.slice(1).filter((page) => !read("README.md").includes(`(${page}`))).toEqual([]);
});

test("every command that a page shows is accepted by the command line", () => {
  const refused = (args: string): boolean => dryRun(wordsOf(args)).path === undefined;
  const typed = PAGES.flatMap((page) => blocks(page, "sh")).flatMap((text) =>
    Array.from(text.matchAll(/^(?:kombustion|node dist\/kombustion\.js) (.*)/gm), ([, args]) => args as string),
  );
  expect(typed.length).toBeGreaterThan(40);
  expect(typed.filter(refused)).toEqual([]);

  // A sentence may name a command without its arguments.
  const mentioned = PAGES.flatMap((page) =>
    Array.from(read(page).matchAll(/`kombustion ([^`…]+)`/g), ([, args]) => args as string),
  );
  const isWrong = (args: string): boolean => /unknown|excess|invalid/.test(dryRun(wordsOf(args)).refusal?.code ?? "");
  expect([...new Set(mentioned)].filter(isWrong)).toEqual([]);
});

test("every flag that --help shows is in the manual", () => {
  const manual = PAGES.map(read).join("\n");
  const flags = allCommands().flatMap(({ options }) =>
    options.flatMap(({ long, hidden }) => (long && !hidden ? [long] : [])),
  );
  expect([...new Set(flags)].filter((flag) => !new RegExp(`${flag}(?![\\w-])`).test(manual))).toEqual([]);
});

test("the pages on modules name every key of every one", async () => {
  const modules = JSON.parse((await project().succeed("docs modules --json")).stdout);
  const pages = PAGES.filter((page) => page.startsWith("docs/modules"))
    .map((page) => read(page))
    .join("\n");
  const words = Object.entries(modules).flatMap(([tag, { properties }]) => [
    `!${tag}`,
    ...Object.keys(properties.properties),
  ]);
  expect(words).toContain("!copy");
  expect(words.filter((word) => !new RegExp(`\`${word}\\*?\``).test(pages))).toEqual([]);
});
