#!/usr/bin/env bash
# Installs the package as users do: packed, on each supported Node.js, and from a git URL. Each copy is then run.
# It needs the npm registry and conda-forge, so it is not part of `npm test`.
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

cat > plugin.ts <<'END'
import { definePlugin, parser } from "kombustion/plugin-api";
const Type: string = "AWS::SNS::Topic";
export default definePlugin({ prefix: "Acme", parsers: { Topic: parser({ parse: ({ name }) => ({ Resources: { [name]: { Type } } }) }) } });
END
echo 'Resources: {News: {Type: Acme::Topic}}' > stack.yaml

check() {
  "$2" generate stack.yaml --load-plugin plugin.ts --stdout | grep -q 'Type: AWS::SNS::Topic'
  echo "Works when installed $1."
}

(cd "$repository" && npm pack --silent --pack-destination "$scratch" > /dev/null)
if tar --list --file kombustion-*.tgz | grep compile-cache; then
  echo "The package holds a compile cache." >&2
  exit 1
fi
nodes=(node20 node22 node24)
node "$repository/scripts/fetch-tools.mjs" --required "${nodes[@]}"
# Each Node.js has an npm of its own, which would not find the machine's settings.
npm_config_globalconfig=$(npm config get globalconfig)
export npm_config_globalconfig
for name in "${nodes[@]}"; do
  (
    PATH=$repository/.tools/$name/bin:$PATH
    npm install --engine-strict --prefer-offline --no-audit --no-fund --loglevel=error --prefix "$name" ./kombustion-*.tgz
    check "from npm pack" "$name/node_modules/.bin/kombustion"
    node "$repository/scripts/check-output.mjs" "$name"
  )
done

npm install --loglevel=error --prefix cloned "git+file://$repository"
check "from a git URL" cloned/node_modules/.bin/kombustion

npm install --loglevel=error --global --install-links --prefix "$scratch/global" "git+file://$repository"
check "globally from a git URL" global/bin/kombustion
