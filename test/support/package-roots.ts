import { sh, wrap } from "./alternate-root.js";
import { requireProgram, requireRoot } from "./prerequisites.js";

// Each function here gives a package manager an empty `root`, and a repository in which `demo` is at 1.0-1 and 2.0-1.
// It provides `demo-alias`, and its file /opt/demo holds its version. `shop` depends on it. With apt and rpm, `rival`
// takes the place of `shop`.

export function aptRoot(context, made) {
  requireProgram(context, "apt-get", "apt");
  requireProgram(context, "dpkg-scanpackages", "dpkg-dev");
  requireRoot(context);
  const root = made.path("root");
  for (const version of ["1.0", "2.0"]) {
    made.write({
      [`build/${version}/DEBIAN/control`]: `Package: demo\nVersion: 1:${version}-1\nArchitecture: all
Provides: demo-alias\nMaintainer: Nobody <nobody@example.com>\nDescription: demo\n`,
      [`build/${version}/DEBIAN/conffiles`]: "/etc/demo.conf\n",
      [`build/${version}/DEBIAN/postinst`]: '#!/bin/sh\ntest ! -e "$DPKG_ROOT/fail"\n',
      [`build/${version}/etc/demo.conf`]: `default of ${version}`,
      [`build/${version}/opt/demo`]: version,
    });
  }
  for (const [name, relation] of Object.entries({ shop: "Depends: demo", rival: "Conflicts: shop" })) {
    made.write({
      [`build/${name}/DEBIAN/control`]: `Package: ${name}\nVersion: 1\nArchitecture: all\n${relation}
Maintainer: Nobody <nobody@example.com>\nDescription: ${name}\n`,
    });
  }
  made.write({
    "root/etc/apt/sources.list": `deb [trusted=yes] file:${made.path("repository")} ./\n`,
    "root/var/lib/dpkg/status": "",
    "apt.conf": `Dir "${root}/"; Dir::State::status "${root}/var/lib/dpkg/status"; APT::Sandbox::User "root";
DPkg::Options { "--root=${root}"; "--log=/dev/null"; "--force-script-chrootless"; "--force-unsafe-io"; };\n`,
  });
  const configured = 'APT_CONFIG="$project/apt.conf" exec "$real" "$@"';
  wrap(made, {
    "apt-get": configured,
    "apt-cache": configured,
    "apt-config": configured,
    "dpkg-query": 'exec "$real" --admindir="$project/root/var/lib/dpkg" "$@"',
  });
  sh(
    made,
    `mkdir repository
    (cd root; mkdir -p etc/apt/apt.conf.d etc/apt/preferences.d var/cache/apt/archives var/log/apt var/lib/dpkg/updates)
    chmod 755 build/*/DEBIAN build/*/DEBIAN/postinst
    for folder in build/*; do dpkg-deb -Znone --build $folder repository; done
    (cd repository; dpkg-scanpackages --multiversion . >Packages)
    apt-get update`,
  );
}

function rpmRepository(context, made) {
  requireProgram(context, "rpmbuild", "rpm");
  requireProgram(context, "createrepo_c", "createrepo-c");
  requireRoot(context);
  made.write({
    "demo.spec": `Name: demo\nVersion: %{wanted}\nRelease: 1\nSummary: demo\nLicense: MIT\nBuildArch: noarch
Provides: demo-alias\nAutoReqProv: no\n%description\ndemo\n%package -n base\nSummary: base\n%description -n base\nbase
%package -n shop\nSummary: shop\nRequires: demo\n%description -n shop\nshop
%package -n rival\nSummary: rival\nObsoletes: shop\n%description -n rival\nrival
%install\nmkdir -p %{buildroot}/opt\nprintf %{wanted} >%{buildroot}/opt/demo\n%files\n/opt/demo\n%files -n base\n%files -n shop\n%files -n rival\n`,
    // Debian's rpm keeps its database in the home directory.
    "rpm-home/.rpmmacros": "%_dbpath /var/lib/rpm\n%__os_install_post %{nil}\n",
  });
  wrap(made, { rpm: 'HOME="$project/rpm-home" exec "$real" --root "$project/root" "$@"' });
  sh(
    made,
    `for version in 1.0 2.0; do
      HOME="$PWD/rpm-home" rpmbuild -bb -D "wanted $version" -D "_rpmdir $PWD/repository" -D "_tmppath $PWD" \\
        -D "_dbpath $PWD/rpm-home/database" demo.spec
    done
    createrepo_c --no-database repository
    rpm --initdb`,
  );
  return `[local]\nname=local\nbaseurl=file://${made.path("repository")}\nenabled=1\ngpgcheck=0\n`;
}

export function dnfRoot(context, made) {
  requireProgram(context, "dnf", "dnf");
  made.write({ "dnf.conf": `[main]\nplugins=0\nreposdir=/dev/null\n${rpmRepository(context, made)}` });
  const options = '--config "$project/dnf.conf" --installroot "$project/root" --releasever 1';
  wrap(made, { dnf: `HOME="$project/rpm-home" exec "$real" ${options} "$@"` });
}

export function zypperRoot(context, made) {
  requireProgram(context, "zypper", "zypper");
  made.write({ "root/etc/zypp/repos.d/local.repo": `${rpmRepository(context, made)}type=rpm-md\n` });
  const env = 'HOME="$project/rpm-home" ZYPP_LOGFILE=/dev/null ZYPPTMPDIR="$project"';
  wrap(made, { zypper: `${env} exec "$real" --root "$project/root" "$@"` });
  // zypper fails when it has emptied the database, so one package stays.
  sh(made, "rpm --install repository/noarch/base-2*.rpm; zypper --non-interactive refresh");
}

/** A repository of pacman's holds one version of a package, so there are two: `new` comes before `old`. Both have `other` too. */
export function pacmanRoot(context, made) {
  requireProgram(context, "pacman", "pacman-package-manager");
  requireProgram(context, "bsdtar", "libarchive-tools");
  requireProgram(context, "repo-add", "makepkg");
  requireRoot(context);
  const root = made.path("root");
  for (const [repository, version] of Object.entries({ new: "2.0", old: "1.0" })) {
    made.write({
      [`${repository}/.PKGINFO`]: `pkgname = demo\npkgver = ${version}-1\narch = any\nprovides = demo-alias\n`,
      [`${repository}/other/.PKGINFO`]: `pkgname = other\npkgver = ${version}-1\narch = any\n`,
      [`${repository}/shop/.PKGINFO`]: `pkgname = shop\npkgver = ${version}-1\narch = any\ndepend = demo\n`,
      [`${repository}/opt/demo`]: version,
    });
  }
  made.write({
    "pacman.conf": `[options]\nRootDir = ${root}\nDBPath = ${root}/db\nCacheDir = ${root}/cache\nHookDir = ${root}/hooks
GPGDir = ${root}/keys\nLogFile = ${root}/log\nSigLevel = Never
[new]\nServer = file://${made.path("new")}\n[old]\nServer = file://${made.path("old")}\n`,
  });
  wrap(made, { pacman: 'exec "$real" --config "$project/pacman.conf" "$@"' });
  sh(
    made,
    `mkdir -p root/db root/cache root/hooks
    for name in new old; do
      bsdtar -czf $name/demo-$name.pkg.tar.gz -C $name .PKGINFO opt
      bsdtar -czf $name/other-$name.pkg.tar.gz -C $name/other .PKGINFO
      bsdtar -czf $name/shop-$name.pkg.tar.gz -C $name/shop .PKGINFO
      repo-add $name/$name.db.tar.gz $name/*.pkg.tar.gz
    done
    pacman --sync --refresh`,
  );
}
