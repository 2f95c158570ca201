import { CallError } from "../../functions/call-error.js";

/**
 * Programs such as find fail in a shell that cannot enter its working directory. `k_enter_fallback` moves such a shell
 * to an empty, read-only folder, and prints the real directory. The fallback is as deep as the real directory, so that
 * `..` leads to nothing either.
 */
export const FALLBACK_FOLDER = `
k_fallback=
k_enter_fallback() {
  printf %s "\${2:-the working directory}"
  k_find_tmp
  mkdir "$k_tmp/$1" || return
  k_fallback=$k_tmp/$1
  case $2 in *..*) set -- "$1" "" ;; esac
  mkdir -p "$k_fallback/$2" && cd "$k_fallback/$2" && chmod -R 555 "$k_fallback"
}
k_remove_fallback() { [ -z "$k_fallback" ] || { cd /; chmod -R u+w "$k_fallback"; rm -rf "$k_fallback"; }; }`;

export const isFallbackFolder = (folder: string): boolean => /\/\.kombustion-[\da-f]{32}(\/|$)/.test(folder);

export const relativePathRefusal = (path: string, inaccessibleFolder: string): CallError =>
  new CallError(`the path is relative to ${inaccessibleFolder}, which the task's user cannot enter`, {
    detail: path,
    hint: "Write the whole path, from /.",
  });
