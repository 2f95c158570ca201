import { spawnSync } from "node:child_process";
import { lacking, requireProgram } from "../../support/prerequisites.js";
import { inMountNamespace, sharedSshd } from "../../support/sshd.js";
import { isRoot } from "./fixtures.js";

export const ALICE = 54_001;
export const BOB = 54_002;
export const PASSWORD = `p'a"ss $(w) \\é`;

const PAM = ["auth required pam_unix.so nodelay", "account required pam_permit.so", "session required pam_permit.so"];
const lines = (...texts) => `printf '%s\\n' ${texts.map((text) => `'${text}'`).join(" ")}`;

// Only the server's own mount namespace has these users, and its changes to /etc stay in memory.
const SETUP = `
mount -t tmpfs -o mode=755 none /home
mkdir /home/.etc /home/.work
mount -t overlay -o lowerdir=/etc,upperdir=/home/.etc,workdir=/home/.work none /etc
for folder in /run /var/lib/sudo /var/log; do [ ! -d $folder ] || mount -t tmpfs -o mode=755 none $folder; done
mkdir /run/sshd
hash=$(openssl passwd -6 '${PASSWORD.replaceAll("'", "'\\''")}')
for account in alice:${ALICE} bob:${BOB}; do
  name=\${account%:*} id=\${account#*:}
  sed -i "/^$name:/d" /etc/passwd /etc/group /etc/shadow
  echo "$name:x:$id:$id::/home/$name:/bin/sh" >>/etc/passwd
  echo "$name:x:$id:" >>/etc/group
  echo "$name:$hash:19000::::::" >>/etc/shadow
  install -d -m 700 -o $id -g $id /home/$name
done
for shell in tcsh zsh fish; do
  echo "$shell-user:x:${ALICE}:${ALICE}::/home/alice:$(command -v $shell)" >>/etc/passwd
  echo "$shell-user:*:19000::::::" >>/etc/shadow
done
${lines("Defaults !fqdn, !syslog, use_pty, timestamp_timeout=0", "root ALL=(ALL) ALL", "alice ALL=(ALL) NOPASSWD: ALL", "bob ALL=(root) ALL")} >/etc/sudoers
${lines(...PAM)} >/etc/pam.d/sudo
${lines(...PAM)} >/etc/pam.d/sshd
${lines("auth sufficient pam_rootok.so", ...PAM)} >/etc/pam.d/su`;

/** A shared sshd with two users. alice may use sudo freely. bob needs his password, and may only become root. */
export function sshdWithAccounts(options = {}) {
  const sshd = sharedSshd({ wrap: inMountNamespace(SETUP), ...options });
  return (context) => {
    requireProgram(context, "sudo", "sudo");
    requireProgram(context, "openssl", "openssl");
    if (!isRoot || spawnSync("unshare", ["-m", "true"]).status !== 0)
      lacking(context, "users in a mount namespace", "run as root, on Linux");
    return sshd(context);
  };
}
