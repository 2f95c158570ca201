import { failure, type KombustionError } from "./diagnostic.js";

const CAUSES: Record<string, [cause: string, hint: string]> = {
  ENOENT: ["it does not exist", "Check the path; it is relative to the working directory."],
  EISDIR: ["it is a folder", "Name a file."],
  ENOTDIR: ["part of the path is not a folder", "Check the path."],
  EEXIST: ["part of the path is not a folder", "Check the path."],
  EACCES: ["permission is denied", "Check its owner and mode."],
  EPERM: ["permission is denied", "Check its owner and mode."],
  EROFS: ["the file system is read-only", "Choose a place that can be written."],
  ENOSPC: ["the disk is full", "Free some space and run the command again."],
  EFBIG: ["it would pass the limit on a file's size", "Raise the limit, which ulimit -f shows."],
  EDQUOT: ["the disk quota is used up", "Free some space and run the command again."],
};

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function fileFailure(action: "read" | "write", file: string, error: unknown): KombustionError {
  const [cause, hint] = CAUSES[errorCode(error) ?? ""] ?? [errorMessage(error)];
  return failure(`cannot-${action}`, `Cannot ${action} ${file}: ${cause}.`, { hint });
}
