import { temporaryFolder } from "../../host/temporary-folder.js";
import { catchSignals } from "../signals.js";

/** A private folder that is removed however `work` ends, short of SIGKILL. */
export async function withScratchFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  catchSignals();
  const { path, remove } = temporaryFolder("diff");
  return work(path).finally(remove);
}
