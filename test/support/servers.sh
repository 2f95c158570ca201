#!/usr/bin/env bash
# Usage: servers.sh FOLDER NAME…, in a mount and a network namespace of its own. See servers.ts.
# Prints one line when every sshd answers, and stops the servers when its input closes.
set -euo pipefail
umask 022
folder=$1
shift
memory=$folder/memory

# systemd-nspawn needs the unified cgroup tree, and writes under /run. Only this namespace sees these mounts.
mount -t tmpfs none "$memory"
mount -t tmpfs -o mode=755 none /run
mount -t tmpfs none /sys/fs/cgroup
mount -t cgroup2 none /sys/fs/cgroup
cgroup=/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)/${folder##*/}
mkdir "$cgroup"

stop() {
  echo 1 > "$cgroup/cgroup.kill"
  while grep -q 'populated 1' "$cgroup/cgroup.events"; do sleep 0.05; done
  find "$cgroup" -depth -type d -delete
}
trap stop EXIT

ip link set lo up
ip link add switch up type bridge
ip address add 10.0.0.1/24 dev switch

connect() {
  local name=$1 number=$2
  ip netns add "$name"
  ip link add "port$number" up master switch type veth peer name eth0 netns "$name"
  ip -n "$name" address add "10.0.0.$number/24" dev eth0
  ip -n "$name" link set eth0 up
  ip -n "$name" link set lo up
  ip -n "$name" route add default via 10.0.0.1
}

# This runs inside the server's root, so that no link can lead it to this machine's files.
configure() {
  local name=$1 hosts=$2 host_key=$3 login_key=$4
  # None of this machine's services, mounts or settings for sshd and sudo apply.
  rm -rf /etc/{systemd/system,rc?.d,fstab,machine-id,hostname,hosts,resolv.conf,ssh/sshd_config.d,sudoers.d}
  rm -rf /usr/lib/systemd/system/{sysinit,multi-user,sockets,timers,local-fs}.target.wants /usr/sbin/policy-rc.d /root/.bashrc
  mkdir -p /etc/{systemd/system/multi-user.target.wants,ssh/sshd_config.d,sudoers.d}
  ln -s /lib/systemd/system/multi-user.target /etc/systemd/system/default.target
  ln -s /lib/systemd/system/{ssh,systemd-journald}.service /etc/systemd/system/multi-user.target.wants/
  ln -s /dev/null /etc/systemd/system/console-getty.service
  systemd-id128 new > /etc/machine-id
  echo "$name" > /etc/hostname
  echo "$hosts" > /etc/hosts
  : > /etc/resolv.conf

  useradd --create-home --uid 54000 --password '*' admin
  printf '%s\n' 'Defaults secure_path=/usr/sbin:/usr/bin:/sbin:/bin' 'root,admin ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers
  (umask 077 && echo "$host_key" > /etc/ssh/host_key)
  echo "$login_key" > /etc/ssh/test_keys
  printf '%s\n' 'HostKey /etc/ssh/host_key' 'AuthorizedKeysFile /etc/ssh/test_keys .ssh/authorized_keys' \
    'PasswordAuthentication no' 'KbdInteractiveAuthentication no' > /etc/ssh/sshd_config
}
export -f configure

install_system() {
  local name=$1 layers=$memory/$1
  mkdir -p "$layers"/{root,upper,work}
  mount -t overlay -o "lowerdir=/,upperdir=$layers/upper,workdir=$layers/work" none "$layers/root"
  chroot "$layers/root" bash -ec 'configure "$@"' bash "$name" "$hosts" "$(< "$folder/host_key")" "$(< "$folder/key.pub")"
}

boot() {
  local name=$1 status=133
  mkdir "$cgroup/$name"
  # With --keep-unit, 133 means that the container asked to be rebooted.
  while ((status == 133)); do
    printf . >> "$folder/$name.boots"
    echo $BASHPID > "$cgroup/$name/cgroup.procs"
    status=0
    systemd-nspawn --quiet --boot --register=no --keep-unit --console=passive --link-journal=no --resolv-conf=off \
      --timezone=off --directory="$memory/$name/root" --machine="$name" --network-namespace-path="/run/netns/$name" ||
      status=$?
  done
}

hosts='127.0.0.1 localhost'
number=10
for name; do
  connect "$name" $((++number))
  hosts+=$'\n'"10.0.0.$number $name.example.test $name"
done
for name; do
  install_system "$name"
  boot "$name" < /dev/null >&2 &
done

for ((; number > 10; number--)); do
  until ssh-keyscan -t ed25519 "10.0.0.$number" 2> /dev/null | grep -q .; do
    ((SECONDS < 50)) || { echo "No sshd answers at 10.0.0.$number." >&2 && exit 1; }
    sleep 0.1
  done
done
echo ready
cat > /dev/null
