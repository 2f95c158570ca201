import type { DownloadEvent } from "../host/project.js";
import { printStatus, showLiveLines } from "./print.js";
import { catchSignals } from "./signals.js";

const MOST_NAMED = 3;

/** A line for each finished download and, on a terminal, one below them for those under way. */
export function downloadProgress(): (event: DownloadEvent) => void {
  const running: string[] = [];
  return ({ state, name }) => {
    // An archive is about to be written to the cache.
    catchSignals();
    if (state === "retrying") return printStatus(name);
    if (state === "started") running.push(name);
    else running.splice(running.indexOf(name), 1);
    const more = running.length > MOST_NAMED ? ` and ${running.length - MOST_NAMED} more` : "";
    showLiveLines(running.length === 0 ? [] : [`Downloading ${running.slice(0, MOST_NAMED).join(", ")}${more}…`]);
    if (state === "finished") printStatus(`Downloaded ${name}`);
  };
}
