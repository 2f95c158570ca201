import { counted } from "../../diagnostics/counted.js";
import { PROJECT_CACHE, userCacheDirectory } from "../../host/cache.js";
import { verifyArchives } from "../../host/cache-upkeep.js";
import type { Invocation } from "../invocation.js";
import { printJson, printResult } from "../print.js";

export async function run({ options, workspace, report }: Invocation<{ json?: boolean }>): Promise<void> {
  const remedies = new Map([
    [PROJECT_CACHE, "Restore it from version control, or run kombustion vendor."],
    [userCacheDirectory(workspace), "Run kombustion install in a project that uses it, or kombustion cache clean."],
  ]);
  const archives = [...remedies].flatMap(([folder, hint]) =>
    verifyArchives(workspace.directory, folder).map((archive) => {
      if (!archive.intact) report.error("integrity", `${archive.file} is damaged, and will not be run.`, { hint });
      return archive;
    }),
  );
  if (options.json) printJson(archives);
  else
    printResult(
      `${counted(archives.length, "archive")} checked, ${archives.filter(({ intact }) => !intact).length} damaged.`,
    );
}
