import type { SshFiles } from "./ssh-files.js";

/**
 * The SSH_ASKPASS program. It answers the prompts for a key's passphrase and for the destination's password, from its
 * environment. It answers no question about a host key, and no prompt of a jump host. OpenSSH starts a server's own
 * prompt with `(user@host)`.
 */
const ASKPASS = `#!/bin/sh
prompt=$1
case $prompt in "("*) asker=\${prompt%%) *} ;; *) asker=\${prompt%"'s password: "} ;; esac
case $prompt in
  "Enter passphrase for "*) answer=$KOMBUSTION_ASKPASS_PASSPHRASE ;;
  *[Pp]assword*) [ "\${asker##*@}" = "$KOMBUSTION_ASKPASS_HOST" ] && answer=$KOMBUSTION_ASKPASS_PASSWORD || exit 1 ;;
  *) exit 1 ;;
esac
[ "$answer" ] && printf '%s\\n' "$answer"
`;

interface LoginSecrets {
  readonly password: string | undefined;
  readonly passphrase: string | undefined;
}

/** The options and variables that give `ssh` the secrets, and keep it from waiting for a person. */
export function promptSettings(
  { password, passphrase }: LoginSecrets,
  host: string,
  files: SshFiles,
): { options: string[]; env: NodeJS.ProcessEnv } {
  // The ssh for a jump host inherits the variables, but not the options.
  if (!password && !passphrase) return { options: ["BatchMode=yes"], env: { SSH_ASKPASS_REQUIRE: "never" } };
  const keysOnly = password ? [] : ["PasswordAuthentication=no", "KbdInteractiveAuthentication=no"];
  return {
    options: ["BatchMode=no", "NumberOfPasswordPrompts=1", ...keysOnly],
    env: {
      SSH_ASKPASS: files.pathOf(ASKPASS),
      SSH_ASKPASS_REQUIRE: "force",
      KOMBUSTION_ASKPASS_HOST: host,
      KOMBUSTION_ASKPASS_PASSWORD: password ?? "",
      KOMBUSTION_ASKPASS_PASSPHRASE: passphrase ?? "",
    },
  };
}
