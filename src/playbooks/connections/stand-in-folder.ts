import { Refusal } from "../../functions/core/declare.js";

/**
 * For a shell that cannot enter its working directory, where programs such as find would fail. It moves to an empty,
 * read-only folder, which is as deep as the real one so that `..` leads to nothing either. It prints the real one.
 */
export const STAND_IN_FOLDER = `
k_stand_in=
k_enter_stand_in() {
  printf %s "\${2:-the working directory}"
  k_find_tmp
  mkdir "$k_tmp/$1" || return
  k_stand_in=$k_tmp/$1
  case $2 in *..*) set -- "$1" "" ;; esac
  mkdir -p "$k_stand_in/$2" && cd "$k_stand_in/$2" && chmod -R 555 "$k_stand_in"
}
k_remove_stand_in() { [ -z "$k_stand_in" ] || { cd /; chmod -R u+w "$k_stand_in"; rm -rf "$k_stand_in"; }; }`;

export const isStandIn = (folder: string): boolean => /\/\.kombustion-[\da-f]{32}(\/|$)/.test(folder);

export const relativePathRefusal = (path: string, closedFolder: string): Refusal =>
  new Refusal(`the path is relative to ${closedFolder}, which the task's user cannot enter`, {
    detail: path,
    hint: "Write the whole path, from /.",
  });
