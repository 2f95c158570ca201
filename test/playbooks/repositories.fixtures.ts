import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { hostname } from "node:os";
import { afterAll } from "vitest";
import { sh, tree } from "../support/alternate-root.js";
import { onHost } from "../support/playbooks.js";
import { lacking, requireProgram, requireRoot } from "../support/prerequisites.js";
import { BIN, Project, project } from "../support/project.js";
import { inMountNamespace } from "../support/sshd.js";

const PROGRAMS = {
  gpg: "gpg",
  "gpg-agent": "gpg-agent",
  curl: "curl",
  "dpkg-scanpackages": "dpkg-dev",
  rpmsign: "rpm",
  createrepo_c: "createrepo-c",
  dnf: "dnf",
  zypper: "zypper",
  sudo: "sudo",
};

export const LOGIN = "ann:s3%2Fcret";

// For each of the keys `first` and `second`, and each version of demo: an apt and an RPM repository that the key signs.
const BUILD = `export GNUPGHOME="$PWD/gnupg" HOME="$PWD"; mkdir -m 700 gnupg; trap 'gpgconf --kill all' EXIT
for key in first second; do
  gpg --batch --passphrase '' --quick-generate-key "$key@example.com" rsa2048 sign 1y
  gpg --export $key >$key.gpg; gpg --armor --export $key >$key.asc
  gpg --with-colons --list-keys $key | sed -n 's/^fpr:*\\([0-9A-F]*\\):$/\\1/p' >$key.fingerprint
done
gpg --armor --export-secret-keys first >private.asc
chmod 755 deb/*/DEBIAN
for made in first/1.0 first/2.0 second/2.0; do (
  key=\${made%/*} version=\${made#*/} top=$PWD
  mkdir -p $made/apt/dists/stable/main/binary-all; dpkg-deb -Znone --build deb/$version $made/apt
  rpmbuild -bb -D "wanted $version" -D "_rpmdir $top/$made/rpm" -D "_tmppath $top" -D "__os_install_post %{nil}" demo.spec
  rpmsign -D "_gpg_name $key" -D "__gpg $(command -v gpg)" --addsign $made/rpm/noarch/*.rpm
  createrepo_c --no-database $made/rpm; gpg -u $key --armor --detach-sign $made/rpm/repodata/repomd.xml
  cp $key.asc $made/rpm/repodata/repomd.xml.key
  cd $made/apt; index=main/binary-all/Packages; dpkg-scanpackages . >dists/stable/$index; cd dists/stable
  printf 'Suite: stable\\nComponents: main\\nDate: %s\\nSHA256:\\n %s %s %s\\n' "$(date -Ru -d "-$((9 - \${version%.*})) min")" \\
    $(sha256sum <$index | cut -c-64) $(wc -c <$index) $index | gpg -u $key --clearsign >InRelease
); done
gpg --batch --faked-system-time $(($(date +%s) + 5)) --quick-set-expire $(cat first.fingerprint) 2y
gpg --armor --export first >renewed.asc`;

let built: Project | undefined;
afterAll(() => built?.remove());

function signedRepositories() {
  if (built !== undefined) return built;
  const made = new Project({
    "demo.spec": `Name: demo\nVersion: %{wanted}\nRelease: 1\nSummary: demo\nLicense: MIT\nBuildArch: noarch\nAutoReqProv: no
%description\ndemo\n%install\nmkdir -p %{buildroot}/var\nprintf %{wanted} >%{buildroot}/var/demo\n%files\n/var/demo\n`,
  });
  for (const version of ["1.0", "2.0"]) {
    made.write({
      [`deb/${version}/DEBIAN/control`]: `Package: demo\nVersion: ${version}-1\nArchitecture: all
Maintainer: Nobody <nobody@example.com>\nDescription: demo\n`,
      [`deb/${version}/var/demo`]: version,
    });
  }
  built = made;
  sh(made, BUILD);
  return made;
}

/** Serves /apt and /rpm from the folder `site.serves`, and /key from `site.key`. Below /private, it wants `LOGIN`. */
async function serve(context, source) {
  const site = { serves: "first/1.0", key: "first.asc", requests: [], fails: (_path) => false, url: "" };
  const server = createServer(({ url, headers }, response) => {
    site.requests.push(url);
    if (site.fails(url)) return response.writeHead(503).end();
    if (url.startsWith("/private") && headers.authorization !== `Basic ${btoa(decodeURIComponent(LOGIN))}`)
      return response.writeHead(401, { "WWW-Authenticate": 'Basic realm="test"' }).end();
    const path = url.replace(/^\/(private|other)|\?.*/g, "");
    const file = path === "/key" ? site.key : site.serves + path;
    return source.has(file) && !path.endsWith("/") ? response.end(source.bytes(file)) : response.writeHead(404).end();
  }).listen(0, "127.0.0.1");
  context.onTestFinished(() => server.close());
  await once(server, "listening");
  return Object.assign(site, { url: `http://127.0.0.1:${server.address().port}` });
}

/** An /etc and a /var in which no package is installed and no repository is known. */
function emptySystem() {
  const system = project({
    "etc/passwd": "root:x:0:0::/root:/bin/sh\n_apt:x:42:65534::/:/bin/false\nsshd:x:100:65534::/:/bin/false\n",
    "etc/group": "root:x:0:\nnogroup:x:65534:\n",
    "etc/apt/sources.list": "",
    "etc/apt/apt.conf.d/test": 'Acquire::Retries "0"; APT::Update::Post-Invoke { "touch /var/hook-ran"; };\n',
    "etc/dnf/dnf.conf": "[main]\nplugins=0\nretries=1\nskip_if_unavailable=1\n",
    "etc/dnf/vars/releasever": "1\n",
    "etc/sudoers": "root ALL=(ALL) NOPASSWD: ALL\nDefaults !fqdn\n",
    "etc/pam.d/sudo": ["auth", "account", "session"].map((step) => `${step} required pam_permit.so\n`).join(""),
    "etc/hosts": `127.0.0.1 localhost ${hostname()}\n`,
    "var/lib/dpkg/status": "",
    // Debian's rpm keeps its database in the home directory.
    "etc/rpm/macros": "%_dbpath /var/lib/rpm\n",
  });
  sh(
    system,
    `cp -a /etc/alternatives /etc/ld.so.cache etc
    mkdir -p etc/apt/sources.list.d etc/apt/preferences.d var/cache/apt/archives var/lib/apt/lists var/log/apt var/lib/dpkg/updates
    mkdir etc/dnf/aliases.d; chmod 440 etc/sudoers; mkdir -m 1777 var/tmp; ln -s /run var/run`,
  );
  const mounts = `for top in etc var; do mount -n --bind '${system.directory}'/$top /$top; done`;
  return { system, prefix: inMountNamespace(`${mounts}; mount -n -t tmpfs -o mode=755 none /run; mkdir /run/sshd`) };
}

// Reading rpm's database, or starting one of its tools, makes or touches these.
const INCIDENTAL = /^var\/(lib\/(rpm|dnf|zypp|YaST2)|log|cache\/dnf(\/expired_repos.json)?$|cache\/zypp$)|^etc\/zypp$/;

/** A host with the real package managers on an empty system, and a server with signed repositories. */
export async function withRepositories(context, transport = "local") {
  for (const [program, debianPackage] of Object.entries(PROGRAMS)) requireProgram(context, program, debianPackage);
  requireRoot(context);
  if (spawnSync("unshare", ["--mount", "true"]).status !== 0)
    lacking(context, "a mount namespace", "give the container CAP_SYS_ADMIN");
  const source = signedRepositories();
  const { system, prefix } = emptySystem();
  const host = await onHost(context, transport, { sshd: { wrap: prefix } });
  const { made } = host;
  const [unshare, ...words] = prefix;
  if (transport === "local")
    made.run = (args, options) => made.exec(unshare, [...words, process.execPath, BIN, ...args], options);
  const snapshot = () => tree(system.directory, INCIDENTAL);
  return {
    ...host,
    system,
    source,
    snapshot,
    site: await serve(context, source),
    fingerprint: (key) => source.read(`${key}.fingerprint`).trim(),
    converge: (tasks, options) => host.converge(tasks, { snapshot, ...options }),
    inside: async (script) => (await made.exec(unshare, [...words, "sh", "-c", script])).stdout,
    installed: () => system.has("var/demo") && system.read("var/demo"),
  };
}
